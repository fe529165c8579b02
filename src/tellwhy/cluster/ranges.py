"""One large mailbox or list, as ranges of bytes that know the number of their first item."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from tellwhy.core.artifact import Artifact
from tellwhy.core.mapping import Mapper
from tellwhy.read import formats, items, lines
from tellwhy.read.mail import mbox
from tellwhy.read.saved_text import is_utf16
from tellwhy.read.source import Source
from tellwhy.read.spans import FindCut, Span
from tellwhy.read.storage import Entry
from tellwhy.read.streams import GZIP_MARK

LIST_WEIGHT = 3
"""A list's range is so many times shorter than a mailbox's, since its results are larger."""

_RANGES_IN_A_SECTION = 8


@dataclass(frozen=True)
class Range:
    """Whole messages or, with a `kind`, whole lines."""

    span: Span
    name: str
    kind: str | None
    first: int = 1

    def count(self) -> int:
        if self.kind:
            return sum(run.count for run in lines.split_lines(self._source(), self.kind))
        return sum(1 for _ in mbox.split_mailbox(self._source()))

    def read(self) -> Iterator[Artifact]:
        source = self._source()
        if self.kind:
            return lines.read_lines(source, self.kind, self.first)
        return (stored.artifact(source) for stored in mbox.split_mailbox(source, self.first))

    def _source(self) -> Source:
        # Its head only says what the file's own head has shown: plain bytes, with line feeds.
        stream = self.span.fetched().open()
        return Source(self.name, self.span.file.path, stream, b"\n", formats.read)


def section_bytes() -> int:
    """How much of a file one worker cuts into ranges, and counts the items of."""
    return _RANGES_IN_A_SECTION * items.RUN_BYTES


def can_cut(head: bytes, kind: str | None) -> bool:
    """Whether a mailbox or a list that starts so is plain bytes, whose lines end in line feeds."""
    is_plain = b"\n" in head and not head.startswith(GZIP_MARK) and not is_utf16(head)
    return is_plain and (not kind or lines.is_text(head))


def numbered(
    file: Entry, name: str, kind: str | None, mapper: Mapper, keep_data: bool
) -> Iterator[Range]:
    """The ranges of a file, in order. The mapper counts their items, a section at a time."""
    sections = Span(file, 0, file.size).split(section_bytes(), _finder(kind))
    size = items.RUN_BYTES // (LIST_WEIGHT if kind else 1)
    number = 1
    for counted in mapper(partial(_survey, name, kind, size, keep_data), sections):
        for span, count in counted:
            yield Range(span, name, kind, number)
            number += count


def _survey(
    name: str, kind: str | None, size: int, keep_data: bool, section: Span
) -> list[tuple[Span, int]]:
    return [
        (span if keep_data else replace(span, data=None), Range(span, name, kind).count())
        for span in section.fetched().split(size, _finder(kind))
    ]


def _finder(kind: str | None) -> FindCut:
    return lines.find_cut if kind else mbox.find_cut
