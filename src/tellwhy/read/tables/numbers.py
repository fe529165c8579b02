"""Columns of text to numbers and booleans, however the writer's locale spells them."""

import polars as pl

_SAMPLE_CELLS = 1000
_LONGEST_NUMBER = 100
_NO_VALUE = r"(?i)^(?:n/?a|null|none|nil|[-?.]|\(empty\)|#[a-z/0]+[!?]?)?$"
_POINT_DECIMAL = r"^[-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?(?:[eE][-+]?\d+)?$"
# Without a comma, three points make an IP address more likely than a number.
_COMMA_DECIMAL = (
    r"^[-+]?(?:\d+(?:,\d+)?(?:[eE][-+]?\d+)?|[1-9]\d{0,2}(?:(?:\.\d{3}){1,2}|(?:\.\d{3})+,\d+))$"
)
_ACCOUNTING_NEGATIVE = r"^\(([.,]?\d[\d.,'’ ]*)\)$|^(\d[\d.,'’ ]*)-$"
_NOT_FINITE = r"(?i)^[-+]?(?:nan|inf|infinity)$"
_LEAST_NUMBERS = 0.9
"""The share of a column's cells that are numbers, where the rest count as stray words."""
_SPELLINGS = {".": _POINT_DECIMAL, ",": _COMMA_DECIMAL}
_THOUSANDS = {".": ",", ",": "."}


def typed_columns(columns: list[pl.Series]) -> list[pl.Series]:
    """Type each column of strings. One that is not wholly numbers or booleans stays text."""
    return list(map(typed, columns, decimal_marks(columns)))


def decimal_marks(columns: list[pl.Series]) -> list[str | None]:
    """The decimal mark of each column of numbers, and None for each other column.

    `1,200` and `1.200` are read by the decimal mark that the table's other numbers use.
    """
    samples = [_sample(column) for column in columns]
    possible = _possible_marks(samples)
    lead_of_comma = possible.count(",") - possible.count(".")
    for sample, marks in zip(samples, possible, strict=True):
        if len(marks) == 2 and not lead_of_comma:
            _refuse_if_ambiguous(sample)
    usual = "," if lead_of_comma > 0 else "."
    return [usual if len(marks) == 2 else marks or None for marks in possible]


def typed(column: pl.Series, mark: str | None) -> pl.Series:
    """A column as numbers or booleans. Among words, its numbers get their plain spelling."""
    if mark == "." and (numbers := _parsed(column)) is not None:
        return numbers
    if mark is None:
        return _booleans(stripped(column))
    digits = _compact(column)
    plain = digits.str.replace_all(_THOUSANDS[mark], "", literal=True).str.replace(",", ".")
    is_word = ~digits.str.contains(_SPELLINGS[mark]).fill_null(True)
    cells = stripped(column).zip_with(is_word, plain)
    numbers = _parsed(cells)
    return cells if numbers is None else numbers


def stripped(column: pl.Series) -> pl.Series:
    """The cells without their padding; null if nothing else is there."""
    return column.str.strip_chars().replace("", None)


def _compact(column: pl.Series) -> pl.Series:
    """The cells in plain digits, without the spaces between thousands; null for no value."""
    cell = pl.first().str.normalize("NFKC").str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
    cell = cell.str.replace(_ACCOUNTING_NEGATIVE, "-$1$2")
    cell = cell.str.replace_all(r"[ '’](\d{3})\b", "$1")
    return column.to_frame().select(pl.when(~cell.str.contains(_NO_VALUE)).then(cell)).to_series()


def _sample(column: pl.Series) -> pl.Series:
    """Cells from all over a column, since one that is mostly 0 may show its marks late."""
    cells = column.drop_nulls()
    return cells.gather_every(len(cells) // _SAMPLE_CELLS + 1).str.slice(0, _LONGEST_NUMBER)


def _possible_marks(samples: list[pl.Series]) -> list[str]:
    """For each column, the marks that could have written most of its numbers: both, one or none."""
    # All columns at once, since compiling the patterns costs more than matching them.
    cells = _compact(pl.concat([pl.Series(dtype=pl.String), *samples]))
    by_point = (
        cells.str.contains(_POINT_DECIMAL) | cells.cast(pl.Float64, strict=False).is_not_null()
    )
    by_comma = cells.str.contains(_COMMA_DECIMAL) | cells.str.contains(_NOT_FINITE)
    possible, start = [], 0
    for size in map(len, samples):
        counts = {".": by_point.slice(start, size).sum(), ",": by_comma.slice(start, size).sum()}
        least = max(*counts.values(), _LEAST_NUMBERS * cells.slice(start, size).count())
        possible.append("".join(mark for mark, count in counts.items() if count >= least))
        start += size
    return possible


def _refuse_if_ambiguous(sample: pl.Series) -> None:
    if len(marked := sample.filter(sample.str.contains(r"\d,\d"))):
        raise ValueError(
            f"the value {marked[0]!r} in column {sample.name!r} could hold a decimal comma"
            " or a thousands comma. Save the numbers with a decimal point and no thousands mark."
        )


def _parsed(cells: pl.Series) -> pl.Series | None:
    for dtype in (pl.Int64, pl.Float64):
        numbers = cells.cast(dtype, strict=False)
        if numbers.null_count() == cells.null_count():
            return numbers
    return None


def _booleans(column: pl.Series) -> pl.Series:
    truth = {"true": True, "false": False}
    if not column.drop_nulls().head(1).str.to_lowercase().is_in(list(truth)).all():
        return column
    booleans = column.str.to_lowercase().replace_strict(truth, default=None)
    return booleans if booleans.null_count() == column.null_count() else column
