"""What the searches minimise, and the budget and cache that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.learn.predictors.arrays import Integers, Mask
from tellwhy.learn.selection.histogram_tree import BinnedTable
from tellwhy.learn.splits import Folds

_ROWS_FOR_A_FULL_SAY = 100
_PROPOSALS_PER_EVALUATION = 4


@dataclass(frozen=True)
class Step:
    """The best subset found within the first `evaluations`."""

    evaluations: int
    cost: float
    error: float
    features: int


class TreeError:
    """The cross-validated error of a decision tree on a subset of the features.

    Classes count equally, so that a rare threat is worth features of its own. Only a class of
    under 100 rows counts for less, since its error is mostly luck.
    """

    def __init__(self, X: Floats, y: Integers, folds: Folds, membership: Mask) -> None:
        self._table, self._folds, self._membership = BinnedTable(X, y), folds, membership
        sizes = np.bincount(y)
        weights = 1 / np.maximum(sizes, _ROWS_FOR_A_FULL_SAY)
        self._weights = weights / (weights @ sizes)

    def __call__(self, subset: Mask) -> float:
        columns = np.flatnonzero(subset @ self._membership)
        mistakes = sum(self._table.mistakes(columns, *fold) for fold in self._folds)
        return float(np.dot(mistakes, self._weights))


class Objective:
    """Prices subsets for a search: a tree's error, plus a little for each feature kept.

    Each distinct subset is evaluated once. Repeats are free, but a search that proposes little
    else has converged, so four proposals also use up one unit of the budget.
    """

    def __init__(
        self,
        error: TreeError,
        *,
        features: int,
        max_features: int,
        feature_cost: float,
        budget: int,
        mapper: Mapper,
        progress: StepProgress | None,
    ) -> None:
        self.features, self.max_features = features, max_features
        self.best: Mask = np.zeros(features, dtype=bool)
        self.history: list[Step] = []
        self.cache_hits = 0
        self._error, self._feature_cost = error, feature_cost
        self._budget, self._mapper, self._progress = budget, mapper, progress
        self._costs: dict[bytes, float] = {}

    @property
    def evaluations(self) -> int:
        return len(self._costs)

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        proposals = self.evaluations + self.cache_hits
        return min(1.0, max(self.evaluations, proposals / _PROPOSALS_PER_EVALUATION) / self._budget)

    def subsets(self, positions: Floats) -> Mask:
        """Keep each position's features above 0.5: the highest, if there are too many or none."""
        places = np.argsort(np.argsort(-positions, axis=1, kind="stable"), axis=1)
        kept: Mask = (places == 0) | ((positions > 0.5) & (places < self.max_features))
        return kept

    def costs(self, subsets: Mask) -> Floats:
        """Price a batch through one call of the mapper. Past the budget, new ones cost infinity."""
        return np.fromiter(self.each_cost(list(subsets)), float)

    def each_cost(self, subsets: Sequence[Mask]) -> Iterator[float]:
        """The same, one at a time. A cost that is never asked for uses none of the budget."""
        if self._progress:
            self._progress(int(self.spent * self._budget), self._budget)
        keys = [subset.tobytes() for subset in subsets]
        new = {key: each for key, each in zip(keys, subsets, strict=True) if key not in self._costs}
        affordable = list(new.values())[: self._budget - self.evaluations]
        errors = iter(self._mapper(self._error, affordable))
        for key, subset in zip(keys, subsets, strict=True):
            if key in self._costs:
                self.cache_hits += 1
            elif self.evaluations < self._budget:
                self._record(subset, next(errors))
            yield self._costs.get(key, np.inf)

    def _record(self, subset: Mask, error: float) -> None:
        size = int(subset.sum())
        cost = error + self._feature_cost * size
        self._costs[subset.tobytes()] = cost
        if not self.history or cost < self.history[-1].cost:
            self.best = subset.copy()
            self.history.append(Step(self.evaluations, cost, error, size))
