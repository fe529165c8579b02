"""What becomes of a report once it has been fetched."""

import base64
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.core.errors import TellwhyError
from tellwhy.serve.watcher.handling import handle
from tellwhy.serve.watcher.mailbox import Delivery
from tellwhy.serve.watcher.settings import Watcher
from tests.attachments.containers import compound_file, zip_of
from tests.mail_reading.builders import message, multipart, part
from tests.watcher.builders import (
    HARMLESS,
    LURE,
    MAILBOX,
    PHISH,
    REPORTER,
    VOUCHED,
    attached,
    file,
    inline,
    queued,
    report,
)

NOW = time.time()


@pytest.fixture
def take(service):
    def take(raw, *, arrived_at=NOW, whole=True, answers_per_day=1000):
        watcher = Watcher(host="127.0.0.1", address=MAILBOX, answers_per_day=answers_per_day)
        handle(service, watcher, Delivery(raw, arrived_at, whole))

    return take


def binary(name, data):
    return file(name, base64.encodebytes(data), "base64")


def outlook_file():
    texts = {"0037": "Account on hold", "5D01": "help@desk.example", "1000": LURE}
    streams = {f"__substg1.0_{id}001F": text.encode("utf-16le") for id, text in texts.items()}
    return compound_file({"__properties_version1.0": bytes(32), **streams})


@pytest.mark.parametrize(
    "raw",
    [
        report(attached(PHISH)),
        report(binary("odd.eml", PHISH)),
        report(binary("odd.msg", outlook_file())),
        report(binary("odd.zip", zip_of({"odd.eml": PHISH}))),
        report(note=inline(LURE)),
    ],
    ids=["attached", "eml", "msg", "zip", "inline"],
)
def test_the_enclosed_mail_is_judged_queued_and_explained(take, service, sink, raw):
    take(raw)
    [kept], [envelope], [answer] = queued(service.store), sink.envelopes, sink.answers
    assert (kept.row.sender, kept.row.subject) == ("help@desk.example", "Account on hold")
    assert (kept.row.origin, kept.result.verdict) == ("report", "malicious")
    assert kept.result.details == {"reported_by": REPORTER, "note": "Is this real?"}
    # Retraining reads the original, which must be the mail and not the report.
    again = tellwhy.scan(kept.original)
    assert (again.name, again.verdict) == ("Account on hold", "malicious")
    assert (envelope.mail_from, envelope.rcpt_tos) == (MAILBOX, [REPORTER])
    assert answer["Subject"].startswith("Your report: malicious")
    assert answer["In-Reply-To"].encode() in raw
    assert "“Account on hold”" in answer.get_content()
    assert "lure[.]example" in answer.get_content()
    assert "Report it" not in answer.get_content()


def test_several_mails_get_one_answer_with_the_worst_first(take, service, sink):
    take(report(*[attached(HARMLESS)] * 11, attached(PHISH)))
    [answer] = sink.answers
    results = re.findall(r"Result: (\w+)", answer.get_content())
    assert results == ["malicious"] + ["nothing"] * 9
    assert "Of the 2 not listed, the worst is: nothing found." in answer.get_content()
    assert len(queued(service.store)) == 12


def test_a_harmless_mail_is_still_queued_and_no_promise_is_made(take, service, sink):
    take(report(attached(HARMLESS)))
    [answer], [kept] = sink.answers, queued(service.store)
    assert answer["Subject"] == "Your report: nothing found"
    assert "can miss things" in answer.get_content()
    assert kept.original == HARMLESS


def test_the_files_of_an_inline_forward_belong_to_the_mail(take, service):
    take(report(attached(PHISH), note=inline("See the attachment.", "Invoice")))
    [kept] = queued(service.store)
    assert (kept.result.name, kept.result.verdict) == ("Invoice", "malicious")
    assert tellwhy.scan(kept.original).verdict == "malicious"


def test_a_bad_link_beside_a_harmless_mail_is_not_overlooked(take, sink):
    take(report(attached(HARMLESS), note="It came with https://lure.example/a"))
    assert sink.answers[0]["Subject"].startswith("Your report: malicious")


@pytest.mark.parametrize(
    ("raw", "whole"),
    [
        (report(attached(HARMLESS)), False),
        (report(attached(HARMLESS + b"\n-----BEGIN PGP MESSAGE-----\nhQEMA")), True),
        (report(attached(HARMLESS), binary("more.zip", b"PK\3\4 cut off")), True),
        (report(note=inline("The minutes look fine to me.", "Minutes")), True),
        (report(), True),
        (report(), False),
    ],
    ids=["too large", "encrypted", "broken file", "no headers", "no mail", "cut before the mail"],
)
def test_what_was_not_read_in_full_is_never_cleared(take, sink, raw, whole):
    take(raw, whole=whole)
    [answer] = sink.answers
    assert answer["Subject"] != "Your report: nothing found"
    assert re.search("Do not take (it|the message) as safe", answer.get_content())


def test_pasted_text_is_judged_and_is_not_held_against_its_reporter(take, service, sink):
    take(report(note=LURE))
    [answer], [kept] = sink.answers, queued(service.store)
    assert answer["Subject"].startswith("Your report: malicious")
    assert "Forward as attachment" in answer.get_content()
    assert kept.row.sender == ""
    assert REPORTER.encode() not in kept.original


def test_the_answer_goes_to_from_alone(take, sink):
    others = "Reply-To: a@out.example\nCc: b@corp.example\nReturn-Path: <c@corp.example>\n"
    take(report(attached(PHISH), extra=f"{others}Auto-Submitted: No\n"))
    assert [envelope.rcpt_tos for envelope in sink.envelopes] == [[REPORTER]]


UNANSWERED = {
    "outsider": {"sender": "a@out.example", "top": VOUCHED.replace("=corp.", "=out.")},
    "lookalike": {"sender": "a@notcorp.example", "top": VOUCHED.replace("=corp.", "=notcorp.")},
    "unchecked": {"top": ""},
    "failed": {"top": VOUCHED.replace("pass", "fail")},
    "another server": {"top": VOUCHED.replace("mx.corp", "mx.out")},
    "forged below": {"top": VOUCHED.replace("pass", "fail") + "Received: by a\n" + VOUCHED},
    "not Microsoft": {"top": "X-MS-Exchange-Organization-AuthAs: Internal\n"},
    "two senders": {"sender": f"a@out.example, {REPORTER}"},
    "two fields": {"extra": "From: a@out.example\n"},
    "routed": {"sender": "a%out.example@corp.example"},
    "itself": {"sender": MAILBOX},
    "robot": {"sender": "no-reply@corp.example"},
    "null sender": {"extra": "Return-Path: <>\n"},
    "generated": {"extra": "Auto-Submitted: Auto-Generated (by a rule)\n"},
    "bulk": {"extra": "Precedence: Bulk\n"},
    "list": {"extra": "List-Id: <all.corp.example>\n"},
    "suppressed": {"extra": "X-Auto-Response-Suppress: DR, AutoReply\n"},
}


def test_some_reports_are_queued_but_not_answered(take, service, sink):
    for number, (name, headers) in enumerate(UNANSWERED.items(), 1):
        take(report(attached(HARMLESS), **headers))
        assert (len(queued(service.store)), sink.envelopes) == (number, []), name


def test_microsoft_vouches_for_mail_inside_the_tenant(take, site, service, sink):
    path = site.settings_path
    path.write_text(path.read_text().replace("mx.corp.example", "outlook.com"))
    service.reload()
    for how in ("Anonymous", "Internal"):
        take(report(attached(PHISH), top=f"X-MS-Exchange-Organization-AuthAs: {how}\n"))
        assert len(sink.answers) == (how == "Internal")


def test_the_backlog_of_an_old_mailbox_is_not_answered(take, service, sink):
    take(report(attached(PHISH)), arrived_at=NOW - 8 * 86_400)
    assert (len(queued(service.store)), sink.answers) == (1, [])


def test_nothing_that_an_answer_causes_is_answered(take, service, sink):
    take(report(attached(HARMLESS)))
    own, thread = sink.envelopes[0].content, f"In-Reply-To: {sink.answers[0]['Message-ID']}\n"
    take(VOUCHED.encode() + own)
    take(report(note="I am away.", extra=f"{thread}Auto-Submitted: auto-replied\n"))
    take(report(attached(own), note="No such user.", extra="Return-Path: <>\n"))
    assert len(queued(service.store)) == 1
    take(report(note="Thanks. I did click, though.", extra=thread))
    assert (len(queued(service.store)), len(sink.answers)) == (2, 1)
    take(report(attached(PHISH), note="And this one?", extra=thread))
    assert len(sink.answers) == 2


def test_each_reporter_has_a_cap(take, service, sink):
    for name in ("dana", "dana+1", "Dana+2", "lee"):
        take(report(attached(PHISH), sender=f"{name}@corp.example"), answers_per_day=2)
    recipients = [envelope.rcpt_tos[0].partition("@")[0] for envelope in sink.envelopes]
    assert (recipients, len(queued(service.store))) == (["dana", "dana+1", "lee"], 4)


def test_a_refused_answer_is_sent_later_and_once(take, service, sink):
    raw, sink.mood = report(attached(PHISH)), "refusing"
    with pytest.raises(TellwhyError, match="451"):
        take(raw)
    sink.mood = "accepting"
    take(raw)
    take(raw)
    assert (len(queued(service.store)), len(sink.answers)) == (1, 1)


def test_an_answer_that_may_have_gone_is_not_sent_again(take, sink):
    raw, sink.mood = report(attached(PHISH)), "hanging up"
    take(raw)
    take(raw)
    assert len(sink.answers) == 1


PIECES = st.sampled_from(
    [
        *("\r\n", "\r\nBcc: x@out.example", "\r\n.\r\n", "\u202e", "\x1b[2J", "\0", " ", '"', "é"),
        *("=?utf-8?q?=0D=0ABcc:_x@out.example?=", "<a href=//out.example>", "\\\\out\\share"),
        *("http://out.example/a", "www.out.example", "out.example", "smb://out", "10.1.2.3"),
    ]
)


@settings(max_examples=25)
@given(text=st.lists(PIECES, min_size=1, max_size=5).map("".join), as_text=st.booleans())
def test_scanned_text_stays_text(take, sink, text, as_text):
    word = f"=?utf-8?b?{base64.b64encode(text.encode()).decode()}?="
    named = binary(word, b"PK\3\4")
    mail = multipart(part(LURE), named, headers=f"From: {word} <a@out.example>\nSubject: {word}\n")
    raw = report(named, note=inline(LURE, word)) if as_text else report(attached(mail))
    sink.envelopes.clear()
    take(raw.replace(b"Message-ID: <", f"Message-ID: <{word}".encode(), 1))
    [envelope], [answer] = sink.envelopes, sink.answers
    assert b"out" not in envelope.content.partition(b"\r\n\r\n")[0]
    assert (envelope.rcpt_tos, answer.get_content_type()) == ([REPORTER], "text/plain")
    assert not re.search(r"out\.example|://|\\\\|1\.2\.3|[\0\x1b\u202e]", answer.get_content())


@settings(max_examples=25)
@given(cut=st.integers(0, 600), junk=st.binary(max_size=20))
def test_a_broken_report_is_still_queued(take, service, cut, junk):
    before = len(queued(service.store))
    take(report(attached(message(LURE)))[:cut] + junk, arrived_at=time.time())
    assert len(queued(service.store)) > before
