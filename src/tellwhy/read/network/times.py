"""The times of a log, however its tool or a spreadsheet spelled them, as seconds since 1970."""

import polars as pl

from tellwhy.core.errors import Unreadable
from tellwhy.read.network.numerals import as_numbers

_SAMPLE = 200
_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_CLOCKS = ("T%H:%M:%S%.f", " %H:%M:%S%.f", " %I:%M:%S%.f %p", "T%H:%M", " %H:%M", " %I:%M %p")
_ZONES = ("", "%#z", " %#z", " UTC")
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
            self._spelling = self._choose(times.drop_nulls().unique())
        seconds = _parsed(times, self._spelling)
        if self._spelling.endswith("%S%.f") and seconds.has_nulls():
            seconds = seconds.fill_null(_parsed(times, self._spelling.removesuffix(":%S%.f")))
        if "%S" in self._spelling:
            return seconds
        # A whole minute's flows at one instant would look like a flood, and like a beacon.
        minute = pl.first()
        spread = minute + 60 * pl.int_range(pl.len()).over(minute) / pl.len().over(minute)
        return seconds.to_frame().select(spread).to_series()

    def _choose(self, times: pl.Series) -> str:
        sample = times.sort().gather_every(len(times) // _SAMPLE + 1)
        dates = (*_PLAIN_DATES, *_DAY_FIRST, *_MONTH_FIRST)
        fitting: dict[str, pl.Series] = {}
        for date in dates:
            if not sample.str.to_date(date, exact=False, strict=False).count():
                continue
            for spelling in (date + clock + zone for clock in _CLOCKS for zone in _ZONES):
                seconds = _parsed(sample, spelling)
                if seconds.count() == len(sample) and date in _PLAIN_DATES:
                    return spelling
                fitting[spelling] = seconds
        most = max((seconds.count() for seconds in fitting.values()), default=0)
        if not most:
            raise Unreadable(f"the time “{sample[0][:40]}” is not a date with a time of day")
        best, *others = [name for name, seconds in fitting.items() if seconds.count() == most]
        if not self._day_first and any(not fitting[best].equals(fitting[o]) for o in others):
            raise Unreadable(
                f"the time “{sample[0][:40]}” could put the day or the month first;"
                " write times as 2024-12-31 23:59:59"
            )
        return best


def _parsed(times: pl.Series, spelling: str) -> pl.Series:
    seconds = times.str.to_datetime(spelling, time_unit="us", strict=False).dt.epoch("us") / 1e6
    # A day can pass for a year of two digits.
    return seconds.set(seconds < -86_400, None)


def _from_number(numbers: pl.Series) -> pl.Series:
    """Seconds, a fraction of them or a spreadsheet's days, as the size of the numbers shows."""
    if not numbers.count():
        return numbers
    low, typical, high = (numbers.quantile(share, "lower") or 0.0 for share in (0, 0.5, 1))
    # A sandbox's clock starts at 0 and passes through these numbers too, but does not stay.
    if _SPREADSHEET_2000 <= low <= 2 * _SPREADSHEET_2000 and high - low < _LONGEST_DAYS:
        return ((numbers - _SPREADSHEET_1970) * 86_400).round(3)
    seconds = numbers / next((unit for unit in (1, 1e3, 1e6) if typical / unit < _LATEST), 1e9)
    return seconds.set(~seconds.is_between(0, _LATEST).fill_null(False), None)
