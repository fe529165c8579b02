"""The files that hold a table of flows or lookups: delimited text, and Parquet."""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from tellwhy.core.errors import Unreadable
from tellwhy.read.log_text import batches_of_lines, opening
from tellwhy.read.network import layouts
from tellwhy.read.network.flow_tables import add_table, renamed
from tellwhy.read.network.layouts import Header, Layout
from tellwhy.read.network.rows import BATCH_LETTERS, delimited_rows, whole_rows
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source

_PARQUET_ROWS = 250_000
_SUMMARY = re.compile(r"\nSummary.*\n.*\n.*")


def read_delimited(source: Source, traffic: Traffic) -> None:
    """Add a table whose header `find_header` knows."""
    header = layouts.find_header(opening(source.head))
    assert header is not None, "the format was recognised by its header"
    _check_columns(header.layout, header.names)
    add_table(_delimited_batches(source, header), header.layout, traffic)


def _delimited_batches(source: Source, header: Header) -> Iterator[pl.DataFrame]:
    positions = header.layout.positions(header.names)
    title = header.names[positions["src"]].strip(' "')
    split = partial(delimited_rows, header.separator, len(header.names), positions)
    for number, lines in enumerate(batches_of_lines(source, BATCH_LETTERS)):
        if not number:
            lines = "".join(lines.lstrip(" \t\n\0").split("\n", header.line + 1)[header.line + 1 :])
        if header.layout is layouts.NFDUMP:
            lines = _SUMMARY.sub("\n", "\n" + lines)
        lines = whole_rows(lines, header.separator, len(header.names), source)
        try:
            rows = split(lines)
        except pl.exceptions.PolarsError:
            # Argus writes the start of each payload as it is, with any quote that it holds.
            rows = split(lines.replace('"', ""))
        rows = rows.select(pl.all().str.strip_chars().replace("", None))
        yield rows.filter(
            pl.any_horizontal(pl.all().is_not_null()), pl.col("src").ne_missing(title)
        )


def read_parquet(source: Source, traffic: Traffic) -> None:
    """Add a Parquet file, if its columns are those of a layout."""
    # Parquet keeps its index at the end, so a pipe or gzip has to be held whole.
    stream = source.seekable()
    try:
        table = pl.scan_parquet(stream)
        names = table.collect_schema().names()
        layout = layouts.nearest_layout(names)
        if layout is None:
            raise Unreadable(
                f"a Parquet table with the columns {', '.join(names[:8])}, not of flows"
            )
        _check_columns(layout, names)
        table = table.select(renamed(names, layout))
        rows = table.select(pl.len()).collect().item()
        batches = (table.slice(at, _PARQUET_ROWS).collect() for at in range(0, rows, _PARQUET_ROWS))
        add_table(batches, layout, traffic)
    except pl.exceptions.ComputeError as error:
        raise Unreadable("the Parquet file is cut off or damaged") from error


def _check_columns(layout: Layout, names: list[str]) -> None:
    if lacking := layout.lacks(names):
        raise Unreadable(
            f"an unknown layout: it is nearest to {layout.name}, but lacks {', '.join(lacking)}"
        )
