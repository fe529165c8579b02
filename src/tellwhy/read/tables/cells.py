"""From a grid of text cells to a table: find the header, and give each column its type."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from tellwhy.read.tables.numbers import decimal_marks, typed

_SAMPLE_ROWS = 100
_NUMBER = re.compile(r"[-+]?\d[-+\d.,e]*", re.IGNORECASE)
_FENCE = r"^```\w*\s*$"
_TOTALS = {"total", "totals", "sum", "grand total"}

Row = tuple[str | None, ...]


def tables_from_cells(pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Drop titles, units, empty rows and totals from a grid, name its columns and type them.

    The first piece shows the header and the decimal marks. A table with no header keeps the names
    `column_1`, `column_2` and so on.
    """
    filled = filter(len, map(_without_empty_rows, pieces))
    body = next(filled, None)
    if body is None:
        raise ValueError("it is empty.")
    header, repeated, body = _take_header(body)
    names = dict(zip(body.columns, _unique_names(header), strict=True))
    in_use = {
        column.name: names[column.name]
        for given, column in zip(header, body, strict=True)
        if given or column.str.contains(r"\S").any()
    }
    bodies = itertools.chain([body], (piece.filter(~repeated) for piece in filled), [None])
    marks: list[str | None] = []
    for rows, following in itertools.pairwise(bodies):
        assert rows is not None
        rows = rows.head(-1) if following is None and _ends_in_totals(rows) else rows
        columns = [rows[place].alias(name) for place, name in in_use.items()]
        marks = marks or decimal_marks(columns)
        yield pl.DataFrame(list(map(typed, columns, marks)))


def _without_empty_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """The lines of a Markdown fence count as empty."""
    if not cells.width:
        return cells
    first, others = pl.first(), pl.exclude(cells.columns[0])
    has_first = first.str.contains(r"\S") & ~first.str.contains(_FENCE)
    return cells.filter(pl.any_horizontal(has_first, others.str.contains(r"\S")))


def _take_header(cells: pl.DataFrame) -> tuple[Row, pl.Expr, pl.DataFrame]:
    """The header, a test for its copies (as in files that were joined), and the rows below."""
    sample = _stripped_rows(cells.head(_SAMPLE_ROWS))
    start = _first_full_row(sample)
    header, body, repeated = sample[start], cells.slice(start), pl.lit(False)
    if _is_data(header):
        header = (None,) * cells.width
    else:
        repeated = pl.all_horizontal(
            pl.nth(at).eq_missing(name) for at, name in enumerate(body.row(0))
        )
        body = body.slice(1).filter(~repeated)
    if body.height > 1 and _is_units(*_stripped_rows(body.head(2))):
        body = body.slice(1)
    return header, repeated, body


def literal_name(name: str) -> str:
    """Put quotes around a column name that Polars would take for a pattern, such as `*`."""
    return f"'{name}'" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name


def _stripped_rows(cells: pl.DataFrame) -> list[Row]:
    return [tuple((cell or "").strip() or None for cell in row) for row in cells.iter_rows()]


def _first_full_row(rows: list[Row]) -> int:
    """The first row with a value in every column that is in use; the rows above are titles."""
    columns = list(zip(*rows, strict=True))
    # The first column is excused, because a saved index has no name.
    used = [at for at, cells in enumerate(columns) if at and cells.count(None) < len(rows) / 2]
    for number, row in enumerate(rows):
        missing = sum(row[at] is None for at in used)
        if missing <= len(used) // 5:
            return number
    return 0


def _is_data(row: Row) -> bool:
    """Whether a row holds a link, or half numbers other than the 0, 1, 2... of a saved array."""
    cells = pl.Series(row, dtype=pl.String).drop_nulls()
    if cells.str.contains(r"^\w+://").any():
        return True
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).drop_nulls()
    counting = len(numbers) > 1 and all(b - a == 1 for a, b in itertools.pairwise(numbers))
    return 2 * len(numbers) >= len(cells) and not counting


def _is_units(row: Row, below: Row) -> bool:
    """Whether a row has gaps, and otherwise only words that stand above numbers."""
    filled = [(cell, under or "") for cell, under in zip(row, below, strict=True) if cell]
    return None in row and all(_NUMBER.fullmatch(b) and not _NUMBER.fullmatch(a) for a, b in filled)


def _ends_in_totals(body: pl.DataFrame) -> bool:
    if body.height < 2:
        return False
    (row,) = _stripped_rows(body.tail(1))
    first = next(filter(None, row), "")
    return first.casefold().rstrip(":") in _TOTALS and None in row


def _unique_names(header: Row) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, start=1):
        name = literal_name(cell or f"column_{number}")
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}.{seen[name] - 1}")
    return names
