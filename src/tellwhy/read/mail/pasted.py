"""Mail that has been through a clipboard and a text editor."""

import re
import textwrap

from tellwhy.read.mail.charsets import decode_text
from tellwhy.read.mail.copied_headers import read_copied_headers
from tellwhy.read.mail.headers import Headers, read_headers
from tellwhy.read.saved_text import as_utf8
from tellwhy.read.source import HEAD_BYTES

_OPENING_FIELD = re.compile(
    rb"(?:from|subject|received|return-path|delivered-to|mime-version|content-type)[ \t]*:",
    re.IGNORECASE,
)
MAIL_FIELD = re.compile(
    rb"(?:[a-z]++-[\w-]++|from|to|cc|date|subject|received|references):[ \t]", re.IGNORECASE
)
_LABEL = re.compile(".{1,90}?(?::|：)".encode())
_TELLING_FIELDS = ("from", "to", "subject", "date", "received", "message-id", "content-type")
_OTHER_FORMATS = (b"<", b"{", b"%PDF", b"#")
_TITLE_LINES = 6
_COPIED_BYTES = 8192


def as_plain_bytes(data: bytes) -> bytes:
    """Undo what an editor adds: UTF-16, a byte-order mark, odd line ends, a margin."""
    data = as_utf8(data).lstrip(b"\r\n")
    if data[:1].isspace():  # Left indented, all of it would be one folded header.
        lines = data.decode("latin-1").replace("\r\n", "\n")
        data = textwrap.dedent(lines).encode("latin-1").lstrip()
    if b"\n" not in data:
        return data.replace(b"\r", b"\n")
    return data.replace(b"\r\r\n", b"\n") if data.endswith(b"\r\r", 0, data.index(b"\n")) else data


def find_headers(data: bytes) -> int | None:
    """Where a message's headers start, at the top or under a title. None if there are none."""
    if _OPENING_FIELD.match(data):
        return 0
    if data.startswith(_OTHER_FORMATS):
        return None
    start = 0
    for _ in range(_TITLE_LINES):
        if _LABEL.match(data, start) and (_has_headers(data, start) or translated(data, start)):
            return start
        start = data.find(b"\n", start) + 1
        if not start:
            break
    return None


def _has_headers(data: bytes, start: int) -> bool:
    headers, body = read_headers(data, start, len(data))
    if sum(name in headers for name in _TELLING_FIELDS) >= 2:
        return True
    # Padding can push the fields that tell beyond what a recogniser is shown.
    is_all_headers = len(data) >= HEAD_BYTES // 2 and data.find(b"\n", body) < 0
    return is_all_headers and bool(MAIL_FIELD.match(data, start))


def translated(data: bytes, start: int) -> tuple[Headers, int] | None:
    """Headers that were copied from a client's window, and the number of lines that they take."""
    lines = decode_text(data[start : start + _COPIED_BYTES].rpartition(b"\n")[0]).split("\n")
    headers, length = read_copied_headers(lines, 0)
    return (headers, length) if "from" in headers and "subject" in headers else None
