"""A scan here or by workers, with the same results in the same order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from tellwhy.api import Scanner
from tellwhy.core.artifact import Artifact
from tellwhy.core.mapping import Mapper
from tellwhy.core.result import Result
from tellwhy.report.tally import Scanned
from tellwhy.scanner.tree import batches

if TYPE_CHECKING:
    from tellwhy.cluster.parcels import Parcel
    from tellwhy.cluster.workers import Workers

Encode = Callable[[list[Result]], Any]


def scan_here(scanner: Scanner, encode: Encode, artifacts: Iterable[Artifact]) -> Iterator[Scanned]:
    """Each batch, with what `encode` makes of its results."""
    for batch in batches(artifacts):
        size = sum([artifact.size or len(artifact.name) for artifact in batch])
        yield Scanned.of(scanner.judge(batch), size, encode)


def scan_shared(
    scanner: Scanner, encode: Encode, workers: "Workers", parcels: Iterable["Parcel"]
) -> Iterator[list[Scanned]]:
    """The batches of each parcel. Workers get this scanner's settings, rules, models and lists."""
    scanner.knowledge = replace(scanner.portable_knowledge(), mapper=workers.map)
    scan = partial(_scan_parcel, scanner, encode)
    for stays, run in groupby(parcels, attrgetter("stays")):
        mapper: Mapper = map if stays else workers.map
        yield from mapper(scan, run)


def _scan_parcel(scanner: Scanner, encode: Encode, parcel: "Parcel") -> list[Scanned]:
    return list(scan_here(scanner, encode, parcel.read()))
