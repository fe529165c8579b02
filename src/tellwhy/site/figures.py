"""How a model did on held-back mail, and whether another did no worse."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tellwhy.report.layout import aligned

_EXTRA_COST_OVER_BUDGET = 2


class Figures(NamedTuple):
    """Counts of messages."""

    legitimate: int
    false_alarms: int
    unwanted: int
    missed: int

    @classmethod
    def of(cls, flagged: NDArray[np.bool_], unwanted: NDArray[np.bool_]) -> Self:
        masks = (~unwanted, flagged & ~unwanted, unwanted, unwanted & ~flagged)
        return cls(*(int(mask.sum()) for mask in masks))

    def cost(self, budget: float) -> float:
        """The errors, with each false alarm beyond the budget counted three times."""
        excess = max(0.0, self.false_alarms - budget * self.legitimate)
        return self.missed + self.false_alarms + _EXTRA_COST_OVER_BUDGET * excess


class Outcome(NamedTuple):
    """What came of trying a new model against the one in use."""

    replaced: bool
    summary: str
    before: Figures
    after: Figures


def table(rows: Mapping[str, Figures]) -> str:
    """Named figures as lines of text."""
    cells: list[tuple[str, ...]] = [("On held-back mail", "False alarms", "Unwanted mail missed")]
    cells += [
        (name, _share(row.false_alarms, row.legitimate), _share(row.missed, row.unwanted))
        for name, row in rows.items()
    ]
    return "".join(f"{line}\n" for line in aligned(cells))


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})" if whole else "none to test"
