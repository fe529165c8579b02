"""The header block of a message or of one of its parts."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from tellwhy.read.mail.charsets import decode_text, decode_words
from tellwhy.read.mail.comments import COMMENT

MAX_HEADER_BYTES = 4 * 1024 * 1024

_NAME = r"[!-9;-~][!-9;-~\0]*+[ \t]*+:(?!//)"
_WELL_FORMED = re.compile(rf"(?:{_NAME}.*+(?:\n[ \t].*+)*+(?:\n|\Z))*+".encode())
_BLANK_LINE = re.compile(rb"\n\r*+\n")
_FAMILIAR_FIELD = re.compile(
    rb"\n(?:from|to|reply-to|subject|date|received|message-id|mime-version|content-[a-z-]++)"
    rb"[ \t]*+:",
    re.IGNORECASE,
)
# A line that starts no field carries on the last one, even if its indent has been lost.
_FIELD_START = re.compile(r"\n([!-9;-~]++)[ \t]*+:(?!//)[ \t]*+")
_LINE_BREAK = re.compile(r"\n[ \t]*+")
_CHARSET = re.compile(rb"""charset=["']?([\w-]+)""", re.IGNORECASE)
_PARAMETER = re.compile(
    rf"\\.|{COMMENT}|"
    r"""(?<![\w-])([\w-]++)(?:\*(\d{1,4}))?(\*?)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))"""
)
_COMMENT = re.compile(rf"\\.|{COMMENT}")
_MAIN_VALUE = re.compile(r"""[\s"']*+([\w.+-]++(?:\s*+/\s*+[\w.+-]*+)?)""")
_NO_PART_OF_A_NAME = re.compile(r"[^a-z0-9]")
_NOT_ENCODED = ("7bit", "8bit", "7bits", "8bits", "binary", "none", "plain")
_READ_ONCE = frozenset({"content-type", "content-transfer-encoding", "from", "subject"})
_ESCAPE = re.compile(r"\\(.)")
_CLOSING_COMMENT = re.compile(r" \([^()]*+\)$")


class Headers:
    """Fields in their order. Names are in lower case, and values are unfolded when asked for."""

    __slots__ = ("_first", "fields")

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self.fields = list(fields)
        self._first = dict(reversed(self.fields))

    def __contains__(self, name: str) -> bool:
        return name in self._first

    def get(self, name: str) -> str:
        """The topmost value of a field, or "" if there is none."""
        value = self._first.get(name)
        return _unfold(value) if value else ""

    def get_all(self, name: str) -> list[str]:
        """Every value of a field, from the top down."""
        return [_unfold(value) for field, value in self.fields if field == name]

    def repeats(self, names: Container[str]) -> bool:
        """Whether one of these fields is there twice."""
        if len(self._first) == len(self.fields):
            return False
        found = [name for name, _ in self.fields if name in names]
        return len(set(found)) < len(found)


def _unfold(value: str) -> str:
    return (_LINE_BREAK.sub(" ", value.replace("\r\n", "\n")) if "\n" in value else value).strip()


def read_headers(raw: bytes, start: int, end: int) -> tuple[Headers, int]:
    """The headers that begin at `start`, and where the body begins."""
    limit = min(end, start + MAX_HEADER_BYTES)
    well_formed = _WELL_FORMED.match(raw, start, limit)
    stop = well_formed.end() if well_formed else start
    if raw.startswith((b"\n", b"\r\n"), stop, end):
        body = raw.index(b"\n", stop) + 1
    else:
        # Either the blank line is missing, or this is junk with more fields after it.
        blank = _BLANK_LINE.search(raw, stop, limit)
        junk_end, body = blank.span() if blank else (limit, limit)
        if _FAMILIAR_FIELD.search(raw, stop, junk_end):
            stop = junk_end
        else:
            body = stop
    block = raw[start:stop]
    charset = None if block.isascii() else _CHARSET.search(block)
    text = decode_text(block, charset[1].decode() if charset else "")
    pieces = _FIELD_START.split("\n" + text.replace("\0", ""))
    return Headers(zip(map(str.lower, pieces[1::2]), pieces[2::2], strict=True)), body


def headers_pass_the_limit(raw: bytes, start: int, end: int) -> bool:
    """Whether `read_headers` gives up before the blank line that ends them."""
    limit = start + MAX_HEADER_BYTES
    return end > limit and not (
        raw.startswith((b"\n", b"\r\n"), start) or _BLANK_LINE.search(raw, start, limit)
    )


@lru_cache(maxsize=64)
def split_parameters(value: str) -> tuple[str, Mapping[str, str]]:
    """A value such as `text/plain; name="a.txt"`, with continued parameters (RFC 2231) joined."""
    parameters: dict[str, str] = {}
    continued: dict[str, list[tuple[int, bool, str]]] = {}
    for name, number, star, quoted, bare in _PARAMETER.findall(value):
        text = _ESCAPE.sub(r"\1", quoted) if "\\" in quoted else quoted
        text = text or _CLOSING_COMMENT.sub("", bare.strip())
        if number or star:
            continued.setdefault(name.lower(), []).append((int(number or 0), bool(star), text))
        elif name:
            parameters.setdefault(name.lower(), text)
    parameters |= {name: _join_sections(sections) for name, sections in continued.items()}
    main = _MAIN_VALUE.match(_COMMENT.sub("", value) if "(" in value else value)
    return "".join(main[1].split()).lower() if main else "", parameters


@lru_cache(maxsize=16)
def transfer_encoding(value: str) -> str:
    """The letters and digits of a Content-Transfer-Encoding, or "" if it leaves bytes alone."""
    name = _NO_PART_OF_A_NAME.sub("", _COMMENT.sub("", value).lower())
    return "" if name in _NOT_ENCODED else name


def contradicts_itself(headers: Headers) -> bool:
    """Whether repeated fields give two readings. Some clients take the last of them."""
    if not headers.repeats(_READ_ONCE):
        return False
    types = list(map(split_parameters, headers.get_all("content-type")))
    readings = (
        {(name, details.get("boundary")) for name, details in types},
        {details["charset"].lower() for _, details in types if "charset" in details},
        set(map(transfer_encoding, headers.get_all("content-transfer-encoding"))),
        set(headers.get_all("from")),
        set(headers.get_all("subject")),
    )
    return any(len(reading) > 1 for reading in readings)


def _join_sections(sections: list[tuple[int, bool, str]]) -> str:
    charset, data = "utf-8", bytearray()
    for number, escaped, text in sorted(sections):
        if escaped and number == 0 and text.count("'") >= 2:
            charset, _language, text = text.split("'", 2)
        data += unquote_to_bytes(text) if escaped else text.encode()
    return decode_text(bytes(data), charset)


def readable(value: str) -> str:
    """A field's value as a mail client shows it, on one line."""
    return " ".join(decode_words(value).split())
