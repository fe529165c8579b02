"""A scan's output, kept in numbered parts until it is whole, so that a stopped run can go on."""

import hashlib
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec

from tellwhy.cluster.packing import digest_of, edition
from tellwhy.cluster.parcels import Parcel
from tellwhy.core.errors import TellwhyError
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.storage import Storage
from tellwhy.report.tally import Scanned, Tally
from tellwhy.site.home import Home

PART_SECONDS = 5
"""The most work that a killed run has to do again, beyond the parcels that were under way."""

Scan = Callable[[Iterable[Parcel]], Iterable[list[Scanned]]]
_Done = tuple[bytes, list[Scanned]]
"""A digest of the inputs up to the end of a parcel, and that parcel's batches."""

_PART_BYTES = 16 * MEGABYTE
_PART_NAME = re.compile(r"\d{8}\.part")


class _Place(msgspec.Struct, frozen=True):
    """How far a run has come."""

    settings: str
    parts: int = 0
    parcels: int = 0
    inputs: bytes = b""
    """A digest of the identities of those parcels."""
    outcomes: dict[str, int] = {}
    categories: dict[str, int] = {}


class _Part(msgspec.Struct):
    start: _Place
    end: _Place
    chunks: list[bytes]


def describe_settings(options: object, models: Iterable[Path]) -> str:
    """All that decides a scan's output, but for its inputs."""
    site = digest_of([*Home().files_that_decide(), *models])
    return f"{edition()} {site} {options!a}"


class Parts:
    """The folder `OUT.parts`. Each part appears whole or not at all."""

    def __init__(self, storage: Storage, out: str, settings: str) -> None:
        self._storage, self.folder = storage, f"{out}.parts"
        folder = storage.find(self.folder)
        listing = storage.listing(folder) if folder else ()
        names = [entry.name for entry in listing if _PART_NAME.fullmatch(entry.name)]
        if names and max(names) != _name(len(names) - 1):
            raise self._refusal("a part is missing")
        last = self._read(len(names) - 1).end if names else None
        # The first part holds nothing, and is written again.
        self._place = last if last and last.parcels else _Place(settings)
        if self._place.settings != settings:
            raise self._refusal("the options, settings, rules, lists or models have changed")
        storage.discard_drafts(self._path(len(names)))

    @property
    def tally(self) -> Tally:
        """Of the results that are kept."""
        tally = Tally()
        tally.outcomes.update(self._place.outcomes)
        tally.categories.update(self._place.categories)
        return tally

    def go_past(self, parcels: Iterator[Parcel]) -> None:
        """Take the parcels that are done, which must be the same as they were."""
        digest = b""
        for parcel in islice(parcels, self._place.parcels):
            digest = _extended(digest, parcel)
        if digest != self._place.inputs:
            raise self._refusal("the inputs are not those that were scanned")

    def keep(self, scan: Scan, parcels: Iterable[Parcel]) -> None:
        """Store the output for the next parcels. If it stops coming, what came is still stored."""
        waiting: list[_Done] = []
        due, size = time.monotonic() + PART_SECONDS, 0
        # An output that cannot be written is better found now than after the scan.
        if not self._place.parts:
            self._write([])
        try:
            for digest, batches in _with_digests(scan, parcels, self._place.inputs):
                waiting.append((digest, batches))
                size += sum(len(batch.output) for batch in batches)
                if size >= _PART_BYTES or time.monotonic() >= due:
                    self._write(waiting)
                    waiting, due, size = [], time.monotonic() + PART_SECONDS, 0
        finally:
            # An interrupt may fall between a write and the emptying of the list.
            if waiting and waiting[-1][0] != self._place.inputs:
                self._write(waiting)

    def chunks(self) -> Iterator[bytes]:
        """The output of every batch, in order."""
        place = _Place(self._place.settings)
        for number in range(self._place.parts):
            part = self._read(number)
            if part.start != place:
                raise self._refusal("two runs have written to it at once")
            place = part.end
            yield from part.chunks

    def remove(self) -> None:
        """The last goes first, so that what is left can always be resumed."""
        for number in reversed(range(self._place.parts)):
            self._storage.remove(self._path(number))

    def _write(self, done: list[_Done]) -> None:
        start, tally = self._place, self.tally
        scanned = [batch for _, batches in done for batch in batches]
        for batch in scanned:
            tally.merge(batch.tally)
        inputs = done[-1][0] if done else start.inputs
        counts = dict(tally.outcomes), dict(tally.categories)
        end = _Place(start.settings, start.parts + 1, start.parcels + len(done), inputs, *counts)
        part = _Part(start, end, [batch.output for batch in scanned])
        with self._storage.writing(self._path(start.parts)) as stream:
            stream.write(msgspec.msgpack.encode(part))
        self._place = end

    def _read(self, number: int) -> _Part:
        path = self._path(number)
        if not (file := self._storage.find(path)):
            raise self._refusal("a part is missing")
        try:
            return msgspec.msgpack.decode(self._storage.read(file, 0, file.size), type=_Part)
        except (OSError, msgspec.DecodeError) as error:
            raise self._refusal(f"{path} is damaged") from error

    def _path(self, number: int) -> str:
        return f"{self.folder}/{_name(number)}"

    def _refusal(self, cause: str) -> TellwhyError:
        return TellwhyError(
            f"Cannot resume from {self.folder}: {cause}. Delete that folder to start again."
        )


def _name(number: int) -> str:
    return f"{number:08}.part"


def _extended(digest: bytes, parcel: Parcel) -> bytes:
    return hashlib.sha256(digest + ascii(parcel.identity).encode()).digest()


def _with_digests(scan: Scan, parcels: Iterable[Parcel], digest: bytes) -> Iterator[_Done]:
    under_way: deque[bytes] = deque()

    def noted(parcel: Parcel) -> Parcel:
        nonlocal digest
        under_way.append(digest := _extended(digest, parcel))
        return parcel

    return ((under_way.popleft(), batches) for batches in scan(map(noted, parcels)))
