"""Finds how a column of a table or a log spells its dates and times."""

import polars as pl

from tellwhy.core.times import DAY

_SAMPLE = 200
_PLAIN_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%a, %d %b %Y"),
)
_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_CLOCKS = ("T%H:%M:%S%.f", " %H:%M:%S%.f", " %I:%M:%S%.f %p", "T%H:%M", " %H:%M", " %I:%M %p")
_ZONES = ("", "%#z", " %#z", " UTC")
_TIMES_OF_DAY = (*(clock + zone for clock in _CLOCKS for zone in _ZONES), "")


def spellings_of(times: pl.Series) -> dict[str, pl.Series]:
    """The formats that read the most of a sample of the texts, each with the seconds it gives.

    There are several where the day and the month could change places. The day is then first.
    """
    distinct = times.drop_nulls().unique().sort()
    sample = distinct.gather_every(len(distinct) // _SAMPLE + 1)
    readings: dict[str, pl.Series] = {}
    for date in (*_PLAIN_DATES, *_DAY_FIRST, *_MONTH_FIRST):
        if not sample.str.to_date(date, exact=False, strict=False).count():
            continue
        for spelling in (date + time for time in _TIMES_OF_DAY):
            readings[spelling] = seconds = as_seconds(sample, spelling)
            if date in _PLAIN_DATES and not seconds.has_nulls():
                return {spelling: seconds}
    most = max((seconds.count() for seconds in readings.values()), default=0)
    return {name: seconds for name, seconds in readings.items() if 0 < seconds.count() == most}


def as_seconds(times: pl.Series, spelling: str) -> pl.Series:
    """Since 1970, in UTC unless a zone is named. Null where a text is not spelt so."""
    seconds = times.str.to_datetime(spelling, time_unit="us", strict=False).dt.epoch("us") / 1e6
    # A day can pass for a year of two digits.
    return seconds.set(seconds < -DAY, None)
