"""Take a MIME message apart, and read damaged structure as a mail client would show it.

Where clients would differ, each reading is taken, and the message says that it is in doubt.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from tellwhy.core.limits import MEGABYTE
from tellwhy.read.mail.encodings import (
    KNOWN_ENCODINGS,
    is_damaged_base64,
    is_prose,
    undo_text_encoding,
)
from tellwhy.read.mail.headers import (
    MAX_HEADER_BYTES,
    Headers,
    contradicts_itself,
    headers_pass_the_limit,
    read_headers,
    split_parameters,
    transfer_encoding,
)
from tellwhy.read.mail.mislabelled import add_other_readings
from tellwhy.read.mail.parts import HTML, MESSAGE, Message, Part, read_leaf, take_uuencoded

MAX_DEPTH = 100
MAX_PARTS = 5_000

_FIRST_BOUNDARY = re.compile(
    rb"\n--(\S[^\r\n]{0,200}?)[ \t\r]*+\n(?i:content-[a-z-]++|mime-version):"
)
_AFTER_BOUNDARY = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")
_BARE_RETURN = re.compile(rb"\r(?!\n)")
_RETURN_BEFORE_STRUCTURE = re.compile(rb"\r(?i:content-[a-z-]++|from|subject):")
_PART_HEADER = re.compile(rb"\n(?i:content-(?:type|transfer-encoding)):")
_UNSHOWN_PART = re.compile(
    rb"\n(?i:content-type: *+(?:text/html|application)|content-transfer-encoding: *+base64)"
)
_FIELD = re.compile(rb"[\w-]++:[ \t]")
_PART_FIELDS = ("content-type", "content-transfer-encoding")
_MESSAGE_FIELDS = (*_PART_FIELDS, "from", "reply-to", "message-id", "mime-version", "return-path")
_LONGEST_ASIDE = 600
_KEPT_ELSEWHERE = {
    "message/partial": "it is one piece of a message that was split into several",
    "message/external-body": "a part of it is kept on another server",
}
_DISAGREE = "its headers disagree on how it is to be read"
_BROKEN_HEADERS = "its headers are broken in a way that mail programs read differently"
_BROKEN_BOUNDARIES = "it has content outside the parts that it declares"

Span = tuple[int, int]


def parse_mime(raw: bytes) -> Message:
    """Split RFC 5322 bytes into parts. No input is refused."""
    walk = _Walk(raw)
    headers, body = walk.headers(0, len(raw))
    parts = walk.parts(headers, body, len(raw))
    message = Message(headers, parts, list(walk.unread), cut_off=walk.cut_off)
    add_other_readings(message)
    if body == len(raw) and "received" in headers and not raw.endswith((b"\n\n", b"\n\r\n")):
        message.cut_off = "it ends in its headers, so its body is missing"
    return message


class _Walk:
    def __init__(self, raw: bytes) -> None:
        self.unread: dict[str, None] = {}
        self.cut_off = ""
        if b"\r" in raw and _RETURN_BEFORE_STRUCTURE.search(raw):
            raw = _BARE_RETURN.sub(b"\n", raw)
            self.unread[_BROKEN_HEADERS] = None
        self._raw = raw
        self._parts_left = MAX_PARTS
        self._is_decoded = self._is_in_leaf = False

    def headers(self, start: int, end: int) -> tuple[Headers, int]:
        """The headers of a message or a part, and where its body begins."""
        headers, body = read_headers(self._raw, start, end)
        if headers_pass_the_limit(self._raw, start, end):
            megabytes = MAX_HEADER_BYTES // MEGABYTE
            self.unread[f"its headers are longer than the limit of {megabytes} MB"] = None
        if contradicts_itself(headers):
            self.unread[_DISAGREE] = None
        if self._raw.find(b"\0", start, body) >= 0:
            self.unread[_BROKEN_HEADERS] = None
        return headers, body

    def parts(
        self, headers: Headers, start: int, end: int, depth: int = 0, default_type: str = ""
    ) -> list[Part]:
        content_type, parameters = split_parameters(headers.get("content-type"))
        content_type = content_type or default_type
        encoding = transfer_encoding(headers.get("content-transfer-encoding"))
        if depth > MAX_DEPTH:
            self.unread[f"its parts are nested more than {MAX_DEPTH} deep"] = None
            return [read_leaf(headers, "", self._raw[start:end], encoding)]
        is_multipart = content_type.startswith("multipart")
        # A pasted message may have lost its Content-Type and kept its parts.
        if is_multipart or not (content_type or depth or "received" in headers):
            boundary = parameters.get("boundary", "").encode()
            if parts := self._declared_parts(content_type, boundary, start, end, depth + 1):
                return parts
            if parts := self._guessed_parts(content_type, start, end, depth + 1):
                if is_multipart:
                    self.unread[_BROKEN_BOUNDARIES] = None
                return parts
            if is_multipart and encoding:
                return self._encoded_parts(headers, encoding, self._raw[start:end], depth + 1)
        if is_multipart and end == len(self._raw):
            self.cut_off = "it announces parts and has none, so its body may be missing"
        is_typed = "/" in content_type and not is_multipart
        return self._leaf(headers, content_type if is_typed else "", encoding, (start, end), depth)

    def _leaf(
        self, headers: Headers, content_type: str, encoding: str, span: Span, depth: int
    ) -> list[Part]:
        """A part that declares no others, with any that it turns out to hold."""
        if content_type in _KEPT_ELSEWHERE:
            self.unread[_KEPT_ELSEWHERE[content_type]] = None
        data = self._raw[slice(*span)]
        part = read_leaf(headers, content_type, data, encoding)
        if encoding not in KNOWN_ENCODINGS and not (part.is_body and is_prose(data)):
            self.unread["a part of it is in an unknown transfer encoding"] = None
        elif encoding == "base64" and is_damaged_base64(data):
            self.unread["the encoding of a part is damaged"] = None
        may_hold_mail = part.filename or "message/" in content_type or "rfc822" in content_type
        hidden: list[Part] = []
        # Each such reading keeps a copy of the leaf, so none is taken within another.
        if not (may_hold_mail or self._is_in_leaf):
            self._is_in_leaf = True
            hidden = self._parts_in_leaf(headers, *span, depth + 1)
            self._is_in_leaf = False
        files = take_uuencoded(part, self._parts_left + 1) if self._parts_left >= 0 else []
        self._count_parts(len(files))
        return [*hidden, part, *files]

    def _declared_parts(
        self, content_type: str, boundary: bytes, start: int, end: int, depth: int
    ) -> list[Part]:
        spans, (first, last) = self._split(boundary, start, end) if boundary else ([], (0, 0))
        if not spans:
            return []
        parts = self._multipart(content_type, spans, depth)
        for outside in ((start, first), (last, end)):
            parts += self._parts_outside(*outside, last - first, depth)
        return parts

    def _parts_outside(self, start: int, end: int, inside: int, depth: int) -> list[Part]:
        """A preamble or an epilogue, which is ordinarily a note on MIME or a list's footer."""
        text = self._raw[start:end].strip()
        if not text:
            return []
        is_note = len(text) <= _LONGEST_ASIDE and (len(text) < inside or b"MIME" in text)
        if is_note and not _PART_HEADER.search(self._raw, max(start - 1, 0), end):
            note = read_leaf(Headers(), "", text, "")
            note.passed_over = True
            return [note] if b"://" in text else []
        self.unread[_BROKEN_BOUNDARIES] = None
        return self._guessed_parts("", start, end, depth) or self._part(start, end, depth)

    def _parts_in_leaf(self, headers: Headers, start: int, end: int, depth: int) -> list[Part]:
        """What a stray blank line, a damaged boundary or a wrong type has left as text."""
        if _FIELD.match(self._raw, start, end):
            more, body = read_headers(self._raw, start, end)
            telling = _PART_FIELDS if depth > 1 else _MESSAGE_FIELDS
            if any(name in more and name not in headers for name in telling):
                self.unread[_BROKEN_HEADERS] = None
                return self.parts(Headers(headers.fields + more.fields), body, end, depth)
        if not _PART_HEADER.search(self._raw, max(start - 1, 0), end):
            return []
        parts = self._guessed_parts("", start, end, depth, around=False)
        lost_all = "multipart" in headers.get("content-type").lower()
        if not parts and (lost_all or depth > 1):
            found = _UNSHOWN_PART.search(self._raw, start, end)
            parts = self._part(found.start() + 1, end, depth) if found else []
        if parts or lost_all:
            self.unread[_BROKEN_BOUNDARIES] = None
        return parts

    def _encoded_parts(
        self, headers: Headers, encoding: str, data: bytes, depth: int
    ) -> list[Part]:
        """RFC 2045 forbids encoding a multipart as a whole, but some clients undo it."""
        if self._is_decoded:
            self.unread["its parts are encoded as a whole more than once"] = None
            return [read_leaf(headers, "", data, encoding)]
        outer, self._raw = self._raw, b"\n" + undo_text_encoding(data, encoding)
        self._is_decoded = True
        kind = Headers([("content-type", headers.get("content-type"))])
        parts = self.parts(kind, 1, len(self._raw), depth)
        self._raw, self._is_decoded = outer, False
        return parts

    def _part(self, start: int, end: int, depth: int, default_type: str = "") -> list[Part]:
        return self.parts(*self.headers(start, end), end, depth, default_type)

    def _multipart(self, content_type: str, spans: list[Span], depth: int) -> list[Part]:
        default_type = MESSAGE if content_type == "multipart/digest" else ""
        branches = [self._part(start, end, depth, default_type) for start, end in spans]
        if content_type == "multipart/alternative":
            ranks = [_richness(branch) for branch in branches]
            best = max(ranks)
            if best and ranks.count(best) > 1:
                self.unread["it has rival versions of its text, and programs differ on them"] = None
            for rank, branch in zip(ranks, branches, strict=True):
                for part in branch:
                    part.passed_over |= rank < best
        return [part for branch in branches for part in branch]

    def _split(self, boundary: bytes, start: int, end: int) -> tuple[list[Span], Span]:
        """Where each part lies, and all of them with their boundaries."""
        marks = list(self._delimiters(boundary, start, end))
        if not marks:
            return [], (end, end)
        if any(closes and not below[2] for (_, _, closes), below in pairwise(marks)):
            self.unread[_BROKEN_BOUNDARIES] = None
        if not marks[-1][2]:
            marks.append((end, end, True))
            if end == len(self._raw) and self._parts_left >= 0:
                self.cut_off = "it ends before its last boundary, so it may be cut off"
        spans = [(above[1], below[0]) for above, below in pairwise(marks) if above[1] < below[0]]
        return spans, (marks[0][0], marks[-1][1])

    def _guessed_parts(
        self, content_type: str, start: int, end: int, depth: int, *, around: bool = True
    ) -> list[Part]:
        """Split at a boundary that was not declared. The text around the parts is read too."""
        found = _FIRST_BOUNDARY.search(self._raw, max(start - 1, 0), end)
        if found is None:
            return []
        spans, (first, last) = self._split(found[1], found.start() + 1, end)
        if not spans:
            return []
        outside = (self._raw[start:first], self._raw[last:end]) if around else ()
        loose = [read_leaf(Headers(), "", text, "") for text in outside if text.strip()]
        return self._multipart(content_type, spans, depth) + loose

    def _delimiters(self, boundary: bytes, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
        """Where each boundary line starts and ends, and whether it is the closing one."""
        raw, delimiter = self._raw, b"\n--" + boundary
        position = max(start - 1, 0)
        while (found := raw.find(delimiter, position, end)) >= 0:
            position = found + len(delimiter)
            if line := _AFTER_BOUNDARY.match(raw, position, end):
                if not self._count_parts(1):
                    return
                yield found - (raw[found - 1] == ord("\r")), line.end(), bool(line[1])

    def _count_parts(self, count: int) -> bool:
        """Whether there is room for so many more."""
        self._parts_left -= count
        if self._parts_left < 0:
            self.unread[f"it has more than the limit of {MAX_PARTS:,} parts"] = None
        return self._parts_left >= 0


def _richness(branch: list[Part]) -> int:
    """Clients show the alternative that is HTML, and prefer the kinds of text that they know."""
    shown = [part for part in branch if part.is_shown]
    ranks = [1 + (part.content_type == HTML) + 2 * (not part.unusual) for part in shown]
    return max(ranks, default=0)
