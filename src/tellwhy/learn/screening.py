"""Which columns can be features at all. This looks at no label, so it may see every row."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from tellwhy.learn.columns import as_numbers, words_among_numbers

LINKS = "identifier: links"
FREE_TEXT = "free text"

_SAMPLE = 2000
_FEWEST_TO_JUDGE = 10
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMS = {
    "identifier: network addresses": (
        r"^(?:\d{1,3}(?:\.\d{1,3}){3}(?:[:/-].*)?|(?:[0-9a-f]{2}-){5}[0-9a-f]{2}"
        r"|[0-9a-f]*::[0-9a-f:.]*|(?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4})$"
    ),
    "identifier: mail addresses": r"^[^@\s/]+@[^@\s/]+$",
    "identifier: hashes": r"^(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$",
    "identifier: timestamps": (
        rf"^(?:(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d{{4}}"
        rf"|(?:\w{{3}},? )?\d\d?[ -]{_MONTH}[ -]\d\d|(?:\w{{3}} )?{_MONTH} +\d\d?,? \d\d"
        r"|\d\d?:\d\d:\d\d).{0,25})$"
    ),
    LINKS: r"^(?:[a-z]+\[?:\]?//|[^\s/]+\[?\.\]?[a-z]{2,}(?::\d+)?/|www\.)",
}
_DOMAIN = r"^[^\s/@]+\.[a-z][a-z0-9-]+$"
_LINK_NAME = re.compile(r"\b(?:urls?|uri|links?|domain|website|site)\b")
_SERIAL_NAME = re.compile(r"(?:^| )(?:id|uid|uuid|guid|idx|index|row|no|column 1|unnamed 0)$")
_TIME_NAME = re.compile(r"\b(?:ts|[sl]?time|timestamp|date|datetime|epoch|seen|created|when)\b")
_SURE_NAMES = {
    "identifier: timestamps": re.compile(r"(?:ts|time ?stamp|date|date ?time|time date stamp)"),
    "identifier: source ports": re.compile(r"(?:l4 )?(?:s|src|source) ?port|id orig p"),
    "identifier: network addresses": re.compile(r"(?:s|d|src|dst|source|destination) ?(?:ip|addr)"),
}
_EARLIEST_EPOCH = 1e8
_DAY_NAME = re.compile(r"\b(?:day|date|datetime|timestamp|seen|created)\b")
_SPREADSHEET_DAYS = (32_874, 58_440)
"""1990 to 2059, as a spreadsheet saves dates that have lost their format."""


@dataclass(frozen=True)
class Screened:
    """The columns that may be learned from, as numbers or strings."""

    table: pl.DataFrame
    left_out: dict[str, str]
    """Why each other column is no feature."""
    warnings: list[str]


def screen(table: pl.DataFrame, keep: Collection[str] = ()) -> Screened:
    """Leave out identifiers, other than those in `keep`, and type the rest."""
    columns, left_out = [], {}
    warnings: list[str] = []
    for column in table:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            left_out[column.name] = "holds lists, records or bytes"
            continue
        typed = _typed(column, warnings)
        if column.name not in keep and (reason := _why_unusable(column.dtype, typed)):
            left_out[column.name] = reason
        else:
            columns.append(typed)
    return Screened(pl.DataFrame(columns), left_out, warnings)


def holds_links(column: pl.Series) -> bool:
    """Whether a column of strings holds links, with or without their schemes."""
    values = _sample(column)
    links = values.str.contains(_FORMS[LINKS])
    # A bare domain could as well be a file's name, unless the heading or its neighbours say not.
    if _LINK_NAME.search(words_of(column.name)) or _share(links) > 0.2:
        links |= values.str.contains(_DOMAIN)
    return _share(links) >= 0.8


def words_of(name: str) -> str:
    """A column's name as lower-case words: `SrcIP` and `src_ip` both give `src ip`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _typed(column: pl.Series, warnings: list[str]) -> pl.Series:
    if column.dtype.is_integer() or column.dtype.is_float():
        return column
    if column.dtype.is_temporal():
        return column.to_physical()
    if _share(as_numbers(column.drop_nulls().head(_SAMPLE)).is_not_null()) < 0.9:
        return column.cast(pl.String)
    numbers = as_numbers(column)
    if len(words := column.filter(numbers.is_null()).drop_nulls()):
        warnings.append(words_among_numbers(words))
    return numbers


def _why_unusable(written_as: pl.DataType, column: pl.Series) -> str | None:
    name = words_of(column.name)
    if written_as.is_temporal() and written_as != pl.Duration:
        return "identifier: timestamps"
    for reason, pattern in _SURE_NAMES.items():
        if pattern.fullmatch(name):
            return reason
    if column.dtype == pl.String:
        return _why_text_is_unusable(column)
    numbers = column.cast(pl.Float64).fill_nan(None).drop_nulls()
    is_seconds = _TIME_NAME.search(name) and _share(numbers > _EARLIEST_EPOCH) >= 0.9
    is_days = _DAY_NAME.search(name) and _share(numbers.is_between(*_SPREADSHEET_DAYS)) >= 0.9
    if is_seconds or is_days:
        return "identifier: timestamps"
    if len(numbers) < _FEWEST_TO_JUDGE or not (numbers == numbers.floor()).all():
        return None
    distinct = numbers.unique().sort()
    counts_the_rows = len(distinct) == len(numbers) == distinct[-1] - distinct[0] + 1
    if counts_the_rows or (_SERIAL_NAME.search(name) and len(distinct) > len(numbers) / 2):
        return "identifier: row numbers"
    return None


def _why_text_is_unusable(column: pl.Series) -> str | None:
    values = _sample(column)
    for reason, pattern in _FORMS.items():
        if _share(values.str.contains(pattern)) >= 0.9:
            return reason
    if holds_links(column):
        return LINKS
    if len(values) < _FEWEST_TO_JUDGE:
        return None
    distinct = values.n_unique()
    if distinct >= _FEWEST_TO_JUDGE and _share(values.str.count_matches(" ") >= 4) > 0.5:
        return FREE_TEXT
    if distinct > max(len(values) / 2, _FEWEST_TO_JUDGE):
        return "identifier: nearly every row has its own value"
    return None


def _sample(column: pl.Series) -> pl.Series:
    values = column.drop_nulls()
    return values.gather_every(len(values) // _SAMPLE + 1).str.strip_chars().str.to_lowercase()


def _share(truths: pl.Series) -> float:
    return float(truths.sum()) / max(len(truths), 1)
