"""Finds what there is to read in files and folders, and reads it, here or in a worker."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.core.mapping import Mapper
from tellwhy.read import formats
from tellwhy.read.folders import walk
from tellwhy.read.lines import read_lines
from tellwhy.read.source import Format, Source
from tellwhy.read.storage import Entry, fetched, without_data
from tellwhy.read.streams import peeked

Thing = TypeVar("Thing")

RUN_BYTES = 7 * MEGABYTE // 2
"""How much is fetched, or given to a worker, at once. It fits in one of the scanner's batches."""

_LEAST_BYTES = 4096
_READ_AT_ONCE = 32 * MEGABYTE


class Item(NamedTuple):
    """A file, or the files of a folder that are judged as one."""

    found: Entry
    """That file or folder."""
    format: Format | None = None
    """None until it is recognised."""
    members: Sequence[Entry] = ()

    @property
    def files(self) -> Sequence[Entry]:
        return self.members or (self.found,)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def runs(things: Iterable[Thing], size_of: Callable[[Thing], int]) -> Iterator[list[Thing]]:
    """Neighbours that come to `RUN_BYTES` at most. Anything larger is alone."""
    run: list[Thing] = []
    held = 0
    for thing in things:
        size = max(size_of(thing), _LEAST_BYTES)
        if run and held + size > RUN_BYTES:
            yield run
            run, held = [], 0
        run.append(thing)
        held += size
    if run:
        yield run


def walk_in_runs(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """What `recognised` is given."""
    return runs(walk(entries), lambda entry: entry.size)


def recognised(kind: str | None, entries: Sequence[Entry]) -> list[Item]:
    """An item for each entry, with its content if it is small. With a `kind`, all are lists."""
    if sum(entry.size for entry in entries) <= RUN_BYTES:
        entries = fetched(entries)
    return [Item(entry, None if kind else _format_of(entry)) for entry in entries]


def grouped(items: Iterable[Item]) -> Iterator[Item]:
    """The same, but files that are judged together come as one item, where their folder ends."""
    waiting: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        found, format = item.found, item.format
        if found.type == "folder":
            for group in waiting.pop(found.path, {}).values():
                yield Item(found, group[0].format, [member.found for member in group])
        elif format and format.together and found.folder is not None:
            waiting[found.folder][format.reader].append(Item(without_data(found), format))
        else:
            yield item


def read_item(kind: str | None, item: Item, mapper: Mapper = map) -> Iterator[Artifact]:
    """The artifacts in an item. With a `kind`, each line of it is one link or one message."""
    if item.members and item.format:
        sources = _opened_in_turn(item.members, mapper)
        yield from formats.read_group(item.format, sources, item.found.path)
        return
    try:
        with open_source(item.found, mapper=mapper) as source:
            if kind:
                yield from read_lines(source, kind)
            elif item.format:
                yield from formats.read(formats.unpacked(source), item.format)
            else:
                yield from formats.read(source)
    except (OSError, Unreadable) as error:
        yield unreadable(item.found, error)


def unreadable(file: Entry, error: Exception) -> Artifact:
    return Artifact("file", file.name, source=file.path, error=formats.cause_of(error))


@contextmanager
def open_source(
    file: Entry, read_at_once: int = _READ_AT_ONCE, mapper: Mapper = map
) -> Iterator[Source]:
    """A file or a pipe as a source, which is streamed if it is larger than `read_at_once`."""
    if file.problem:
        raise Unreadable(file.problem)
    # Whatever the locale, so that a disguised name is seen for what it is.
    name = os.fsencode(file.name).decode(errors="surrogateescape")
    with file.storage.open(file) if file.data is None else io.BytesIO(file.data) as stream:
        data = stream.read() if 0 < file.size <= read_at_once else None
        head, whole = peeked(stream if data is None else io.BytesIO(data))
        yield Source(name, file.path, whole, head, formats.read, data, mapper=mapper)


def _format_of(entry: Entry) -> Format | None:
    if entry.type == "file":
        # Whatever goes wrong will do so again when the file is read, and is reported then.
        with suppress(Exception), open_source(entry, RUN_BYTES) as source:
            return formats.identify(source)[1]
    return None


def _opened_in_turn(files: Iterable[Entry], mapper: Mapper) -> Iterator[Source]:
    for file in files:
        with open_source(file, mapper=mapper) as source:
            yield formats.unpacked(source)
