"""The watcher against a real IMAP server."""

import json
import logging
import multiprocessing
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from tellwhy.serve import watcher
from tellwhy.serve.service import Service
from tellwhy.serve.watcher import watching
from tellwhy.serve.watcher.mailbox import Mailbox
from tellwhy.serve.watcher.settings import Watcher
from tests.serve.server import wait_until
from tests.watcher.builders import HARMLESS, MAILBOX, PHISH, attached, file, queued, report
from tests.watcher.servers import CLIENT_SECRET, PASSWORD, Dovecot

pytestmark = pytest.mark.full


LIKE_COURIER = """
imap_capability = IMAP4rev1 NAMESPACE {extension}
namespace {{
  prefix = INBOX.
  separator = .
  inbox = yes
}}
"""


@pytest.fixture(scope="module")
def running_dovecot(request, provider):
    dovecot = Dovecot(MAILBOX, provider, getattr(request, "param", ""))
    dovecot.start()
    yield dovecot
    dovecot.stop()
    shutil.rmtree(dovecot.folder)


@pytest.fixture
def dovecot(running_dovecot, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(running_dovecot.authority))
    monkeypatch.setenv("TELLWHY_MAILBOX_PASSWORD", PASSWORD)
    shutil.rmtree(running_dovecot.maildir, ignore_errors=True)
    return running_dovecot


@pytest.fixture
def configure(site, dovecot):
    rest = site.settings_path.read_text()

    def configure(**changes):
        table = {"host": "127.0.0.1", "address": MAILBOX, "poll_seconds": 0.05, **changes}
        table["port"] = dovecot.port if "tls" in table else dovecot.tls_port
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        site.settings_path.write_text(f"{rest}[watcher]\n{lines}")

    configure()
    return configure


@contextmanager
def watched(service):
    stop = watcher.start(service)
    try:
        yield
    finally:
        stop()


def test_serve_starts_the_watcher_and_logs_no_mail_or_secret(configure, dovecot, sink):
    dovecot.deliver(report(attached(PHISH)))
    serve = [sys.executable, "-m", "tellwhy", "serve", "--port", "0", "--milter-port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            dovecot.wait_until_left(0)
        finally:
            server.terminate()
        log = server.stderr.read()
    assert (len(sink.answers), dovecot.count("Handled", "UNSEEN")) == (1, 1)
    assert "is answered" in log
    assert not any(text in log for text in (PASSWORD, "dana", "on hold", "lure"))


@pytest.mark.parametrize("tls", ["starttls", "none"])
def test_reports_are_taken_as_they_come_even_if_someone_has_read_them(
    configure, dovecot, service, sink, tls
):
    configure(tls=tls, handled_folder="Geprüfte Post")
    with watched(service):
        for _ in range(2):
            dovecot.deliver(report(attached(PHISH)), flags=[rb"\Seen"])
            dovecot.wait_until_left(0)
    assert (len(sink.answers), dovecot.count("Geprüfte Post")) == (2, 2)


@pytest.mark.parametrize(
    ("running_dovecot", "left"),
    [(LIKE_COURIER.format(extension="UIDPLUS"), 1), (LIKE_COURIER.format(extension=""), 2)],
    indirect=["running_dovecot"],
    ids=["UIDPLUS", "neither"],
)
def test_a_server_without_move_whose_folders_lie_under_the_inbox(
    configure, dovecot, service, sink, left
):
    configure(handled_folder="Reports/Done & dusted")
    dovecot.deliver(report(attached(HARMLESS)), flags=[rb"\Deleted"])
    dovecot.deliver(report(attached(PHISH)))
    with watched(service):
        wait_until(lambda: sink.answers, "the answer")
    assert (dovecot.count("INBOX"), dovecot.count("INBOX.Reports.Done & dusted")) == (left, 1)
    with closing(Mailbox(service.home.section("watcher", Watcher), PASSWORD)) as mailbox:
        assert mailbox.waiting() == {}


@pytest.mark.parametrize("grant", ["access token", "client credentials", "refresh token"])
def test_oauth(configure, dovecot, provider, service, sink, monkeypatch, caplog, grant):
    caplog.set_level(logging.DEBUG)
    monkeypatch.delenv("TELLWHY_MAILBOX_PASSWORD")
    if grant == "access token":
        configure(login="oauth")
        monkeypatch.setenv("TELLWHY_MAILBOX_ACCESS_TOKEN", provider.issue())
    else:
        configure(login="oauth", client_id="tellwhy", token_url=f"{provider.url}/token")
        monkeypatch.setenv("TELLWHY_MAILBOX_CLIENT_SECRET", CLIENT_SECRET)
    if grant == "refresh token":
        monkeypatch.setenv("TELLWHY_MAILBOX_REFRESH_TOKEN", provider.refresh_token)
    dovecot.deliver(report(attached(PHISH)))
    with watched(service):
        dovecot.wait_until_left(0)
    assert len(sink.answers) == 1
    assert not any(secret in caplog.text for secret in ("access-", "refresh-", CLIENT_SECRET))


def test_it_comes_back_with_a_new_token_after_an_outage(
    configure, dovecot, provider, service, sink, monkeypatch
):
    configure(login="oauth", client_id="tellwhy", token_url=f"{provider.url}/token")
    monkeypatch.setenv("TELLWHY_MAILBOX_CLIENT_SECRET", CLIENT_SECRET)
    monkeypatch.setenv("TELLWHY_MAILBOX_REFRESH_TOKEN", provider.refresh_token)
    dovecot.deliver(report(attached(PHISH)))
    with watched(service):
        dovecot.wait_until_left(0)
        dovecot.stop()
        try:
            wait_until(lambda: "mailbox" in service.troubles, "the outage to show")
            provider.access_tokens.clear()
            # Having lost its index, it gives the next report the UID that the first one had.
            for index in [dovecot.maildir / "dovecot-uidlist", *dovecot.maildir.glob("*.index*")]:
                index.unlink()
        finally:
            dovecot.start()
        dovecot.deliver(report(attached(HARMLESS)))
        dovecot.wait_until_left(0)
        wait_until(lambda: not service.troubles, "the recovery to show")
    assert len(sink.answers) == 2


@pytest.mark.parametrize(
    ("settings", "variable", "complaint"),
    [
        ({}, "SSL_CERT_FILE", "certificate is not trusted"),
        ({"tls": "starttls"}, "SSL_CERT_FILE", "certificate is not trusted"),
        ({"host": "localhost"}, "UNUSED", "Hostname mismatch"),
        ({}, "TELLWHY_MAILBOX_PASSWORD", "cannot log in"),
        ({"login": "oauth"}, "TELLWHY_MAILBOX_ACCESS_TOKEN", "cannot log in"),
        ({"folder": "Missing"}, "UNUSED", "cannot open the folder Missing"),
    ],
)
def test_a_connection_that_fails_says_why(
    configure, service, monkeypatch, settings, variable, complaint
):
    configure(**settings)
    monkeypatch.setenv(variable, "wrong")
    with watched(service):
        wait_until(lambda: service.troubles, "the failure to show")
    assert complaint in service.troubles["mailbox"]


def test_oversized_and_broken_reports_cost_only_themselves(configure, dovecot, service, sink):
    dovecot.deliver(report(attached(PHISH), note="unreadable"))
    [stored] = [*dovecot.maildir.glob("cur/*"), *dovecot.maildir.glob("new/*")]
    stored.chmod(0)
    huge = report(attached(HARMLESS), file("big.txt", b"Some long line of words.\n" * 50_000))
    dovecot.deliver(huge, b"\xff\xfe\1\2", b"\n", report(attached(PHISH)))
    with watched(service):
        dovecot.wait_until_left(1)
    cut, last = sink.answers
    assert cut["Subject"] == "Your report: nothing found in what could be read"
    assert last["Subject"].startswith("Your report: malicious")
    assert len(queued(service.store)) == 4


def test_a_report_waits_in_the_mailbox_while_the_relay_refuses(configure, dovecot, service, sink):
    sink.mood = "refusing"
    dovecot.deliver(report(attached(PHISH)))
    with watched(service):
        wait_until(lambda: sink.refusals > 4, "more tries than a crash is given")
        assert dovecot.count("INBOX") == 1
        sink.mood = "accepting"
        dovecot.wait_until_left(0)
    assert (len(queued(service.store)), len(sink.answers)) == (1, 1)


def test_two_servers_answer_each_report_once(configure, dovecot, site, service, sink):
    dovecot.deliver(*(report(attached(PHISH)) for _ in range(20)))
    with closing(Service(site)) as other, watched(service), watched(other):
        dovecot.wait_until_left(0)
    assert len({answer["In-Reply-To"] for answer in sink.answers}) == len(sink.answers) == 20
    assert (len(queued(service.store)), dovecot.count("Handled")) == (20, 20)


def serve_until_death(site, owner, step):
    setattr(owner, step, lambda *_: os._exit(9))
    watching.LEASE_SECONDS = -1
    watcher.start(Service(site))
    wait_until(lambda: False, "the crash")


def crash(site, owner, step):
    context = multiprocessing.get_context("spawn")
    server = context.Process(target=serve_until_death, args=(site, owner, step))
    server.start()
    server.join()
    assert server.exitcode == 9


@pytest.mark.parametrize(
    ("owner", "step", "answers"),
    [(Service, "record", 1), (Service, "send", 0), (Mailbox, "file_away", 1)],
)
def test_a_crash_neither_loses_a_report_nor_doubles_its_answer(
    configure, dovecot, site, service, sink, monkeypatch, owner, step, answers
):
    dovecot.deliver(report(attached(PHISH)))
    crash(site, owner, step)
    monkeypatch.setattr(watching, "LEASE_SECONDS", -1)
    with watched(service):
        dovecot.wait_until_left(0)
    assert (len(queued(service.store)), len(sink.answers)) == (1, answers)


def test_a_report_that_fails_every_time_is_left_to_a_person(
    configure, dovecot, service, monkeypatch
):
    monkeypatch.setattr(watching, "LEASE_SECONDS", -1)
    monkeypatch.setattr(watching, "handle", lambda *_: 1 / 0)
    dovecot.deliver(report(attached(PHISH)))
    with watched(service):
        dovecot.wait_until_left(0)
    [kept] = queued(service.store)
    assert kept.result.verdict == "unscanned"
    assert b"Account on hold" in kept.original
