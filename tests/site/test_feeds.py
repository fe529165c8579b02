import bz2
import gzip
import hashlib
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tellwhy
from tests.attachments.containers import zip_of
from tests.commands import run
from tests.site.builders import mail, scan, snapshot

BAD, OTHER = "https://bakery.example/menu?a=1,2", "https://florist.example/"
URLHAUS = f"""####\n# abuse.ch URLhaus Database Dump (CSV)  #\n#
# id,dateadded,url,url_status,last_online,threat,tags,urlhaus_link,reporter
"1","2026-01-01 10:00:00","{BAD}","online","","malware_download","elf","{OTHER}","x"
"""


def stix(*patterns, **more):
    indicators = [
        {"type": "indicator", "id": f"indicator--{number}", "pattern": pattern, **more}
        for number, pattern in enumerate(patterns)
    ]
    report = {"type": "report", "id": "report--1", "external_references": [{"url": OTHER}]}
    return json.dumps({"type": "bundle", "id": "bundle--1", "objects": [report, *indicators]})


def attribute(sort, value, to_ids=True):
    return {"type": sort, "value": value, "to_ids": to_ids}


def listed(*links):
    results = tellwhy.Scanner().scan_all(links)
    return [any(reason.id == "link.in_feed" for reason in result.reasons) for result in results]


@pytest.fixture
def load(tmp_path):
    def feed(content, *options):
        (tmp_path / "list.txt").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return run("feeds", "import", tmp_path / "list.txt", *options)

    return feed


FORMATS = {
    "plain": f"# {OTHER}\n\n{BAD}\n",
    "defanged": "hxxps://Bakery[.]example/menu  seen on Monday",
    "hosts": "::1 ip6-localhost\n0.0.0.0 a.example bakery.example # florist.example",
    "blocker": "[Adblock Plus]\n! Title\n||bakery.example^",
    "no header": "bakery.example,2026-01-01\n",
    "urlhaus": URLHAUS,
    "urlhaus json": json.dumps({"1": [{"url": BAD, "urlhaus_link": OTHER}]}),
    "phishtank": f'phish_id,url,phish_detail_url,verified\n1,"{BAD}",{OTHER},yes\n2,{OTHER},,no',
    "phishtank json": json.dumps([{"phish_id": 1, "url": BAD, "phish_detail_url": OTHER}]),
    "spreadsheet": f"Our list\r\n\r\nID;URL\r\n1;{BAD}\r\n;\r\n".encode("utf-16"),
    "misp": json.dumps(
        {
            "Event": {
                "Attribute": [attribute("link", OTHER), attribute("url", OTHER, False)],
                "Object": [{"Attribute": [attribute("domain|ip", "bakery.example|192.0.2.1")]}],
            }
        }
    ),
    "misp csv": f'uuid,type,value,to_ids\na,url,"{BAD}",1\nb,url,{OTHER},0',
    "stix": stix(
        f"[url:value = '{BAD}' OR domain-name:value IN ('a.example', 'b.example')]",
        f"[url:value != '{OTHER}']",
        "[domain-name:value = 'florist.example' AND network-traffic:dst_port = 8443]",
    ),
    "gzip": gzip.compress(URLHAUS.encode()),
    "bzip2": bz2.compress(URLHAUS.encode()),
    "zip": zip_of({"csv.txt": URLHAUS}),
}


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_lists_its_threats_and_not_its_references(load, format):
    assert load(FORMATS[format]).exit_code == 0
    assert listed(BAD, OTHER) == [True, False]


def test_a_listed_link_convicts_its_mail_and_scanning_writes_nothing(load, home):
    load(URLHAUS, "--name", "URLhaus")
    before = snapshot(home)
    result = scan(mail("<a@shop.example>", f"See {BAD}"))
    assert (result.verdict, result.children[0].category) == ("malicious", "malware")
    assert "“urlhaus”" in result.reasons[0].text
    assert snapshot(home) == before


def test_a_shared_host_is_never_listed_as_a_whole(load):
    output = load(
        "https://docs.google.com/forms/d/bad\nhttps://bit.ly/bad\nhttps://bad.pages.dev/\n"
        "https://www.google.com/\ndocs.google.com\npages.dev\nco.uk\ngmail.com\n"
        "https://shop.example/redirect?url=https://florist.example/\n"
    ).output
    assert "Left out 5: hosts that many people share" in output
    assert all(listed("http://docs.google.com/forms/d/bad/?u=1", "https://a.bad.pages.dev/x"))
    others = ("https://docs.google.com/forms/d/good", "https://bit.ly/good", "https://b.pages.dev")
    assert not any(listed(*others, "https://www.google.com/", OTHER, "https://shop.example/"))
    assert "link.beside_listed" not in {reason.id for reason in scan(others[0]).reasons}
    assert "link.beside_listed" in {reason.id for reason in scan("https://shop.example/").reasons}


def test_senders_and_files_are_listed_too_unless_allowed(load, configure):
    load(f"eve@gmail.com\nbakery.example\n{hashlib.sha256(b'payload').hexdigest().upper()}")
    items = [mail("<eve@gmail.com>"), mail("<a@x.bakery.example>"), b"payload"]
    assert [scan(item).verdict for item in items] == ["malicious"] * 3
    assert not scan(mail("<ann@gmail.com>")).flagged and not scan(b"other").flagged
    configure('[allow]\ndomains = "bakery.example"')
    assert listed(BAD) == [False] and not scan(items[1]).flagged


def test_entries_expire_and_a_new_version_replaces_the_old(load, monkeypatch):
    load(OTHER)
    load(BAD, "--days", "2")
    assert listed(BAD, OTHER) == [True, False]
    now = time.time()
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: now + 3 * 86_400)
        assert listed(BAD) == [False]
        assert "list: 1 link (phishing)" in (shown := run("feeds", "list").output)
        assert "EXPIRED" in shown
    assert run("feeds", "remove", "LIST").exit_code == 0
    assert listed(BAD) == [False]
    assert run("feeds", "remove", "../list").exit_code == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "nothing usable"),
        (f"<!DOCTYPE html>\n{OTHER}", "web page"),
        ('{"objects": [', "truncated"),
        (gzip.compress(OTHER.encode())[:-9], "ended before"),
        (b"MZ\0\0\x90", "not text"),
        (f"Too many\nrequests, try\nagain later\nor see\n{OTHER}", "such as 'Too'"),
        (stix(f"[url:value = '{OTHER}']", revoked=True), "nothing usable"),
        (stix(f"[url:value = '{OTHER}']", valid_until="2020-01-01T00:00:00Z"), "expired"),
        (stix(f"[url:value = '{OTHER}']", valid_from="2999-01-01T00:00:00Z"), "not valid yet"),
        (stix(f"[url:value = '{OTHER}']", valid_until="01/02/2999"), "valid_until is '01/02/2999'"),
        (stix("(" * 5000), "nested too deeply"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda _: "",
)
def test_a_bad_list_is_refused_and_the_old_one_stays(load, content, message):
    load(BAD)
    done = load(content)
    assert (done.exit_code, message in done.output) == (2, True)
    assert listed(BAD, OTHER) == [True, False]


def test_another_list_of_the_same_name_does_not_replace_it(load, tmp_path):
    load(BAD)
    (tmp_path / "list.csv").write_text(OTHER)
    assert "--name" in run("feeds", "import", tmp_path / "list.csv").output
    assert listed(BAD, OTHER) == [True, False]


def test_a_list_is_fetched_from_an_address_whose_key_is_not_kept(home):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            self.send_response(404 if "missing" in self.path else 200)
            self.send_header("Content-Length", str(len(URLHAUS) + 9 * ("short" in self.path)))
            self.end_headers()
            self.wfile.write(URLHAUS.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        names = ("missing", "short", "recent.csv")
        base = f"http://127.0.0.1:{server.server_port}/secret"
        done = run("feeds", "import", *(f"{base}/{name}?key=secret" for name in names))
        server.shutdown()
    assert done.exit_code == 2 and "Not Found" in done.output and "cut short" in done.output
    (stored,) = (home / "feeds").iterdir()
    assert "secret" not in done.output + stored.name and b"secret" not in stored.read_bytes()
    assert listed(BAD) == [True]


def test_a_download_that_trickles_is_given_up(monkeypatch):
    monkeypatch.setattr("tellwhy.site.feeds.fetching._MOST_SECONDS", -1)
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as thread:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/list"
        importing = thread.submit(run, "feeds", "import", address)
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\na")
            assert "takes longer than" in importing.result().output


_KEYS = st.sampled_from(["url", "pattern", "to_ids", "type", "value", "valid_until", "objects"])
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from([BAD, "url", "[url:value = 'a']"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(_JSON.map(json.dumps) | st.text('url,;"#|^ \n\r.a0/:@[', max_size=40))
def test_any_text_is_imported_or_refused_with_a_cause(load, text):
    output = load(text).output
    assert output.startswith(("Imported", "Error: Cannot import"))


def test_a_line_in_another_encoding_does_not_spoil_the_others(load):
    joined = "# Relevé\n".encode("cp1252") + "пример.example\n".encode()
    assert load(joined).exit_code == 0
    assert listed("https://пример.example/", OTHER) == [True, False]
