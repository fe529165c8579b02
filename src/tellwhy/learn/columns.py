"""Finding a table's columns by name, and handing them to a model's encoders."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.core.scores import Floats
from tellwhy.core.signal import Column
from tellwhy.learn.encoders import OneHot, canonical
from tellwhy.learn.hashed import TextEncoder
from tellwhy.learn.model import Encoder, Model

_log = logging.getLogger(__name__)
_ROWS_AT_ONCE = 20_000
_CELLS_IN_A_CHECKSUM = 1000
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])[ _.-](?=\w)")


def as_table(frame: Any) -> pl.DataFrame:
    """A Polars frame from one of Polars or pandas, or from a mapping of columns."""
    if isinstance(frame, pl.DataFrame):
        return frame
    # Column by column, since Polars needs PyArrow to convert a whole pandas frame.
    return pl.DataFrame(as_series(str(name), values) for name, values in frame.items())


def as_series(name: str, values: Any) -> pl.Series:
    """A column of Python values. A lone surrogate, which UTF-8 lacks, becomes a question mark."""
    if hasattr(values, "isna"):
        values = values.astype(object).mask(values.isna(), None).tolist()
    try:
        return pl.Series(name, values, strict=False)
    except UnicodeEncodeError:
        cells = [v.encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
        return pl.Series(name, cells, strict=False)


def find_column(table: pl.DataFrame, name: str) -> str | None:
    """The column of that name, in any letter case and with or without marks between its words."""
    if name in table.columns:
        return name
    for spelling in (canonical, _run_together):
        wanted = spelling(name)
        if found := [column for column in table.columns if spelling(column) == wanted]:
            return found[0]
    return None


def _run_together(name: str) -> str:
    return _BETWEEN_WORDS.sub("", canonical(name))


def require_column(table: pl.DataFrame, name: str, where: str = "The table") -> pl.Series:
    """That column, or an error that lists the ones there are."""
    found = find_column(table, name)
    if found is None:
        listed = ", ".join(table.columns)
        raise TellwhyError(f"{where} has no column {name!r}. Its columns are: {listed}.")
    return table[found]


def as_numbers(column: pl.Series) -> pl.Series:
    """The column as floats; a word among them becomes a missing value."""
    if not column.dtype.is_numeric():
        words = column.cast(pl.String).str.strip_chars().str.to_lowercase()
        column = words.replace({"true": "1", "false": "0"})
    return column.cast(pl.Float64, strict=False)


def model_inputs(model: Model, table: pl.DataFrame, where: str = "The table") -> pl.DataFrame:
    """The columns that a model reads, under its names and of the types that it expects."""
    found = {name: find_column(table, name) for name in model.columns}
    if lacking := [name for name, column in found.items() if column is None]:
        named = f"column{'s' * (len(lacking) > 1)} {', '.join(map(repr, lacking))}"
        raise TellwhyError(f"{where} lacks the {named}, which the model needs.")
    return pl.DataFrame(
        _typed(table[str(found[encoder.column])].alias(encoder.column), encoder)
        for encoder in model.encoders
    )


def checksum(cells: pl.Series) -> int:
    """Of evenly spaced cells, to tell this column in this order from others."""
    spaced = cells.gather_every(len(cells) // _CELLS_IN_A_CHECKSUM + 1)
    return crc32(repr(spaced.to_list()).encode(), len(cells))


def values_of(column: pl.Series) -> Column:
    """A column in the form that encoders take."""
    return column.fill_null("").to_list() if column.dtype == pl.String else column.to_numpy()


def encoded(model: Model, inputs: pl.DataFrame) -> Floats:
    """The features of rows from `model_inputs`."""
    return model.encode({column.name: values_of(column) for column in inputs})


def encoded_batches(model: Model, inputs: pl.DataFrame) -> Iterator[Floats]:
    """The same, a bounded number of rows at a time."""
    return (encoded(model, rows) for rows in inputs.iter_slices(_ROWS_AT_ONCE))


def feature_groups(encoders: Sequence[Encoder]) -> np.typing.NDArray[np.intp]:
    """For each feature, the position of the encoder that writes it."""
    return np.repeat(np.arange(len(encoders)), [len(encoder.features) for encoder in encoders])


def _typed(column: pl.Series, encoder: Encoder) -> pl.Series:
    if column.dtype.is_nested():
        raise TellwhyError(f"The column {column.name!r} holds lists where the model needs values.")
    if isinstance(encoder, OneHot | TextEncoder):
        return column.cast(pl.String)
    numbers = as_numbers(column)
    words = column.filter(numbers.is_null()).drop_nulls()
    if len(words) > numbers.count():
        raise TellwhyError(
            f"The column {column.name!r} holds text such as {words[0]!r} where the model needs"
            " numbers."
        )
    if len(words):
        _log.warning(words_among_numbers(words))
    return numbers


def words_among_numbers(words: pl.Series) -> str:
    """The warning for the cells of a numeric column that are no numbers."""
    return (
        f"The column {words.name!r} holds numbers, except in {len(words):,} of its rows"
        f" ({words[0]!r}, for one). Those are read as missing."
    )
