"""The milter behind Debian's Postfix, set up as the guide says."""

import os
import smtplib

import pytest

import tellwhy
from tellwhy.site.store import quarantine
from tests.serve.builders import FORGED, LETTER, PHISHING, parsed
from tests.serve.postfix import Postfix
from tests.serve.server import free_port, wait_until
from tests.serve.stored import held_ids, originals

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can start Postfix"),
]


@pytest.fixture
def postfix(milter_port):
    with Postfix(milter_port) as postfix:
        yield postfix


def send(smtp, raw, recipients=("user@example.org",)):
    smtp.sendmail("bounce@example.net", recipients, raw.replace(b"\n", b"\r\n"))


def test_each_message_of_a_connection_gets_the_verdict_of_scan_and_loses_forged_ones(postfix):
    with postfix.connect() as smtp:
        for raw, verdict in ((PHISHING, "malicious"), (LETTER, "benign")):
            send(smtp, FORGED + raw)
            (delivered,) = postfix.delivered()
            message = parsed(delivered)
            assert message.get_all("X-Tellwhy-Verdict") == [verdict]
            assert message["X-Tellwhy-Score"] == f"{tellwhy.scan(delivered).score:.4f}"
            assert "X-Tellwhy-Pass" not in message
            assert delivered.rstrip().endswith(raw.split(b"\n\n", 1)[1].rstrip())


def test_mail_is_deferred_while_the_milter_is_down():
    with Postfix(free_port()) as postfix, pytest.raises(smtplib.SMTPResponseException) as refusal:
        send(postfix.connect(), LETTER)
    assert refusal.value.smtp_code == 451


@pytest.mark.parametrize(
    "settings",
    [[], ["milter_protocol = 2"], ["milter_connect_macros = v", "milter_mail_macros = i"]],
)
def test_only_outbound_mail_is_skipped_however_postfix_is_set_up(milter_port, settings):
    with Postfix(milter_port, settings) as postfix:
        with postfix.connect(postfix.submission_port) as smtp:
            send(smtp, FORGED + PHISHING)
        with postfix.connect() as smtp:
            smtp.ehlo()
            assert smtp.docmd("XCLIENT LOGIN=mira")[0] == 220
            smtp.ehlo()
            send(smtp, FORGED + PHISHING)
        assert [b"x-tellwhy" in raw.lower() for raw in postfix.delivered()] == [False, False]
        with postfix.connect() as smtp:
            send(smtp, FORGED + PHISHING)
        assert parsed(*postfix.delivered()).get_all("X-Tellwhy-Verdict") == ["malicious"]


def test_tagging_and_disarming(postfix, configure, service):
    configure('[policy]\nmalicious = ["tag", "disarm"]\nsubject_tag = "[危険 {category}]"')
    with postfix.connect() as smtp:
        send(smtp, PHISHING)
    (message,) = map(parsed, postfix.delivered())
    assert message["Subject"] == "[危険 phishing] Your account is on hold"
    assert [str(value).split(";")[0] for value in message.get_all("Content-Type")] == ["text/plain"]
    assert "(hxxp[:]//192[.]0[.]2[.]7/paypal/" in message.get_content()
    assert b'<a href="http://192.0.2.7/' in originals(service.store)[0]


def test_rejection(postfix, configure):
    configure('[policy]\nmalicious = "reject"')
    with postfix.connect() as smtp:
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*looks like phishing"):
            send(smtp, PHISHING)
        send(smtp, LETTER)
    assert [parsed(raw)["X-Tellwhy-Verdict"] for raw in postfix.delivered()] == ["benign"]


def test_held_mail_is_released_to_its_recipients_through_the_same_milter(
    postfix, configure, service
):
    configure(f'[policy]\nmalicious = "quarantine"\n[relay]\nport = {postfix.port}')
    with postfix.connect() as smtp:
        send(smtp, FORGED + PHISHING + b"\n.a dot\n", ["a@example.org", "b@example.org"])
    assert postfix.delivered() == []
    (id,) = held_ids(service.store)
    quarantine.release(service.store, id, service.deliver, "test")
    copies = [parsed(raw) for raw in postfix.delivered()]
    assert sorted(copy["Delivered-To"] for copy in copies) == ["a@example.org", "b@example.org"]
    for copy in copies:
        assert copy.get_all("Return-Path") == ["<bounce@example.net>"]
        assert copy.get_all("X-Tellwhy-Verdict") == ["malicious"]
        assert copy["X-Tellwhy-Released"] == "yes" and "X-Tellwhy-Pass" not in copy
        assert copy.get_content() == parsed(PHISHING + b"\n.a dot\n").get_content()
    assert held_ids(service.store) == []


def test_admins_get_one_mail_for_a_campaign(postfix, configure, service):
    configure(
        '[policy]\nmalicious = "quarantine"\n[notify]\nmail = "admin@example.org"\n'
        f"[relay]\nport = {postfix.port}"
    )
    with postfix.connect() as smtp:
        for name in "abc":
            send(smtp, PHISHING, [f"{name}@example.org"])
    (notice,) = map(parsed, wait_until(postfix.delivered, "the notice"))
    service.close()
    assert postfix.delivered() == []
    assert notice["Delivered-To"] == "admin@example.org"
    assert "Subject: Your account is on hold" in notice.get_content()
    assert "http" not in notice.get_content()
