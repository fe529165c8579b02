"""The user's data as tables, or as the artifacts that the scanner measures."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError, no_such_path
from tellwhy.learn.columns import as_series, as_table, find_column, require_column
from tellwhy.learn.screening import holds_links
from tellwhy.read.inputs import read_input
from tellwhy.read.lines import LINE_KINDS
from tellwhy.read.links import has_scheme, link_artifact
from tellwhy.read.programs.ember import is_ember, read_ember
from tellwhy.read.programs.table import read_rows
from tellwhy.read.tables import PIPED, opened, read_pieces, read_table
from tellwhy.read.tables.cells import literal_name
from tellwhy.read.texts import text_artifact

Data = Any
"""A path, the bytes of a file, a Polars or pandas frame, or a mapping of columns."""

ARTIFACT_KINDS = ("mail", "url", "text", "program")

_TABLE_ENDINGS = ".csv .tsv .parquet .jsonl .ndjson .json .arff .xlsx .xls".split()
_USUAL_NAMES = {
    "url": ("url", "link", "uri", "domain"),
    "text": ("text", "message", "sms", "body", "content", "sentence"),
    "mail": ("raw", "mail", "email", "message", "text"),
}
_LONGEST_RECORD = 1 << 26


def path_of(data: Data) -> Path | None:
    """The path that the data names, unless it is held in memory."""
    return Path(data) if isinstance(data, str | os.PathLike) else None


def name_of(data: Data) -> str:
    """What a message calls the data."""
    return PIPED if isinstance(data, bytes) else str(path_of(data) or "The table")


def table_of(data: Data) -> pl.DataFrame:
    """The data as a table."""
    return _literal(read_table(data) if _is_saved(data) else as_table(data))


def pieces_of(data: Data) -> Iterator[pl.DataFrame]:
    """The same table in one or more pieces, so that a large file is never held whole."""
    return map(_literal, read_pieces(data) if _is_saved(data) else [as_table(data)])


def _is_saved(data: Data) -> bool:
    return isinstance(data, str | os.PathLike | bytes)


def _literal(table: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(column.alias(literal_name(column.name)) for column in table)


def is_table(data: Data) -> bool:
    """Whether data that might be mail, programs or lines is a table of them instead."""
    path = path_of(data)
    if path is None:
        return not isinstance(data, list | tuple | bytes)
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    return ending in _TABLE_ENDINGS and os.path.isfile(path)  # noqa: PTH113 (a link may be too long)


def holds_ember(data: Data) -> bool:
    """Whether the data is a file of EMBER's raw features."""
    path = path_of(data)
    if path is None or not is_table(path) or ".jsonl" not in path.name.lower():
        return False
    try:
        with opened(path) as lines:
            return is_ember(lines.readline(_LONGEST_RECORD))
    except (OSError, EOFError):
        return False


def ember_records(data: Data) -> Iterator[tuple[Artifact, bool | None]]:
    """Each program of an EMBER file, with whether it is malware."""
    with opened(Path(data)) as lines:
        try:
            yield from read_ember(lines, str(data))
        except (OSError, EOFError) as error:
            raise TellwhyError(f"{data} cannot be read to its end: {error}.") from error


def artifacts_of(
    data: Data, kind: str, column: str | None, usual: str | None
) -> Iterator[Artifact]:
    """The items in files, a table or a list. `column`, or else `usual`, holds a table's items."""
    if isinstance(data, list | tuple):
        return column_artifacts(as_series("", data), kind, "list")
    if holds_ember(data):
        return (artifact for artifact, _ in ember_records(data))
    if column is None and not (is_table(data) or _has_header(data, kind, usual)):
        if path_of(data) and not has_scheme(str(data)) and not os.path.lexists(data):
            raise no_such_path(data)
        return iter(read_input(data, kind if kind in LINE_KINDS else None))
    if kind == "program":
        return read_rows(table_of(data), name_of(data))
    pieces, where = pieces_of(data), name_of(data)
    table = next(pieces)
    name = column or (usual and find_column(table, usual)) or item_column(table, kind)
    columns = (require_column(piece, name, where) for piece in chain([table], pieces))
    return column_artifacts(chain.from_iterable(columns), kind, where)


def _has_header(data: Data, kind: str, usual: str | None) -> bool:
    """Whether what would be read as lines, being piped or named `.txt`, is a table after all."""
    if kind not in LINE_KINDS or not (isinstance(data, bytes) or os.path.isfile(data)):  # noqa: PTH113
        return False
    try:
        table = next(pieces_of(data))
    except TellwhyError:
        return False
    return any(find_column(table, name) for name in filter(None, (usual, *_USUAL_NAMES[kind])))


def item_column(table: pl.DataFrame, kind: str) -> str:
    """The column that holds the links, texts or mail."""
    for name in _USUAL_NAMES[kind]:
        if found := find_column(table, name):
            return found
    written = table.select(pl.selectors.string()).drop(
        find_column(table, "label") or [], strict=False
    )
    fitting = [one for one in written if kind != "url" or holds_links(one)]
    if not fitting:
        listed = ", ".join(table.columns)
        raise TellwhyError(f"Name the {kind} column with --text. The columns are: {listed}.")
    return max(fitting, key=lambda column: column.str.len_bytes().sum()).name


def column_artifacts(cells: Iterable[Any], kind: str, location: str) -> Iterator[Artifact]:
    """One artifact for each cell."""
    for number, cell in enumerate(cells, start=1):
        text = "" if cell is None else cell if isinstance(cell, bytes) else str(cell)
        if kind == "mail":
            found = read_input(text if isinstance(text, bytes) else text.encode())
            artifact = next(iter(found), Artifact("mail", "", error="the cell is empty"))
        else:
            line = text.decode(errors="replace") if isinstance(text, bytes) else text
            artifact = link_artifact(line) if kind == "url" else text_artifact(line)
        artifact.source = f"{location}#{number}"
        yield artifact
