"""Columns of a log as numbers, as its tool wrote them or as a spreadsheet saved them."""

import polars as pl

from tellwhy.core.errors import Unreadable


def as_numbers(columns: list[pl.Series]) -> list[pl.Series]:
    """Null where a cell is no number. Together, the columns show which mark is the decimal one."""
    plain = [column.cast(pl.Float64, strict=False) for column in columns]
    if all(new.null_count() == old.null_count() for new, old in zip(plain, columns, strict=True)):
        return plain
    from tellwhy.read.tables.numbers import typed_columns

    try:
        typed = typed_columns([column.cast(pl.String) for column in columns])
    except ValueError as ambiguity:
        raise Unreadable(str(ambiguity).rstrip(".")) from ambiguity
    return [column.cast(pl.Float64, strict=False) for column in typed]
