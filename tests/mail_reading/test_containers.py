import gzip
import io
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.read.inputs import read_input
from tellwhy.read.mail import mbox
from tests.mail_reading.builders import (
    ENVELOPE,
    enclosed,
    mailbox,
    message,
    multipart,
    part,
    read_one,
)

PASTE = "From: Café <orders@shop.example>\nTo: user@example.org\nSubject: Grüße\n\nPay €5.\n"
PLIST = b'<?xml version="1.0"?>\n<!DOCTYPE plist PUBLIC "" "http://apple.example/">\n<plist/>'
SAVED_AS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "blank lines on top": lambda text: f"\n \n{text}".encode(),
    "indented": lambda text: textwrap.indent(text, "    ").replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def numbered(number, body="Hi."):
    return message(body, f"Subject: {number}\n")


def summary(artifact):
    return artifact.name, str(artifact.content.sender), artifact.content.text


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize(
    "paste",
    [
        PASTE,
        f"The mail from Monday\n\n{PASTE}",
        ENVELOPE + PASTE,
        "From:\tCafé <orders@shop.example>\nSent:\tMonday\nTo:\tuser\nSubject:\tGrüße\nPay €5.\n",
        "Von: Café <orders@shop.example>\nGesendet: Montag\nAn: user\nBetreff: Grüße\n\nPay €5.\n",
    ],
    ids=["plain", "title", "mailbox", "outlook", "german outlook"],
)
def test_mail_reads_the_same_however_it_was_saved(paste, saved):
    artifact = read_one(SAVED_AS[saved](paste))
    assert summary(artifact) == ("Grüße", "Café <orders@shop.example>", "Pay €5.")


@pytest.mark.parametrize(
    "text", [b"Notes: buy milk\nDate: Monday\n", b"From here on it is prose.\nMore.\n", b"12\n34\n"]
)
def test_other_text_is_not_mail(text):
    assert [artifact.kind for artifact in read_input(text)] == ["file"]


def test_an_empty_message_file_is_unscanned_and_an_empty_mailbox_holds_nothing(tmp_path):
    for name in ("export.eml", "trash.mbox"):
        (tmp_path / name).touch()
    assert [(a.name, a.error) for a in read_input(tmp_path)] == [
        ("export.eml", "the file is empty")
    ]


def test_messages_of_a_mailbox_are_numbered(tmp_path):
    path = tmp_path / "inbox"
    path.write_bytes(mailbox(numbered(1, "From here on\n\n>From me"), b"", numbered(3)))
    first, empty, last = read_input(path)
    assert [a.source for a in (first, empty, last)] == [f"{path}#{n}" for n in (1, 2, 3)]
    assert first.content.text == "From here on\n\nFrom me"
    assert (empty.error, last.name) == ("the message is empty", "3")


def test_the_envelope_of_an_attached_message_does_not_split_a_mailbox():
    attached = part(ENVELOPE.encode() + numbered("inner"), "message/rfc822")
    first, second = read_input(mailbox(multipart(attached), numbered(2)))
    assert ([inner.name for inner in enclosed(first)], second.name) == (["inner"], "2")


@pytest.mark.parametrize("name", ["Inbox.MBOX", "inbox.mbox.002"])
def test_a_mailbox_may_start_with_something_else(tmp_path, name):
    (tmp_path / name).write_bytes(b"the end of a message\n\n" + mailbox(numbered(1), numbered(2)))
    first, *others = read_input(tmp_path / name)
    assert (first.content.text, [a.name for a in others]) == ("the end of a message", ["1", "2"])


def test_an_oversized_message_costs_only_itself(monkeypatch):
    monkeypatch.setattr(mbox, "FILE_BYTES", 1 << 20)
    stream = io.BytesIO(mailbox(numbered(1), numbered(2, "x" * (3 << 20)), numbered(3)))
    artifacts = list(read_input(stream))
    assert [(a.name, bool(a.error)) for a in artifacts] == [("1", False), ("2", True), ("3", False)]
    assert "limit of 1 MB" in artifacts[1].error


def test_a_mailbox_is_streamed():
    stream = io.BytesIO(mailbox(*(numbered(n, "word " * 20_000) for n in range(100))))
    assert next(iter(read_input(stream))).name == "0"
    assert stream.tell() < len(stream.getvalue()) / 3


@settings(max_examples=40)
@given(st.lists(st.integers(0, 4000), min_size=1, max_size=8), st.integers(100, 5000))
def test_a_mailbox_splits_the_same_wherever_its_chunks_end(lengths, chunk):
    bodies = ["x" * length for length in lengths]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mbox, "CHUNK_BYTES", chunk)
        artifacts = list(read_input(mailbox(*(numbered(1, body) for body in bodies))))
    assert [artifact.content.text for artifact in artifacts] == bodies


def test_a_maildir_is_read_without_its_housekeeping(tmp_path):
    files = {
        "cur/1.host,S=9": numbered("read"),
        "new/2.host": numbered("unread"),
        "tmp/3.host": numbered("half delivered"),
        "dovecot.index": b"\x07\x03\0\0",
        "subscriptions": b"Junk\n",
        ".Junk/cur/4.host": numbered("junk"),
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    assert [artifact.name for artifact in read_input(tmp_path)] == ["junk", "read", "unread"]


def test_housekeeping_names_hide_nothing_outside_a_maildir(tmp_path):
    for name in ("dovecot-invoice", "lone.msf"):
        (tmp_path / name).write_bytes(numbered(name))
    assert [artifact.name for artifact in read_input(tmp_path)] == ["dovecot-invoice", "lone.msf"]


def emlx(raw):
    return b"%-10d\n" % len(raw) + raw + PLIST


def test_apple_mails_trailer_is_no_part_of_the_message():
    artifact = read_one(emlx(numbered(1)))
    assert (artifact.content.text, artifact.children, artifact.unread) == ("Hi.", [], [])


def test_a_partial_or_cut_emlx_is_incomplete():
    stub = part("", "application/pdf", headers="X-Apple-Content-Length: 2068\n")
    assert "partial" in read_one(emlx(multipart(part("Hi."), stub))).unread[0]
    assert "cut off" in read_one(emlx(numbered(1, "x" * 500))[:200]).unread[0]
