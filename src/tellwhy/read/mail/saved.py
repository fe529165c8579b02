"""A file that holds one message."""

import re
from collections.abc import Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.mail.message import message_artifact
from tellwhy.read.mail.mime import parse_mime
from tellwhy.read.mail.parts import Message
from tellwhy.read.mail.pasted import as_plain_bytes, find_headers, translated
from tellwhy.read.mail.quoted_source import add_quoted_source
from tellwhy.read.source import Source

_APPLE_TRAILER = re.compile(rb"<\?xml [^>]{0,100}>\s*<!DOCTYPE plist ")
_APPLE_STUB = re.compile(rb"\nX-Apple-Content-Length: *[1-9]")


def read_eml(source: Source) -> Iterator[Artifact]:
    """Read an .eml or Maildir file, or headers and body that someone pasted."""
    data = as_plain_bytes(source.read_all())
    if not data:
        raise Unreadable("the file is empty")
    message = _parse_pasted(data)
    artifact = message_artifact(message, source)
    was_sent = any(name in message.headers for name in ("received", "message-id", "date"))
    if len(message.headers.fields) == 1 or not was_sent:
        add_quoted_source(artifact, data, source)
    yield artifact


def _parse_pasted(data: bytes) -> Message:
    if b"\n" not in data.rstrip():  # As `curl -d`, or a form's field of one line, leaves it.
        message = parse_mime(b"\n" + data)
        message.unread.append("it has lost its line breaks, so its headers run into its body")
        return message
    start = find_headers(data) or 0
    if b"://" in data[:start]:  # That is no title but a note, above mail that it forwards.
        return parse_mime(b"\n" + data)
    message = parse_mime(data[start:])
    is_whole = "subject" in message.headers and "from" in message.headers
    if not is_whole and (copied := translated(data, start)):
        headers, lines = copied
        message = parse_mime(b"\n" + data[start:].split(b"\n", lines)[-1])
        message.headers = headers
    return message


def read_emlx(source: Source) -> Iterator[Artifact]:
    """Read Apple Mail's file: a length, the message, and a property list."""
    length, _, data = as_plain_bytes(source.read_all()).partition(b"\n")
    # The length no longer holds once line ends have been converted, but the list marks the end.
    trailer = _APPLE_TRAILER.match(data, max(data.rfind(b"<?xml "), 0))
    message = parse_mime(data[: trailer.start()] if trailer else data)
    if _APPLE_STUB.search(data):
        message.unread.append("Apple Mail keeps its attachments outside this partial file")
    if not trailer and len(data) < int(length):
        message.unread.append("the file is cut off")
    yield message_artifact(message, source)
