import base64
import json
import textwrap

import pytest

import tellwhy

LINK = "http://192.0.2.7/paypal/signin/verify.php"
SOURCE = f"""Received: from a.example by mx.example.org;
\tMon, 5 Jan 2026 10:00:00 +0000
From: PayPal <help@paypa1.example>
Subject: Your account is on hold
Content-Type: text/html
Content-Transfer-Encoding: base64

{base64.b64encode(f'<a href="{LINK}">Verify your identity</a>'.encode()).decode()}
"""
GMAIL = "Original Message\nFrom:\tA <a@b.example>\nTo:\tme\nSubject:\tHello\n\nDownload Original\n"


@pytest.mark.parametrize(
    "pasted",
    [
        "Hello,\n\nThis came today.\n\nIs it real?\n\nAnn\n\n" + SOURCE,
        GMAIL + SOURCE,
        textwrap.indent(SOURCE, "> ").replace("\n\n", "\n>\n"),
    ],
    ids=["under a note", "gmail", "quoted"],
)
def test_source_inside_other_text_is_read_as_a_message(pasted):
    result = tellwhy.scan(pasted.encode())
    quoted = result.children[-1]
    assert (quoted.name, quoted.children[0].name) == ("Your account is on hold", LINK)
    assert result.verdict == "malicious"


@pytest.mark.parametrize(
    "garbled",
    [
        SOURCE.replace("\n", "\n\n"),
        SOURCE.replace("\n", "\n  "),
        SOURCE[SOURCE.index("From") :].replace("\n", ""),
        json.dumps(SOURCE),
        "the end.\n" * 9 + f"\nFrom a@a.example Mon Jan  5 10:00:00 2026\n{SOURCE}" * 2,
    ],
    ids=["double spaced", "hanging indent", "one line", "JSON", "piece of a mailbox"],
)
def test_source_that_cannot_be_taken_apart_is_incomplete(garbled):
    assert not tellwhy.scan(garbled.encode()).complete


@pytest.mark.parametrize("header", ["Message-ID: <1@a.example>", "Date: 5 Jan 2026 10:00 +0000"])
def test_mail_that_was_sent_may_quote_headers(header):
    result = tellwhy.scan(f"{header}\nFrom: a@a.example\n\nReceived: from b by c".encode())
    assert (result.complete, list(result.children)) == (True, [])
