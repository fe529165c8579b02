"""Tables as people save them, read into typed Polars frames."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl
from fastexcel import FastExcelError

from tellwhy.core.errors import TellwhyError, no_such_path
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.saved_text import encoding_of
from tellwhy.read.streams import GZIP_MARK
from tellwhy.read.tables import nsl_kdd
from tellwhy.read.tables.arff import read_arff
from tellwhy.read.tables.cells import tables_from_cells
from tellwhy.read.tables.delimited import split_cells
from tellwhy.read.tables.json_rows import read_json_array, read_json_lines

PIPED = "Standard input"

_log = logging.getLogger(__name__)
_HEAD_BYTES = 8 * MEGABYTE
_PIECE_LETTERS, _PIECE_ROWS = MEGABYTE, 20_000
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# JSON under a comment is refused as JSON, where it would pass for text with commas.
_ABOVE_JSON = r"(?:\s|(?:#|//|```).*+)*+"
_JSON_LINES = re.compile(_ABOVE_JSON + r'\{\s*"')
_JSON_ARRAY = re.compile(_ABOVE_JSON + r"\[\s*\{")
_ARFF = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_DAMAGE = (pl.exceptions.PolarsError, FastExcelError, gzip.BadGzipFile, zlib.error, EOFError)


def read_table(source: str | Path | bytes) -> pl.DataFrame:
    """Read CSV, TSV, Parquet, JSON Lines, ARFF, xlsx or NSL-KDD, gzipped or not.

    The format is told by content. Raises `TellwhyError` with the cause if it is not a table.
    """
    (table,) = read_pieces(source, whole=True)
    return table


def read_pieces(source: str | Path | bytes, *, whole: bool = False) -> Iterator[pl.DataFrame]:
    """The same, some thousands of rows at a time, unless it is ARFF, xlsx or a JSON array."""
    name = PIPED if isinstance(source, bytes) else source
    try:
        with opened(source) as file:
            yield from map(nsl_kdd.with_published_names, _parse(file, whole))
    except (ValueError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise TellwhyError(f"{name} cannot be read as a table: {cause}") from error
    except FileNotFoundError as error:
        raise no_such_path(name) from error
    except OSError as error:
        raise TellwhyError(f"Cannot open {name}: {error.strerror}.") from error


@contextmanager
def opened(source: str | Path | bytes) -> Iterator[IO[bytes]]:
    """The content without its gzip, in a file that can seek."""
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as given:
        file = given if given.seekable() else io.BytesIO(given.read())
        is_packed = _head(file, len(GZIP_MARK)) == GZIP_MARK
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file


def _head(file: IO[bytes], size: int) -> bytes:
    head = file.read(size)
    file.seek(0)
    return head


def _parse(file: IO[bytes], whole: bool) -> Iterator[pl.DataFrame]:
    head = _head(file, _HEAD_BYTES)
    if head.startswith(_PARQUET):
        return _parquet_rows(file, whole)
    if head.startswith(_WORKBOOKS):
        return tables_from_cells([_largest_sheet(file.read())])
    encoding = encoding_of(head)
    start, text = head.decode(encoding, "replace"), io.TextIOWrapper(file, encoding, "replace")
    if "\0" in start[:100]:
        raise ValueError("it is not text, Parquet or a workbook.")
    if _JSON_LINES.match(start):
        return read_json_lines(text, -1 if whole else _PIECE_LETTERS)
    if _JSON_ARRAY.match(start):
        return iter([read_json_array(text.read())])
    if _ARFF.match(start):
        return iter([read_arff(text.read())])
    cells = split_cells(text, _PIECE_LETTERS)
    return tables_from_cells([pl.concat(cells)] if whole else cells)


def _parquet_rows(file: IO[bytes], whole: bool) -> Iterator[pl.DataFrame]:
    # Polars reads a file by its descriptor, which would pass the gzip by.
    rows = pl.scan_parquet(file.read() if isinstance(file, gzip.GzipFile) else file)
    count = rows.select(pl.len()).collect().item() or 1
    step = count if whole else _PIECE_ROWS
    return (rows.slice(start, step).collect() for start in range(0, count, step))


def _largest_sheet(workbook: bytes) -> pl.DataFrame:
    sheets = pl.read_excel(
        workbook, sheet_id=0, has_header=False, infer_schema_length=0, raise_if_empty=False
    )
    name = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if sum(not sheet.is_empty() for sheet in sheets.values()) > 1:
        _log.warning("Of the workbook's sheets, only the largest is read: %r.", name)
    return sheets[name]
