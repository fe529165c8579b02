"""A mailbox in one file, streamed a message at a time."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError, Unreadable
from tellwhy.core.limits import FILE_BYTES, MEGABYTE
from tellwhy.read.formats import cause_of
from tellwhy.read.mail.headers import read_headers
from tellwhy.read.mail.message import name_of, read_message
from tellwhy.read.saved_text import as_utf8, is_utf16
from tellwhy.read.source import HEAD_BYTES, Source

CHUNK_BYTES = MEGABYTE

# Not every writer escapes "From " in a body, so a separator has a date or headers under it.
_SEPARATOR = re.compile(
    rb"\nFrom (?=.{0,400}?[A-Z][a-z]{2} +\d{1,2} +\d\d?:\d\d|.{0,400}\n[\w-]{2,60}:[ \t])"
    rb".{0,500}\n"
)
_OPENS_ENCLOSED_MESSAGE = re.compile(
    rb"\ncontent-type:[ \t]*message/rfc822.*+(?:\n[^\S\n]*+\S.*+){0,8}\n\r?\Z", re.IGNORECASE
)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*+From )")
_LOOK_AROUND = 1024


def read(source: Source) -> Iterator[Artifact]:
    """Read each message. One that is oversized or broken costs only itself."""
    for stored in split_mailbox(source):
        yield stored.artifact(source)


class StoredMessage(msgspec.Struct, gc=False):
    """One message, cut out of its mailbox."""

    location: str
    raw: bytes
    """As the mailbox has it, with "From " still escaped."""
    oversized: bool
    """Only its start is held."""

    def artifact(self, mailbox: Source) -> Artifact:
        raw = self.raw
        try:
            if self.oversized:
                limit = FILE_BYTES // MEGABYTE
                raise Unreadable(f"larger than the limit of {limit} MB for one message")
            if raw.isspace():
                raise Unreadable("the message is empty")
            raw = _ESCAPED_FROM.sub(b"\n", raw)
            artifact = read_message(raw, mailbox.item(mailbox.name, self.location, raw))
        except TellwhyError:
            raise
        except Exception as error:
            name = name_of(read_headers(raw, 0, len(raw))[0])
            artifact = Artifact("mail", name, source=self.location, error=cause_of(error))
        artifact.size = len(raw)
        return artifact


def split_mailbox(source: Source, first: int = 1) -> Iterator[StoredMessage]:
    """The messages of a mailbox, which can be read apart from one another."""
    for number, (raw, oversized) in enumerate(_messages(_chunks(source)), first):
        yield StoredMessage(f"{source.location}#{number}", raw, oversized)


def find_cut(window: bytes) -> int | None:
    """Where a separator surely starts in some bytes from the middle of a mailbox."""
    for found in _SEPARATOR.finditer(window, _LOOK_AROUND):
        if not _OPENS_ENCLOSED_MESSAGE.search(window, found.start() - _LOOK_AROUND, found.start()):
            return found.start() + 1
    return None


def _chunks(source: Source) -> Iterable[bytes]:
    chunks = iter(partial(source.stream.read, CHUNK_BYTES), b"")
    if is_utf16(source.head):
        return map(str.encode, codecs.iterdecode(chunks, "utf-16", "replace"))
    if b"\n" not in source.head:
        return (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def _messages(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each message, and whether it is oversized, in which case only its start is given."""
    pieces: list[bytes] = []
    size = 0
    for piece, ends_message in _pieces(chunks):
        size += len(piece)
        pieces.append(piece)
        oversized = size > FILE_BYTES
        if oversized:
            pieces = [b"".join(pieces[:2])[:HEAD_BYTES]]
        if ends_message:
            raw = b"".join(pieces)
            pieces, size = [], 0
            if raw:
                yield raw, oversized


def _pieces(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The text between separators, and whether each piece of it ends a message."""
    stream = iter(chunks)
    window = as_utf8(next(stream, b"")).lstrip()
    if not window.startswith(b"From "):
        window = b"\n" + window
    start = window.find(b"\n") + 1
    while True:
        chunk = next(stream, None)
        window += chunk or b""
        # A separator near the end may be cut in two, so it waits for the next chunk.
        settled = len(window) if chunk is None else len(window) - _LOOK_AROUND
        position = start - 1
        while (found := _SEPARATOR.search(window, position)) and found.start() < settled:
            position = found.end() - 1
            before = max(found.start() - _LOOK_AROUND, start - 1, 0)
            if not _OPENS_ENCLOSED_MESSAGE.search(window, before, found.start()):
                yield window[start : found.start() + 1], True
                start = found.end()
        if chunk is None:
            yield window[start:], True
            return
        if (kept := settled - _LOOK_AROUND) > start:
            yield window[start:kept], False
            start = kept
        window, start = window[start - 1 :], 1
