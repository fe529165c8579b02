"""A scan's inputs, cut into the pieces that workers are given.

Where the cuts fall depends on the inputs alone, so that any number of workers can resume a run.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, islice
from typing import NamedTuple, cast
from zlib import crc32

from tellwhy.cluster import ranges
from tellwhy.cluster.workers import Workers
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import FILE_BYTES
from tellwhy.core.mapping import Mapper
from tellwhy.read import formats, items, lines
from tellwhy.read.disk import DISK
from tellwhy.read.inputs import Found, in_memory
from tellwhy.read.items import Item
from tellwhy.read.mail import MAILBOX, mbox
from tellwhy.read.source import Source
from tellwhy.read.storage import Entry, Storage, fetched, without_data
from tellwhy.scanner.tree import batches


class Parcel(NamedTuple):
    """Reading that is still to be done."""

    read: Callable[[], Iterable[Artifact]]
    identity: object
    """Its `repr` is the same in two runs only if they read the same."""
    stays: bool = False
    """Whether only the caller can do it."""


def cut(inputs: Sequence[Found], kind: str | None, workers: Workers) -> Iterator[Parcel]:
    """Parcels that hold what `read_found` gives for the inputs, in its order."""
    for storage, group in groupby(inputs, _storage_of):
        if storage is None:
            yield from _read_here(cast("Iterator[Artifact]", group), ())
        else:
            entries = cast("list[Entry]", list(group))
            carried = storage is DISK and not workers.see(entries)
            only = entries[0].path if len(inputs) == 1 else None
            yield from _Cutter(kind, workers, carried, only).parcels(entries)


def _storage_of(found: Found) -> Storage | None:
    return found.storage if isinstance(found, Entry) else None


@dataclass(frozen=True)
class _Cutter:
    """Cuts the inputs of one storage. Workers that can reach it also survey it."""

    kind: str | None
    workers: Workers
    carried: bool
    """Whether the bytes go with each parcel, since the workers have no other way to them."""
    only: str | None
    """The path of the one input, if there is no other."""

    @property
    def mapper(self) -> Mapper:
        return map if self.carried else self.workers.map

    def parcels(self, entries: Sequence[Entry]) -> Iterator[Parcel]:
        # Content is cheaper to read again from a disk than to send there and back.
        drop = entries[0].storage is DISK and self.workers.are_many and not self.carried
        surveyed = self.mapper(partial(_recognised, self.kind, drop), items.walk_in_runs(entries))
        found = items.grouped(chain.from_iterable(surveyed))
        for is_divided, group in groupby(found, self._is_divided):
            if is_divided:
                yield from chain.from_iterable(map(self._divided, group))
            else:
                yield from map(self._whole, items.runs(group, lambda item: item.size))

    def _is_divided(self, item: Item) -> bool:
        """Whether it is more than one worker should be left with."""
        if item.found.type == "pipe" or item.found.path == self.only:
            return True
        if self.kind:
            return item.size > items.RUN_BYTES
        return item.format == MAILBOX and item.size > ranges.section_bytes()

    def _whole(self, run: list[Item]) -> Parcel:
        if self.carried and sum(item.size for item in run) <= FILE_BYTES:
            run = _fetched(run)
        files = [file for item in run for file in item.files]
        stays = self.carried and any(file.is_unfetched for file in files)
        return Parcel(partial(_read_run, self.kind, run), _stamps(files), stays)

    def _divided(self, item: Item) -> Iterator[Parcel]:
        file = item.found
        if file.type != "pipe" and not self.kind and item.format != MAILBOX:
            # It is streamed from here. Workers parse a sensor's logs, and search traffic by host.
            artifacts = items.read_item(None, item, self.workers.map)
            yield from _read_here(artifacts, _stamps(item.files))
            return
        try:
            with items.open_source(file, read_at_once=0, mapper=self.workers.map) as source:
                if file.type == "file" and ranges.can_cut(source.head, self.kind):
                    yield from self._by_range(file, source.name)
                else:
                    yield from _by_stream(source, self.kind)
        except (OSError, Unreadable) as error:
            yield from _read_here([items.unreadable(file, error)], ())

    def _by_range(self, file: Entry, name: str) -> Iterator[Parcel]:
        for part in ranges.numbered(without_data(file), name, self.kind, self.mapper, self.carried):
            span = part.span
            stays = self.carried and span.data is None
            yield Parcel(part.read, (_stamps([file]), span.end), stays)


def _recognised(kind: str | None, drop: bool, entries: list[Entry]) -> list[Item]:
    found = items.recognised(kind, entries)
    return [Item(without_data(item.found), item.format) for item in found] if drop else found


def _read_run(kind: str | None, run: list[Item]) -> Iterator[Artifact]:
    return chain.from_iterable(items.read_item(kind, item) for item in run)


def _fetched(run: list[Item]) -> list[Item]:
    files = iter(fetched([file for item in run for file in item.files]))
    return [
        item._replace(members=list(islice(files, len(item.members))))
        if item.members
        else item._replace(found=next(files))
        for item in run
    ]


def _by_stream(source: Source, kind: str | None) -> Iterator[Parcel]:
    """What can be read only from its start: a pipe, gzip or UTF-16."""
    if kind:
        for run in items.runs(lines.split_lines(source, kind), _weight_of_lines):
            yield _holding(partial(_read_lines, run), source, [each.data for each in run])
        return
    source, format = formats.identify(source)
    if format == MAILBOX:
        for stored in items.runs(mbox.split_mailbox(source), lambda message: len(message.raw)):
            raws = [message.raw for message in stored]
            yield _holding(partial(_read_messages, source.name, stored), source, raws)
    # Of a mailbox nothing is left, but this reports a damaged end. Nothing shows that any other
    # content of a pipe is what it was before.
    yield from _read_here(formats.read(source, format), format == MAILBOX or os.urandom(8))


def _weight_of_lines(run: lines.Lines) -> int:
    return len(run.data) * ranges.LIST_WEIGHT


def _read_lines(runs: list[lines.Lines]) -> Iterator[Artifact]:
    return chain.from_iterable(run.artifacts() for run in runs)


def _read_messages(name: str, stored: list[mbox.StoredMessage]) -> Iterator[Artifact]:
    return (message.artifact(in_memory(name, message.location, b"")) for message in stored)


def _holding(read: Callable[[], Iterable[Artifact]], source: Source, data: list[bytes]) -> Parcel:
    return Parcel(read, (source.location, list(map(crc32, data))))


def _read_here(artifacts: Iterable[Artifact], origin: object) -> Iterator[Parcel]:
    for batch in batches(artifacts):
        yield Parcel(batch.copy, (origin, [each.source for each in batch]), stays=True)


def _stamps(files: Iterable[Entry]) -> list[object]:
    return [(file.path, file.size, file.version, file.problem) for file in files]
