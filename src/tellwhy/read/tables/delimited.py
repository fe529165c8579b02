"""Delimited text: finding the separator and splitting the lines into cells."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

import polars as pl

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_SAMPLE_LETTERS = 1 << 20
_SAMPLE_ROWS = 200
_LONGEST_CELL = 1 << 30
_WHOLE_LINES = re.compile(r"\A(?s:.*\n)?")


def split_cells(text: TextIO, letters: int) -> Iterator[pl.DataFrame]:
    """Split text of any separator into columns of strings, about so many letters at a time."""
    csv.field_size_limit(_LONGEST_CELL)
    held = text.read(_SAMPLE_LETTERS)
    separator, width = _layout(held)
    # Most TSV writers never quote, so a text may open a quote that it does not close.
    is_plain = separator == "\t" and _one_row_a_line(held, width)
    rows = 0
    for run in _runs(held, text, letters, _WHOLE_LINES if is_plain else _whole_records(separator)):
        cells = _split_plain(run, width) if is_plain else _split_quoted(run, separator, width, rows)
        rows += len(cells)
        yield cells


def _runs(held: str, text: TextIO, letters: int, whole: re.Pattern[str]) -> Iterator[str]:
    """The text, cut only where a record ends."""
    # Reading as much again keeps the time linear where a quote is never closed.
    while more := text.read(max(letters, len(held))):
        records = whole.match(held)
        assert records, "the pattern matches the empty string"
        if records.end():
            yield records[0]
        held = held[records.end() :] + more
    yield held


def _whole_records(separator: str) -> re.Pattern[str]:
    """A quote opens a cell only at its start, and may then hold line breaks."""
    cell = rf'(?: *+"(?:[^"]++|"")*+"|(?! *+"))[^{separator}\n]*+'
    return re.compile(rf'\A(?:[^"\n]*+\n|{cell}(?:[{separator}]{cell})*+\n)*+')


def _split_plain(text: str, width: int) -> pl.DataFrame:
    unquoted = pl.all().str.extract(r'^"(.*)"$').str.replace_all('""', '"', literal=True)
    return _split(text, "\t", width, quote=None).select(unquoted.fill_null(pl.all()))


def _split_quoted(text: str, separator: str, width: int, rows_before: int) -> pl.DataFrame:
    """Split text into `width` columns of strings, mending quotes that break RFC 4180."""
    try:
        return _split(text, separator, width)
    except pl.exceptions.PolarsError:
        return _split(_mended(text, separator, width, rows_before), separator, width)


def _split(text: str, separator: str, width: int, quote: str | None = '"') -> pl.DataFrame:
    schema = {f"column_{number}": pl.String for number in range(1, width + 1)}
    return pl.read_csv(
        text.encode(),
        has_header=False,
        raise_if_empty=False,
        separator=separator,
        quote_char=quote,
        schema=schema,
        missing_columns="insert",
    )


def _records(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _layout(sample: str) -> tuple[str, int]:
    """The separator that splits the most rows alike, and the number of cells that it gives."""
    layouts = []
    for separator in _SEPARATORS:
        records = itertools.islice(_records(sample, separator), _SAMPLE_ROWS)
        widths = [len(record) for record in records if any(record)]
        if not widths:
            continue
        rows, width = max((rows, width) for width, rows in Counter(widths).items())
        below_title = len(widths) - widths.index(width)
        if width > 1 and rows >= 0.6 * below_title:
            layouts.append((rows / len(widths), width, separator))
    if not layouts:
        return _NO_SEPARATOR, 1
    _, width, separator = max(layouts, key=lambda layout: layout[:2])
    return separator, width


def _one_row_a_line(sample: str, width: int) -> bool:
    whole_lines = sample.split("\n")[:-1]
    return all(
        line.count("\t") == width - 1 for line in whole_lines if line.strip()[:3] not in ("", "```")
    )


def _mended(text: str, separator: str, width: int, rows_before: int) -> str:
    mended = io.StringIO()
    writer = csv.writer(mended, delimiter=separator, lineterminator="\n")
    for number, record in enumerate(_records(text, separator), start=rows_before + 1):
        if any(cell.strip() for cell in record[width:]):
            raise ValueError(
                f"row {number} of the file has {len(record)} values where the others have {width}."
                f" Put quotes around any value that holds {separator!r}."
            )
        writer.writerow(record[:width])
    return mended.getvalue()
