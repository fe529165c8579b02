"""A message reduced to its leaves, and how one leaf is read from its headers and its bytes."""

import re
from collections.abc import Mapping

import msgspec

from tellwhy.read.mail.charsets import decode_text, is_known, is_unlike_ascii
from tellwhy.read.mail.encodings import undo_text_encoding, undo_transfer_encoding
from tellwhy.read.mail.headers import Headers, readable, split_parameters

HTML = "text/html"
PLAIN = "text/plain"
MESSAGE = "message/rfc822"
SNIFFED_BYTES = 2048

_REPORT = re.compile(r"message/(?:global-)?(?:delivery-status|disposition-notif|feedback-report)")
_TEXT_FOR_PROGRAMS = re.compile(r"calendar|vcard|directory|rtf|xml|script")
_MARKUP = re.compile(rb"<(?:!doctype html|html|body|div|table|p|br|a\s+href)\b", re.IGNORECASE)
_META_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_UUENCODED_FILE = re.compile(rb"begin [0-7]{3,4} ([^\r\n]{1,255}+)\r?\n((?:[ -`]*+\r?\n)++)end\b")


class Part(msgspec.Struct, gc=False):
    """One leaf of a message, with its transfer encoding undone."""

    content_type: str
    data: bytes
    charset: str = ""
    filename: str = ""
    attached: bool = False
    """The sender offers it as a file, not for display."""
    passed_over: bool = False
    """A mail client shows something else in its place, such as another alternative."""
    unusual: bool = False
    """It is a kind of text that few clients know, read as the nearest that all of them do."""

    @property
    def is_body(self) -> bool:
        return not self.attached and self.content_type in (PLAIN, HTML)

    @property
    def is_shown(self) -> bool:
        """Whether it puts anything before the reader."""
        return self.is_body and not self.passed_over and bool(self.data) and not self.data.isspace()

    def declared_charset(self) -> str:
        """That of its header or, failing that, of its markup."""
        if self.content_type != HTML or is_known(self.charset):
            return self.charset
        found = _META_CHARSET.search(self.data, 0, SNIFFED_BYTES)
        charset = found[1].decode() if found else ""
        # The markup was just read as ASCII, so browsers believe no claim to the contrary.
        return "" if is_unlike_ascii(b"", charset) else charset

    def text(self, limit: int) -> str:
        """The text in its first `limit` bytes."""
        text = decode_text(self.data[:limit], self.declared_charset())
        # Clients show nothing for a NUL, so it can be put inside a word or a link.
        return text.replace("\0", "") if b"\0" in self.data else text


class Message(msgspec.Struct):
    """A message in any format, reduced to its headers and its parts."""

    headers: Headers
    parts: list[Part]
    unread: list[str] = []
    """What could not be read, and why."""
    enclosed: list["Message"] = []
    """Attached messages that the format holds as structure, not as bytes."""
    cut_off: str = ""
    """Why its end seems to be missing, as it may well be from what a bounce returns."""


def text_type(data: bytes) -> str:
    """What text that does not say is taken for."""
    return HTML if _MARKUP.search(data, 0, SNIFFED_BYTES) else PLAIN


def read_leaf(headers: Headers, content_type: str, data: bytes, encoding: str) -> Part:
    """A part that holds no others. Without a `content_type`, it is text."""
    parameters = split_parameters(headers.get("content-type"))[1]
    disposition, details = split_parameters(headers.get("content-disposition"))
    filename = details.get("filename") or parameters.get("name", "")
    filename = filename and readable(filename)
    is_text = not filename and (not content_type or content_type.startswith(("text/", "message/")))
    data = undo_text_encoding(data, encoding) if is_text else undo_transfer_encoding(data, encoding)
    charset = parameters.get("charset", "").partition(" ")[0].strip("'")
    part = Part(content_type or text_type(data), data, charset, filename)
    part.attached = disposition == "attachment"
    if part.content_type not in (HTML, PLAIN):
        part.content_type = _shown_as(content_type, filename)
        part.unusual = part.is_body
    elif part.content_type == PLAIN and not part.attached and _splits_words(parameters):
        part.data = _unwrapped(data)
    return part


def take_uuencoded(part: Part, most: int) -> list[Part]:
    """Cut out of plain text the files that are uuencoded in it, which clients offer to open."""
    if part.content_type != PLAIN or part.attached:
        return []
    pieces = _UUENCODED_FILE.split(part.data, most)
    part.data = b"".join(pieces[::3])
    return [
        Part("", undo_transfer_encoding(lines, "uue"), "", decode_text(name), attached=True)
        for name, lines in zip(pieces[1::3], pieces[2::3], strict=True)
    ]


def _shown_as(content_type: str, filename: str) -> str:
    """Clients show an unknown kind of text as plain text (RFC 2046)."""
    if _REPORT.match(content_type):
        return PLAIN
    if filename or not content_type.startswith("text/"):
        return content_type
    if "html" in content_type:
        return HTML
    return content_type if _TEXT_FOR_PROGRAMS.search(content_type) else PLAIN


def _splits_words(parameters: Mapping[str, str]) -> bool:
    """Whether it is flowed text (RFC 3676) that may be broken in the middle of a word or a link."""
    return (
        parameters.get("delsp", "").lower() == "yes"
        and parameters.get("format", "").lower() == "flowed"
    )


def _unwrapped(flowed: bytes) -> bytes:
    """Join each line that ends in a space to the next, if that is quoted as deeply."""
    pieces: list[bytes] = []
    open_depth = None
    for line in flowed.splitlines():
        text = line.lstrip(b">")
        depth = len(line) - len(text)
        if depth == open_depth and line != b"-- ":
            pieces[-1] = pieces[-1][:-1]
            pieces.append(text.removeprefix(b" "))
        else:
            pieces += [b"\n", line]
        is_soft = text.removeprefix(b" ").endswith(b" ") and line != b"-- "
        open_depth = depth if is_soft else None
    return b"".join(pieces[1:])
