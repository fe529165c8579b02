"""JSON Lines, or one JSON array of records. A nested field becomes the column `outer.inner`."""

import io
import json
import re
from collections.abc import Iterator
from typing import TextIO

import polars as pl

_STRING_OR_NOT_FINITE = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|(NaN|-?Infinity)')
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)


def read_json_lines(text: TextIO, letters: int) -> Iterator[pl.DataFrame]:
    """Read a record from each line, about so many letters at a time, or all at once for -1."""
    lines_before, columns = 0, pl.DataFrame()
    while lines := _strict(text.read(letters) + text.readline()):
        if lines.strip():
            # A field that a run of records happens to lack is still a column.
            table = pl.concat([columns, _records(lines, lines_before)], how="diagonal_relaxed")
            columns = table.clear()
            yield table
        lines_before += lines.count("\n")


def read_json_array(text: str) -> pl.DataFrame:
    """Read a list of records."""
    return _flattened(pl.read_json(io.StringIO(_strict(text)), infer_schema_length=None))


def _records(lines: str, lines_before: int) -> pl.DataFrame:
    try:
        return _flattened(pl.read_ndjson(lines.encode(), infer_schema_length=None))
    except pl.exceptions.PolarsError:
        for number, line in enumerate(lines.split("\n"), start=lines_before + 1):
            _check_line(number, line)
        raise


def _strict(text: str) -> str:
    """Drop a Markdown fence, and quote the NaN and Infinity that Python writes and JSON forbids."""
    if "```" in text:
        text = _FENCE.sub("", text)
    if "NaN" not in text and "Infinity" not in text:
        return text
    return _STRING_OR_NOT_FINITE.sub(lambda found: found[1] or f'"{found[2]}"', text)


def _check_line(number: int, line: str) -> None:
    try:
        json.loads(line.strip() or "{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number} is not a JSON record: {error.msg}.") from error


def _flattened(table: pl.DataFrame) -> pl.DataFrame:
    while nested := table.select(pl.selectors.struct()).columns:
        table = table.unnest(nested, separator=".")
    return table
