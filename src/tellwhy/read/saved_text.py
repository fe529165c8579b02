"""Text files that do not name their encoding: tables, lists, logs and pasted mail."""

import codecs
import io
import re

from tellwhy.read.source import Source

# Given more code pages, a table of numbers with one accent passes for Chinese or Russian.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_ASCII_LINES_OR_ONE = re.compile(rb"[\x00-\x7f]{0,65536}[\r\n]|[^\r\n]++")


def encoding_of(head: bytes) -> str:
    """The encoding of a file that starts so. ASCII shows nothing, and may go on as UTF-8."""
    if head.isascii():
        return "utf-8"
    import chardet

    found = chardet.detect(head, max_bytes=len(head), include_encodings=_ENCODINGS)
    return (found["encoding"] or "utf-8").lower()


def as_text(data: bytes) -> str:
    """A whole file that is held in memory, or one line of a list."""
    return data.decode(encoding_of(data), "replace")


def list_as_text(data: bytes) -> str:
    """A list may be joined from others, and one odd line must not spoil the rest."""
    text = io.StringIO(newline="")
    text.writelines(as_text(lines[0]) for lines in _ASCII_LINES_OR_ONE.finditer(as_utf8(data)))
    return text.getvalue()


def text_stream(source: Source) -> io.TextIOWrapper:
    """The whole of a file as text, with plain line feeds."""
    return io.TextIOWrapper(source.stream, encoding_of(source.head), "replace")


def is_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def as_utf8(data: bytes) -> bytes:
    """Mail or a page less what an editor did to it. It stays bytes, as it names its own charset."""
    if is_utf16(data):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)
