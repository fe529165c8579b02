import socket
import sqlite3
import threading
from contextlib import closing
from unittest.mock import Mock

import pytest

from tellwhy.site.store.browsing import backlog
from tellwhy.site.store.kept import fetch
from tests.programs.builders import program
from tests.serve.builders import FORGED, FRAUD, LETTER, PHISHING, SEALED, parsed
from tests.serve.mail_server import EVERY_OPTION, MailServer
from tests.serve.server import LOOPBACK
from tests.serve.stored import held_ids, originals, rows


@pytest.fixture
def mta(milter_port):
    with MailServer(milter_port) as mta:
        yield mta


@pytest.mark.parametrize("options", [EVERY_OPTION, 0])
def test_by_default_only_headers_are_added_and_forged_ones_go(milter_port, options):
    with MailServer(milter_port, options=options) as mta:
        outcome = mta.pass_on(FORGED + FRAUD)
    assert outcome.reply == "accept"
    assert outcome.values("X-Tellwhy-Verdict") == ["malicious"]
    assert outcome.values("X-Tellwhy-Category") == ["fraud"]
    assert 1 <= len(outcome.values("X-Tellwhy-Reason")) <= 3
    assert outcome.values("X-Tellwhy-Pass") == []
    rest = outcome.raw.split(outcome.values("X-Tellwhy-Id")[0].encode() + b"\n")[1]
    assert FRAUD.endswith(rest.replace(b"\r\n", b"\n")) and b"Subject:" in rest


def test_nothing_carries_over_from_one_message_to_the_next(mta, service):
    mta.pass_on(PHISHING, recipient="first@example.org")
    mta.begin(FORGED + FRAUD, recipient="second@example.org", login="mira")
    mta.abort()
    outcome = mta.pass_on(LETTER, recipient="third@example.org")
    assert outcome.values("X-Tellwhy-Verdict") == ["benign"]
    assert outcome.values("X-Tellwhy-Reason") == []
    service.flush()
    first, third = rows(service.store)
    assert outcome.values("X-Tellwhy-Id") == [third.id] != [first.id]
    assert "third@" in third.searchable and "second@" not in third.searchable


def test_the_text_of_benign_mail_is_not_kept(mta, service, home):
    mta.pass_on(LETTER)
    service.flush()
    assert len(rows(service.store)) == 1
    assert not any(b"second paragraph" in path.read_bytes() for path in home.iterdir())


def test_benign_mail_is_recorded_with_the_next_that_is_kept_or_on_closing(mta, service):
    for raw, stored in ((LETTER, 0), (FRAUD, 2), (LETTER, 2)):
        mta.pass_on(raw)
        assert len(rows(service.store)) == stored
    service.close()
    assert [row.outcome for row in rows(service.store)] == ["benign", "malicious", "benign"]


def test_the_mail_server_is_told_to_wait_for_a_slow_scan(mta, service, monkeypatch):
    monkeypatch.setattr("tellwhy.serve.milter.listener.PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr(service, "record", lambda _: mta.told_to_wait.wait(60))
    assert mta.pass_on(LETTER).values("X-Tellwhy-Verdict") == ["benign"]
    assert mta.told_to_wait.is_set()


def test_no_late_answer_is_taken_for_that_of_the_next_message(mta, service, monkeypatch):
    monkeypatch.setattr("tellwhy.serve.milter.listener.PROGRESS_SECONDS", 0.01)
    has_ended = threading.Event()
    monkeypatch.setattr(service, "record", lambda _: has_ended.wait(10))
    mta.give_up_on(LETTER)
    with pytest.raises(ConnectionError):
        mta.pass_on(PHISHING)
    has_ended.set()


def test_headers_past_the_limit_on_size_end_the_connection(mta, configure):
    configure("[server]\nmax_megabytes = 1")
    with pytest.raises(ConnectionError):
        mta.pass_on(b"a:\n" * 300_000 + FORGED + LETTER)


def test_a_site_can_ask_to_review_benign_mail_near_the_threshold(mta, configure, service):
    for least, waiting in ((0.49, 0), (0, 1)):
        configure(f"[server]\nreview_from_score = {least}")
        assert mta.pass_on(LETTER).values("X-Tellwhy-Verdict") == ["benign"]
        assert len(originals(service.store)) == backlog(service.store).campaigns == waiting


def test_outbound_mail_is_skipped(milter_port, configure, service):
    configure('[server]\noutbound_networks = ["10.0.0.0/8", "[2001:db8::]/32"]')
    for client, envelope in [
        ({}, {"login": "mira"}),
        ({"daemon": "ORIGINATING"}, {}),
        ({"client": "10.1.2.3"}, {}),
        ({"client": "2001:db8::1"}, {}),
        ({"client": "IPv6:2001:db8:0:0:0:0:0:1"}, {}),
        ({"client": "IPv6:::ffff:10.1.2.3"}, {}),
    ]:
        with MailServer(milter_port, **client) as mta:
            outcome = mta.pass_on(FORGED + PHISHING, **envelope)
        assert outcome.reply == "accept" and b"x-tellwhy" not in outcome.raw.lower()
    service.flush()
    assert rows(service.store) == []


def test_authentication_results_count_only_from_a_configured_server(mta, configure, service):
    def scores():
        results = b"Authentication-Results: mx.example.org; dmarc=%b header.from=example.net\n"
        for outcome in (b"pass", b"fail"):
            mta.pass_on(results % outcome + LETTER)
        service.flush()
        return [row.score for row in rows(service.store)[-2:]]

    passing, failing = scores()
    assert passing == failing
    configure('authentication_servers = ["mx.example.org"]')
    passing, failing = scores()
    assert passing < failing


def test_what_was_not_read_is_never_marked_benign(mta, configure, service):
    assert mta.pass_on(SEALED).values("X-Tellwhy-Verdict") == ["incomplete"]
    configure('[server]\nmax_megabytes = 1\n[policy]\nunscanned = "disarm"')
    large = LETTER + b"and so on\n" * 120_000
    outcome = mta.pass_on(large)
    assert outcome.values("X-Tellwhy-Verdict") == ["unscanned"]
    assert outcome.body.count(b"and so on") == 120_000
    configure('[server]\nmax_megabytes = 1\n[policy]\nunscanned = "quarantine"')
    assert mta.pass_on(large).reply.startswith("550") and held_ids(service.store) == []


def test_a_damaged_model_costs_only_the_mail_that_needs_it(mta, service, home):
    (home / "models").mkdir()
    (home / "models" / "program.tellwhy").write_bytes(b"damaged")
    service.reload()
    message = parsed(LETTER)
    message.add_attachment(program(), "application", "octet-stream", filename="tool.exe")
    outcome = mta.pass_on(message.as_bytes())
    assert outcome.values("X-Tellwhy-Verdict") == ["suspicious"]
    result = fetch(service.store, *outcome.values("X-Tellwhy-Id")).result
    assert not result.complete and "the server's log says why" in result.children[0].error
    assert mta.pass_on(LETTER).values("X-Tellwhy-Verdict") == ["benign"]


@pytest.mark.parametrize(
    ("header", "shown"),
    [
        (b"Subject: Prize\n", "[Gefährlich] Prize"),
        (b"SUBJECT:\n =?utf-8?q?Gl=C3=BCck?=\n", "[Gefährlich] Glück"),
        (b"", "[Gefährlich]"),
    ],
)
def test_any_subject_is_tagged_and_the_original_kept(mta, configure, service, header, shown):
    configure('[policy]\nmalicious = "tag"\nsubject_tag = "[Gefährlich]"')
    outcome = mta.pass_on(PHISHING.replace(b"Subject: Your account is on hold\n", header))
    assert parsed(outcome.raw).get_all("Subject") == [shown]
    (original,) = originals(service.store)
    assert header.replace(b"\n", b"\r\n") in original and b"Gef" not in original


def test_mail_that_cannot_be_disarmed_is_held_not_deferred_for_ever(
    mta, configure, service, monkeypatch
):
    configure('[policy]\nunscanned = "disarm"')
    for module in ("read.mail.message", "respond.disarm"):
        monkeypatch.setattr(f"tellwhy.{module}.read_body", Mock(side_effect=RecursionError))
    assert mta.pass_on(PHISHING).reply == "discard"
    assert len(held_ids(service.store)) == 1


def test_a_category_can_have_its_own_policy(mta, configure, service):
    configure('[policy]\nmalicious = "quarantine"\n[policy.fraud]\nmalicious = "reject"')
    assert mta.pass_on(PHISHING).reply == "discard"
    assert mta.pass_on(FRAUD).reply.startswith("550 5.7.1")
    assert mta.pass_on(LETTER).reply == "accept"
    assert len(held_ids(service.store)) == 1


@pytest.mark.parametrize("action", ["quarantine", "tag", "disarm"])
def test_nothing_is_held_or_changed_while_the_database_fails(mta, configure, client, home, action):
    configure(f'[policy]\nmalicious = "{action}"')
    with closing(sqlite3.connect(home / "site.db")) as database:
        database.execute("ALTER TABLE messages RENAME TO away")
        assert mta.pass_on(PHISHING).reply.startswith("451")
        assert mta.pass_on(LETTER).values("X-Tellwhy-Verdict") == ["benign"]
        assert client.get("/health").json()["failing"] == ["database"]
        database.execute("ALTER TABLE away RENAME TO messages")
    assert mta.pass_on(PHISHING).reply in ("accept", "discard")
    assert client.get("/health").status_code == 200


@pytest.mark.parametrize("data", [b"GET / HTTP/1.1\r\n\r\n", bytes(8), b"\0\0\0\1O", b"\0\0\0\1?"])
def test_another_protocol_is_hung_up_on(milter_port, mta, data):
    with socket.create_connection((LOOPBACK, milter_port)) as connection:
        connection.sendall(data)
        assert connection.recv(1) == b""
    assert mta.pass_on(LETTER).reply == "accept"
