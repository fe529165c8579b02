"""Lists that hold one link, or one text message, on each line."""

import io
import pkgutil
import re
from collections.abc import Callable, Iterator
from typing import Literal, get_args

import msgspec

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact
from tellwhy.read.formats import unpacked
from tellwhy.read.saved_text import as_text, is_utf16
from tellwhy.read.source import Source

LineKind = Literal["url", "text"]
LINE_KINDS: tuple[LineKind, ...] = get_args(LineKind)

MAX_LINE = limits.MEGABYTE

BLOCK_BYTES = 256 * 1024
_SHOWN = 200
_READERS = {"url": "tellwhy.read.links:link_artifact", "text": "tellwhy.read.texts:text_artifact"}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Lines(msgspec.Struct):
    """A run of whole lines from one list."""

    kind: str
    location: str
    first_number: int
    data: bytes
    """Not yet decoded, since each line has its own encoding."""
    error: str | None = None
    """Why the list could not be read from here on."""

    @property
    def count(self) -> int:
        """How many lines it takes up, blank ones too."""
        return self.data.count(b"\n") + (not self.data.endswith(b"\n"))

    def artifacts(self) -> Iterator[Artifact]:
        """One for each line that is not blank."""
        kind, location = self.kind, self.location
        if self.error:
            yield Artifact(kind, location, source=location, error=self.error)
        read: Callable[[str], Artifact] = pkgutil.resolve_name(_READERS[kind])
        for number, saved in enumerate(self.data.split(b"\n"), self.first_number):
            line = as_text(saved).strip()
            if len(saved) > MAX_LINE:
                cause = f"the line is longer than the limit of {MAX_LINE // limits.MEGABYTE} MB"
                artifact = Artifact(kind, line[:_SHOWN], error=cause)
            elif line:
                artifact = read(line)
            else:
                continue
            artifact.source = f"{location}#{number}"
            yield artifact


def read_lines(source: Source, kind: str, first: int = 1) -> Iterator[Artifact]:
    """An artifact of this kind for each line that is not blank."""
    for lines in split_lines(source, kind, first):
        yield from lines.artifacts()


def is_text(head: bytes) -> bool:
    """Whether a file that starts so can be a list."""
    return is_utf16(head) or len(_CONTROL.findall(head)) <= 8 + len(head) // 20


def find_cut(window: bytes) -> int | None:
    """Where a line starts in some bytes from the middle of a list."""
    return window.find(b"\n") + 1 or None


def split_lines(source: Source, kind: str, first: int = 1) -> Iterator[Lines]:
    """A list in runs that can be read apart from one another."""
    source = unpacked(source)
    if not is_text(source.head):
        yield Lines(kind, source.location, 1, b"", "not text: save the list as UTF-8")
        return
    # Latin-1 leaves every byte as it is, while the line ends are made plain.
    outer, inner = ("utf-16", "utf-8") if is_utf16(source.head) else ("latin-1", "latin-1")
    stream = io.TextIOWrapper(source.stream, outer, "replace")
    number = first
    while block := stream.read(BLOCK_BYTES):
        rest = stream.readline(MAX_LINE + 1)
        block += rest
        while len(rest) > MAX_LINE and not rest.endswith("\n"):
            rest = stream.readline(MAX_LINE + 1)
        yield (lines := Lines(kind, source.location, number, block.encode(inner)))
        number += lines.count
    stream.detach()
    for cause in source.damage:
        yield Lines(kind, source.location, number, b"", cause)
