"""The times of a log, however its tool or a spreadsheet spelled them, as seconds since 1970."""

import polars as pl

from tellwhy.core.errors import Unreadable
from tellwhy.core.times import DAY
from tellwhy.read.dates import as_seconds, spellings_of
from tellwhy.read.network.numerals import as_numbers

_LATEST = 2.0**33
_SPREADSHEET_1970, _SPREADSHEET_2000, _LONGEST_DAYS = 25_569, 36_526, 32


class Clock:
    """Reads the times of a file or a batch, in the spelling that its first rows use."""

    def __init__(self, *, day_first: bool = False) -> None:
        self._day_first = day_first
        self._spelling: str | None = None

    def seconds(self, times: pl.Series) -> pl.Series:
        """Null where a time cannot be read. Times with no zone are taken as UTC."""
        if times.dtype.is_temporal():
            return times.dt.epoch("us") / 1e6
        if not self._spelling:
            (numbers,) = as_numbers([times])
            if 2 * numbers.count() >= times.count():
                return _from_number(numbers)
            self._spelling = self._choose(times)
        seconds = as_seconds(times, self._spelling)
        if self._spelling.endswith("%S%.f") and seconds.has_nulls():
            seconds = seconds.fill_null(as_seconds(times, self._spelling.removesuffix(":%S%.f")))
        if "%S" in self._spelling:
            return seconds
        # A whole minute's flows at one instant would look like a flood, and like a beacon.
        minute = pl.first()
        spread = minute + 60 * pl.int_range(pl.len()).over(minute) / pl.len().over(minute)
        return seconds.to_frame().select(spread).to_series()

    def _choose(self, times: pl.Series) -> str:
        fitting = {name: seconds for name, seconds in spellings_of(times).items() if "%M" in name}
        example = str(times.min())[:40]
        if not fitting:
            raise Unreadable(f"the time “{example}” is not a date with a time of day")
        best, *others = fitting
        if not self._day_first and any(not fitting[best].equals(fitting[o]) for o in others):
            raise Unreadable(
                f"the time “{example}” could put the day or the month first;"
                " write times as 2024-12-31 23:59:59"
            )
        return best


def _from_number(numbers: pl.Series) -> pl.Series:
    """Seconds, a fraction of them or a spreadsheet's days, as the size of the numbers shows."""
    if not numbers.count():
        return numbers
    low, typical, high = (numbers.quantile(share, "lower") or 0.0 for share in (0, 0.5, 1))
    # A sandbox's clock starts at 0 and passes through these numbers too, but does not stay.
    if _SPREADSHEET_2000 <= low <= 2 * _SPREADSHEET_2000 and high - low < _LONGEST_DAYS:
        return ((numbers - _SPREADSHEET_1970) * DAY).round(3)
    seconds = numbers / next((unit for unit in (1, 1e3, 1e6) if typical / unit < _LATEST), 1e9)
    return seconds.set(~seconds.is_between(0, _LATEST).fill_null(False), None)
