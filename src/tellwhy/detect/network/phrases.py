"""Numbers, times and lists, as a reader would say them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from tellwhy.core.result import readable
from tellwhy.core.times import HOUR, MINUTE

MOST_NAMED = 3
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799


def instant(seconds: float) -> str:
    """ISO 8601, to the second."""
    moment = _EPOCH + timedelta(seconds=min(max(seconds // 1, _FIRST_SECOND), _LAST_SECOND))
    return moment.isoformat().replace("+00:00", "Z")


def period(start: float, end: float) -> str:
    """`on 2024-05-01 from 09:00:00 to 09:00:30 UTC`."""
    (day, time), (last_day, last_time) = (
        readable(instant(t))[:-1].rsplit(" ", 1) for t in (start, end)
    )
    if day != last_day:
        return f"from {day} {time} to {last_day} {last_time} UTC"
    if time != last_time:
        return f"on {day} from {time} to {last_time} UTC"
    return f"on {day} at {time} UTC"


def length(seconds: float) -> str:
    """`2.2 seconds`, `15 minutes`, `3.5 hours`."""
    for unit, size in (("hours", HOUR), ("minutes", MINUTE)):
        if seconds >= 2 * size:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds)} seconds"


def size(count: float) -> str:
    """`540 bytes`, `1.2 MB`."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{_rounded(count / scale)} {unit}"
    return f"{count:.0f} bytes"


def times(count: int) -> str:
    """`once`, `1,200 times`."""
    return "once" if count == 1 else f"{count:,} times"


def listed(items: Sequence[str], total: int | None = None) -> str:
    """`a, b and c`, or `a, b, c and 12 more`."""
    shown = list(items[:MOST_NAMED])
    if rest := (len(items) if total is None else total) - len(shown):
        shown.append(f"{rest:,} more")
    return joined(shown)


def joined(items: Sequence[str]) -> str:
    """`a, b, c and d`."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
