import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.commands import run
from tests.serve.builders import EXAMPLES, FRAUD, LETTER, PHISHING
from tests.serve.server import TOKEN
from tests.serve.stored import decided, rows

MAILBOX = (EXAMPLES / "inbox.mbox").read_bytes()
TRACE = b'openat(AT_FDCWD, "/etc/hosts", O_RDONLY) = 3\n' * 5
RULE = "- {id: own.mira, kind: mail, when: {sender.name: {contains: mira}}, floor: malicious}"


def scanned(data, *options):
    """What the command prints for the same bytes."""
    return run("scan", "-", "--format", "jsonl", *options, stdin=data).stdout


@pytest.mark.parametrize("data", [PHISHING, LETTER, b"%PDF-1.4 cut off", b"\x00\x01\x02", TRACE])
def test_scan_answers_as_the_command_does_and_stores_nothing(client, service, data):
    assert client.post("/v1/scan", content=data).text == scanned(data)
    assert client.post("/v1/scan?explain=true", content=data).text == scanned(data, "--explain")
    assert rows(service.store) == []


def test_requests_that_share_a_batch_each_get_their_own_answer(client):
    bodies = [PHISHING, MAILBOX, LETTER, b"", FRAUD] * 6
    alone = {body: client.post("/v1/scan", content=body).text for body in set(bodies)}
    with ThreadPoolExecutor(len(bodies)) as pool:
        together = pool.map(lambda body: client.post("/v1/scan", content=body).text, bodies)
    assert list(together) == [alone[body] for body in bodies]


def test_batch_gives_a_line_for_each_item(client):
    assert client.post("/v1/batch", content=MAILBOX).text == scanned(MAILBOX)
    links = b"https://example.org/\n\nhxxp://192.0.2.7/paypal/login\n"
    assert client.post("/v1/batch?kind=url", content=links).text == scanned(links, "--kind", "url")


def test_the_name_of_a_file_is_judged(client):
    answer = client.post("/v1/scan?name=invoice.pdf.js", content=b"WScript.Echo(1)").json()
    assert answer["name"] == "invoice.pdf.js" and answer["verdict"] != "benign"


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"content": MAILBOX}, 422, "/v1/batch"),
        ({"content": b""}, 422, "nothing to scan"),
        ({"files": {"file": PHISHING}}, 415, "--data-binary"),
    ],
)
def test_a_wrong_call_gets_no_verdict(client, request_, status, cause):
    answer = client.post("/v1/scan", **request_)
    assert answer.status_code == status and cause in answer.json()["detail"]


@pytest.mark.parametrize("query", ["kind=mail", "explain=perhaps", f"name={'a' * 1001}"])
def test_a_wrong_option_is_named(client, query):
    answer = client.post(f"/v1/scan?{query}", content=LETTER)
    assert answer.status_code == 422 and answer.json()["detail"].startswith(query.split("=")[0])


@settings(max_examples=25)
@given(
    data=st.binary(min_size=1, max_size=200), start=st.sampled_from([b"", b"From: ", b"\x1f\x8b"])
)
def test_any_bytes_get_a_result(client, data, start):
    assert "verdict" in client.post("/v1/scan", content=start + data).json()


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", b"Bearer \xff"])
def test_all_but_health_and_the_description_want_the_token(client, header):
    headers = {"Authorization": header}
    for path in ("/v1/scan", "/v1/batch", "/v1/feedback?label=unwanted"):
        assert client.post(path, content=LETTER, headers=headers).status_code == 401
    assert client.get("/metrics", headers=headers).status_code == 401
    assert client.get("/health", headers=headers).json() == {"status": "ok"}


def test_only_the_servers_own_names_are_answered(client, configure):
    def status(host):
        return client.get("/health", headers={"Host": host}).status_code

    assert {status(host) for host in ("LOCALHOST:1", "127.0.0.1", "[::1]", "[::1]:80")} == {200}
    assert {status(host) for host in ("", "localhost.example.net", "filter.example.org")} == {400}
    configure('[server]\nhost_names = "Filter.example.org"')
    assert status("filter.example.org:443") == 200


def test_size_is_limited_whether_or_not_it_is_declared(client, configure):
    configure("[server]\nmax_megabytes = 1")
    chunk = b"words " * 100_000
    assert client.post("/v1/scan", content=chunk * 2).status_code == 413
    assert client.post("/v1/scan", content=iter([chunk, chunk])).status_code == 413
    assert {client.post("/v1/batch", content=b"\n" * 900_000).status_code for _ in range(5)} == {
        200
    }


def test_uploads_that_together_pass_four_times_the_size_are_put_off(client, configure, monkeypatch):
    configure("[server]\nmax_megabytes = 1")
    may_scan = threading.Event()

    def nothing_in_time(_):
        may_scan.wait(10)
        return []

    monkeypatch.setattr("tellwhy.serve.api._Upload.artifacts", nothing_in_time)
    with ThreadPoolExecutor(5) as pool:
        posts = [pool.submit(client.post, "/v1/batch", content=bytes(900_000)) for _ in range(5)]
        first = next(as_completed(posts)).result()
        may_scan.set()
    assert (first.status_code, first.headers["Retry-After"]) == (503, "1")
    assert sorted(post.result().status_code for post in posts) == [200, 200, 200, 200, 503]


def test_callers_without_the_token_cannot_use_up_the_rate(client, configure):
    configure("[server]\nrequests_per_minute = 1")
    statuses = [client.get("/health", headers={"Authorization": ""}).status_code for _ in range(3)]
    assert statuses[0] == 200 and 429 in statuses
    assert client.post("/v1/scan", content=LETTER).status_code == 200


def test_feedback_is_kept_for_retraining(client, service):
    id = client.post("/v1/feedback?label=unwanted", content=LETTER).json()["id"]
    assert client.post(f"/v1/feedback?label=legitimate&id={id}").status_code == 200
    assert [(d.label, d.original) for d in decided(service.store)] == [("legitimate", LETTER)]
    for query, body in (("&id=none", b""), ("", b""), ("", b"%PDF-1.4"), (f"&id={id}", LETTER)):
        assert client.post(f"/v1/feedback?label=unwanted{query}", content=body).status_code == 422


def test_metrics_count_outcomes(client):
    for data in (PHISHING, FRAUD, LETTER):
        client.post("/v1/scan", content=data)
    lines = client.get("/metrics").text.splitlines()
    assert 'tellwhy_scanned_total{origin="api",outcome="malicious"} 2.0' in lines
    assert 'tellwhy_scan_seconds_count{origin="api"} 3.0' in lines


def test_the_description_is_whole_and_loads_nothing_from_outside(client):
    description = client.get("/openapi.json").json()
    assert set(description["paths"]) == {
        "/v1/scan",
        "/v1/batch",
        "/v1/feedback",
        "/health",
        "/metrics",
    }
    named = {
        part.split('"')[0] for part in json.dumps(description).split("#/components/schemas/")[1:]
    }
    assert {"Result", "Reason"} <= named <= set(description["components"]["schemas"])
    options = description["paths"]["/v1/scan"]["post"]["parameters"]
    assert [option["name"] for option in options] == ["name", "kind", "explain"]
    assert client.get("/docs").status_code == 404


def test_faulty_settings_leave_the_last_good_ones_in_use(client, service, configure):
    configure('[policy]\nmalicious = "reject"')
    service.home.settings_path.write_text('[policy]\nmalicious = "rejct"')
    service.reload()
    assert service.settings.policy.malicious == ("reject",)
    health = client.get("/health")
    assert (health.status_code, health.json()["failing"]) == (503, ["settings"])
    configure("")
    assert client.get("/health").status_code == 200


def test_a_new_rule_is_taken_up(client, service, home):
    (home / "rules").mkdir()
    (home / "rules" / "own.yaml").write_text(RULE)
    service.reload()
    assert client.post("/v1/scan", content=LETTER).json()["decided_by"] == "own.mira"
