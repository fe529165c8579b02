"""`tellwhy.measure`"""

import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import quietly
from tellwhy.workbench import items, signals


def measure(data: items.Data, kind: str, *, text: str | None = None) -> pl.DataFrame:
    """The signals that `scan` measures, a column each, for experiments that train many times.

    `data` is what `predict` takes. Items that cannot be read as `kind` are left out, so the first
    column, `row`, says which item each row is, counted from 0.
    """
    if kind not in items.ARTIFACT_KINDS:
        raise TellwhyError(f"kind must be one of {', '.join(items.ARTIFACT_KINDS)}.")
    measured = signals.measure(items.artifacts_of(data, kind, text, None), kind, 0, quietly)
    return measured.table.insert_column(0, pl.Series("row", measured.positions))
