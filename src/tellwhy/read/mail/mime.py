"""Take a MIME message apart, and read damaged structure as a mail client would show it."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import msgspec

from tellwhy.core.limits import MEGABYTE
from tellwhy.read.mail.charsets import (
    KNOWN_ENCODINGS,
    decode_text,
    is_prose,
    undo_text_encoding,
    undo_transfer_encoding,
)
from tellwhy.read.mail.headers import (
    MAX_HEADER_BYTES,
    Headers,
    contradicts_itself,
    headers_pass_the_limit,
    read_headers,
    readable,
    split_parameters,
    transfer_encoding,
)

MAX_DEPTH = 100
MAX_PARTS = 5_000

HTML = "text/html"
PLAIN = "text/plain"
MESSAGE = "message/rfc822"
_REPORT = re.compile(r"message/(?:delivery-status|disposition-notification|feedback-report)")
_TEXT_FOR_PROGRAMS = re.compile(r"calendar|vcard|directory|rtf|xml|script")
_FIRST_BOUNDARY = re.compile(
    rb"^--(\S[^\r\n]{0,200}?)[ \t]*+\r?\ncontent-[a-z-]++:", re.IGNORECASE | re.MULTILINE
)
_AFTER_BOUNDARY = re.compile(rb"(--)?[ \t]*+(?:\r?\n|\Z)")
_NOTHING = re.compile(rb"\s*+(?:--.*+\s*+)?")
_MARKUP = re.compile(rb"<(?:!doctype html|html|body|div|table|p|br|a\s+href)\b", re.IGNORECASE)
_META_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_SNIFFED_BYTES = 2048
_UUENCODED_FILE = re.compile(
    rb"begin [0-7]{3,4} ([^\r\n]{1,255}+)\r?\n((?:[ -`]*+\r?\n)++)end\b",
)
_KEPT_ELSEWHERE = {
    "message/partial": "it is one piece of a message that was split into several",
    "message/external-body": "a part of it is kept on another server",
}

Span = tuple[int, int]


class Part(msgspec.Struct, gc=False):
    """One leaf of a message, with its transfer encoding undone."""

    content_type: str
    data: bytes
    charset: str = ""
    filename: str = ""
    attached: bool = False
    """The sender offers it as a file, not for display."""
    passed_over: bool = False
    """It is an alternative, and a mail client shows another one."""

    @property
    def is_body(self) -> bool:
        return not self.attached and self.content_type in (PLAIN, HTML)

    def text(self, limit: int) -> str:
        """The text in its first `limit` bytes."""
        charset = self.charset
        if not charset and self.content_type == HTML:
            declared = _META_CHARSET.search(self.data, 0, _SNIFFED_BYTES)
            charset = declared[1].decode() if declared else ""
        return decode_text(self.data[:limit], charset)


class Message(msgspec.Struct):
    """A message in any format, reduced to its headers and its parts."""

    headers: Headers
    parts: list[Part]
    unread: list[str] = []
    """What could not be read, and why."""
    enclosed: list["Message"] = []
    """Attached messages that the format holds as structure, not as bytes."""
    lacks_body: bool = False
    """Its headers announce parts, and none follow."""


def parse_mime(raw: bytes) -> Message:
    """Split RFC 5322 bytes into parts. No input is refused."""
    walk = _Walk(raw)
    headers, body = walk.headers(0, len(raw))
    message = Message(headers, walk.parts(headers, body, len(raw)), list(walk.unread))
    if _NOTHING.fullmatch(raw, body):
        message.lacks_body = split_parameters(headers.get("content-type"))[0].startswith(
            "multipart"
        )
    return message


class _Walk:
    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._parts_left = MAX_PARTS
        self._is_decoded = False
        self.unread: dict[str, None] = {}

    def headers(self, start: int, end: int) -> tuple[Headers, int]:
        """The headers of a message or a part, and where its body begins."""
        headers, body = read_headers(self._raw, start, end)
        if headers_pass_the_limit(self._raw, start, end):
            megabytes = MAX_HEADER_BYTES // MEGABYTE
            self.unread[f"its headers are longer than the limit of {megabytes} MB"] = None
        if contradicts_itself(headers):
            self.unread["its headers disagree on how it is to be read"] = None
        return headers, body

    def parts(
        self, headers: Headers, start: int, end: int, depth: int = 0, default_type: str = ""
    ) -> list[Part]:
        content_type, parameters = split_parameters(headers.get("content-type"))
        content_type = content_type or default_type
        encoding = transfer_encoding(headers.get("content-transfer-encoding"))
        is_multipart = content_type.startswith("multipart")
        # A pasted message may have lost its Content-Type and kept its parts.
        if is_multipart or not (content_type or depth):
            boundary = parameters.get("boundary", "").encode()
            if depth >= MAX_DEPTH:
                self.unread[f"its parts are nested more than {MAX_DEPTH} deep"] = None
            elif parts := (
                self._declared_parts(headers, content_type, boundary, start, end, depth + 1)
                or self._guess_parts(content_type, start, end, depth + 1)
            ):
                return parts
            elif is_multipart and encoding:
                return self._encoded_parts(headers, encoding, self._raw[start:end], depth + 1)
        if is_multipart or "/" not in content_type:
            content_type = ""
        if content_type in _KEPT_ELSEWHERE:
            self.unread[_KEPT_ELSEWHERE[content_type]] = None
        data = self._raw[start:end]
        part = _leaf(headers, content_type, parameters, data, encoding)
        if encoding not in KNOWN_ENCODINGS and not (part.is_body and is_prose(data)):
            self.unread["a part of it is in an unknown transfer encoding"] = None
        return self._with_uuencoded(part)

    def _declared_parts(
        self, headers: Headers, content_type: str, boundary: bytes, start: int, end: int, depth: int
    ) -> list[Part]:
        spans, parts_end = self._split(boundary, start, end) if boundary else ([], end)
        if not spans:
            return []
        parts = self._multipart(content_type, spans, depth)
        # Given two boundaries, a client may take the other, and find parts outside ours.
        if headers.get("content-type").lower().count("boundary") > 1:
            parts += self._guess_parts(content_type, start, spans[0][0], depth)
            parts += self._guess_parts(content_type, parts_end, end, depth)
        return parts

    def _encoded_parts(
        self, headers: Headers, encoding: str, data: bytes, depth: int
    ) -> list[Part]:
        """RFC 2045 forbids encoding a multipart as a whole, but some clients undo it."""
        if self._is_decoded:
            self.unread["its parts are encoded as a whole more than once"] = None
            return [_leaf(headers, "", {}, data, encoding)]
        outer, self._raw = self._raw, b"\n" + undo_text_encoding(data, encoding)
        self._is_decoded = True
        kind = Headers([("content-type", headers.get("content-type"))])
        parts = self.parts(kind, 1, len(self._raw), depth)
        self._raw, self._is_decoded = outer, False
        return parts

    def _multipart(self, content_type: str, spans: list[Span], depth: int) -> list[Part]:
        default_type = MESSAGE if content_type == "multipart/digest" else ""
        branches = [
            self.parts(*self.headers(start, end), end, depth, default_type) for start, end in spans
        ]
        if content_type == "multipart/alternative":
            shown = max(reversed(branches), key=_richness)
            for branch in branches:
                for part in branch:
                    part.passed_over |= branch is not shown
        return [part for branch in branches for part in branch]

    def _split(self, boundary: bytes, start: int, end: int) -> tuple[list[Span], int]:
        """Where each part lies, and where they end. A missing last boundary is forgiven."""
        marks = list(self._delimiters(boundary, start, end))
        # Clients differ on parts that follow an early closing boundary, so those are read.
        if not (marks and marks[-1][2]):
            marks.append((end, end, True))
        spans = [(above[1], below[0]) for above, below in pairwise(marks) if above[1] < below[0]]
        return spans, marks[-1][1]

    def _guess_parts(self, content_type: str, start: int, end: int, depth: int) -> list[Part]:
        """Split at a boundary that was not declared. The text around the parts is read too."""
        first = _FIRST_BOUNDARY.search(self._raw, start, end)
        if first is None:
            return []
        spans, parts_end = self._split(first[1], first.start(), end)
        if not spans:
            return []
        around = (self._raw[start : first.start()], self._raw[parts_end:end])
        loose = [_leaf(Headers(), "", {}, text, "") for text in around if text.strip()]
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

    def _with_uuencoded(self, part: Part) -> list[Part]:
        """A part, and the files that are uuencoded in its text, which clients offer to open."""
        if part.content_type != PLAIN or part.attached or self._parts_left < 0:
            return [part]
        pieces = _UUENCODED_FILE.split(part.data, self._parts_left + 1)
        if len(pieces) == 1:
            return [part]
        part.data = b"".join(pieces[::3])
        files = [
            Part("", undo_transfer_encoding(lines, "uue"), "", decode_text(name), attached=True)
            for name, lines in zip(pieces[1::3], pieces[2::3], strict=True)
        ]
        self._count_parts(len(files))
        return [part, *files]


def _richness(branch: list[Part]) -> int:
    shown = {part.content_type for part in branch if part.is_body and part.data.strip()}
    return 2 if HTML in shown else len(shown)


def _shown_as(text_type: str) -> str:
    """Clients show an unknown kind of text as plain text (RFC 2046)."""
    if "html" in text_type:
        return HTML
    return text_type if _TEXT_FOR_PROGRAMS.search(text_type) else PLAIN


def _leaf(
    headers: Headers, content_type: str, parameters: Mapping[str, str], data: bytes, encoding: str
) -> Part:
    disposition, details = split_parameters(headers.get("content-disposition"))
    filename = readable(details.get("filename") or parameters.get("name", ""))
    is_text = not filename and (not content_type or content_type.startswith(("text/", "message/")))
    data = undo_text_encoding(data, encoding) if is_text else undo_transfer_encoding(data, encoding)
    if not content_type:
        content_type = HTML if _MARKUP.search(data, 0, _SNIFFED_BYTES) else PLAIN
    elif content_type.startswith("text/") and not filename:
        content_type = _shown_as(content_type)
    elif _REPORT.match(content_type):
        content_type = PLAIN
    if (
        parameters.get("delsp", "").lower() == "yes"
        and parameters.get("format", "").lower() == "flowed"
    ):
        # Flowed text (RFC 3676) may be broken in the middle of a word or a link.
        data = data.replace(b" \r\n", b"").replace(b" \n", b"")
    charset = parameters.get("charset", "").partition(" ")[0].strip("'")
    return Part(content_type, data, charset, filename, disposition == "attachment")
