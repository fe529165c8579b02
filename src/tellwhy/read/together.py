"""Reading several files into one item, such as a sensor's logs."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from tellwhy.core.errors import Unreadable
from tellwhy.read.source import Source


class Records(Protocol):
    """What the files are read into. It counts what was read, and what was lost by its cause."""

    read: Counter[str]
    lost: Counter[str]


Into = TypeVar("Into", bound=Records)


def read_together(
    sources: Iterable[Source], read: Callable[[Source, Into], None], records: Into
) -> tuple[str, list[str]]:
    """Read each file as far as it goes. Answers the last one's name, and what was left unread."""
    name, failures = "", []
    for source in sources:
        name = source.name
        records.read["files"] += 1
        try:
            read(source, records)
        except Unreadable as cause:
            failures.append((name, str(cause)))
    return name, left_unread(records, failures)


def left_unread(records: Records, failures: Iterable[tuple[str, str]]) -> list[str]:
    """In words: the cause of each named file's failure, and then the records that were lost."""
    several = records.read["files"] > 1
    unread = [f"{file}: {cause}" if several else cause for file, cause in failures]
    return unread + [f"{count:,} {what}" for what, count in records.lost.items()]
