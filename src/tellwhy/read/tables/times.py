"""A table's column of times, for putting its rows in order."""

import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.read.dates import as_seconds, spellings_of


def in_order_of_time(times: pl.Series) -> pl.Series:
    """Numbers that rise with the times, under the same name. Every row must have one."""
    if times.null_count():
        row = times.is_null().arg_true()[0]
        raise TellwhyError(f"Row {row} has no time in {times.name!r}; every row needs one.")
    if times.dtype.is_numeric() or times.dtype.is_temporal():
        return times.to_physical().cast(pl.Float64)
    written = times.cast(pl.String)
    readings = [as_seconds(written, spelling) for spelling in spellings_of(written)]
    orders = [reading.rank("dense") for reading in readings if not reading.has_nulls()]
    if not orders:
        row = readings[0].is_null().arg_true()[0] if readings else 0
        raise TellwhyError(
            f"Cannot read the times in {times.name!r}, such as {times[row]!r}, in one spelling."
            " Write them like 2025-01-31 14:30."
        )
    if not all(order.equals(orders[0]) for order in orders):
        raise TellwhyError(
            f"The times in {times.name!r}, such as {times[0]!r}, could have the day or the month"
            " first. Write them like 2025-01-31."
        )
    return orders[0]
