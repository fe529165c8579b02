"""Paragraphs and tables, as every command but `scan` prints them."""

import textwrap
from collections.abc import Iterable, Iterator

from tellwhy.report.safe import printable, shortened

_WIDTH = 100


def wrapped(text: str, heading: str = "") -> str:
    """A paragraph that hangs from its heading."""
    indent = " " * len(heading)
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=heading,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def aligned(rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    """The lines of a table, with names on the left and values on the right."""
    cells = [[shortened(printable(cell), 40) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        yield f"  {name:<{first}}  {'  '.join(map(str.rjust, values, others))}"
