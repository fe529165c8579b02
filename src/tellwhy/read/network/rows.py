"""A text log's lines or JSON records, as tables of the few fields that are wanted."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import polars as pl

from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read import log_text
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source

BATCH_LETTERS = 8 * MEGABYTE


def whole_rows(lines: str, separator: str, width: int, source: Source) -> str:
    """The lines, less a last one that stops short of its cells."""
    last = lines[lines.rfind("\n") + 1 :]
    if not last.strip() or last.startswith("#") or last.count(separator) >= width - 1:
        return lines
    source.damage.append(log_text.CUT_OFF)
    return lines.removesuffix(last)


def delimited_rows(
    separator: str, width: int, positions: dict[str, int], lines: str, **options: Any
) -> pl.DataFrame:
    """The cells at some positions of each line, as text."""
    wanted = sorted(set(positions.values()))
    # An empty first row sets the width, whatever the first line holds.
    cells = pl.read_csv(
        (separator * width + "\n" + lines).encode(),
        has_header=False,
        separator=separator,
        columns=wanted,
        infer_schema=False,
        truncate_ragged_lines=True,
        **options,
    )[1:]
    return pl.DataFrame({name: cells[:, wanted.index(at)] for name, at in positions.items()})


def json_batches(source: Source) -> Iterator[str]:
    """Runs of lines that each hold a record, however the file lays its records out."""
    if log_text.is_json_lines(source):
        return log_text.batches_of_lines(source, BATCH_LETTERS)
    return map(bytes.decode, _as_json_lines(log_text.records_of_document(source)))


def json_rows(lines: str, schema: dict[str, Any], traffic: Traffic) -> Iterator[pl.DataFrame]:
    """Some fields of each record. Lines that are not JSON objects are counted as lost."""
    parse, rows = partial(pl.read_ndjson, schema=schema, ignore_errors=True), None
    # Polars drops a last record that is cut off, and refuses all the lines for one bad one.
    if lines.startswith("{") and lines[-80:].rstrip().endswith("}"):
        with suppress(pl.exceptions.PolarsError):
            rows = parse(lines.encode())
    if rows is None:
        yield from map(parse, _as_json_lines(log_text.records_in(lines, traffic.lost)))
    else:
        yield rows


def _as_json_lines(records: Iterator[log_text.Record]) -> Iterator[bytes]:
    """The records in batches, of which the last holds those before any damage."""
    batch, damage = bytearray(), None
    try:
        for record in records:
            batch += msgspec.json.encode(record) + b"\n"
            if len(batch) > BATCH_LETTERS:
                yield bytes(batch)
                batch.clear()
    except Unreadable as cause:
        damage = cause
    if batch:
        yield bytes(batch)
    if damage:
        raise damage
