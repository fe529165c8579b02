"""What the readers of text logs share: telling that a line is cut, and reading a time."""

import re
from collections.abc import Iterable

from tellwhy.core.times import from_iso

RECENT_LINES = 200
"""How many lines `looks_cut` should be given."""

_DOT_NET_DATE = re.compile(r"/Date\((\d{1,14})[+\-\d]*\)/")


def looks_cut(last: str, earlier: Iterable[str], values: re.Pattern[str]) -> bool:
    """Whether a last line that has no ending stops short of where lines like it do.

    Editors drop the last line ending, so its absence alone is no sign of a cut.
    """
    start, shapes = values.sub("0", last), {values.sub("0", line) for line in earlier}
    return start not in shapes and any(shape.startswith(start) for shape in shapes)


def seconds_of(written: str) -> float:
    """An ISO 8601 or .NET time, in UTC unless it names a zone. Raises ValueError if it is none."""
    if dot_net := _DOT_NET_DATE.fullmatch(written):
        return int(dot_net[1]) / 1000
    return from_iso(written.removesuffix(" UTC"))
