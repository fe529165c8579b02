"""Reading one sensor's logs. The text is cut into batches here, and parsed by any worker."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from tellwhy.core.errors import Unreadable
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source
from tellwhy.read.together import left_unread

Batch = Callable[[Traffic], None]
"""Adds some records, whose text it holds. It depends on no other batch."""


def read_sensor(
    sources: Iterable[Source], cut: Callable[[Source], Iterator[Batch]], traffic: Traffic
) -> tuple[str, list[str]]:
    """As `read_together`, but an unreadable batch costs only itself."""
    sources = iter(sources)
    first = next(sources)
    names: list[str] = []

    def batches() -> Iterator[tuple[int, Batch]]:
        for number, source in enumerate(chain([first], sources)):
            names.append(source.name)
            traffic.read["files"] += 1
            try:
                yield from ((number, batch) for batch in cut(source))
            except Unreadable as cause:
                yield number, partial(_fail, str(cause))

    first_causes: dict[int, str] = {}
    for number, part, cause in first.mapper(_parsed, batches()):
        traffic.extend(part)
        if cause:
            first_causes.setdefault(number, cause)
    failures = [(names[number], cause) for number, cause in first_causes.items()]
    return names[-1], left_unread(traffic, failures)


def _parsed(numbered: tuple[int, Batch]) -> tuple[int, Traffic, str]:
    """The number of the batch's file, what the batch holds, and any cause of its failure."""
    (number, batch), part = numbered, Traffic()
    try:
        batch(part)
    except Unreadable as cause:
        return number, part, str(cause)
    return number, part, ""


def _fail(cause: str, _: Traffic) -> None:
    """Stands where a file ends early, so that the cause keeps its place among the others."""
    raise Unreadable(cause)
