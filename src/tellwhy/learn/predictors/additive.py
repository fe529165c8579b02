"""Models whose log-odds are a sum of one term for each feature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tellwhy.core.scores import Floats
from tellwhy.learn.model_file import Part
from tellwhy.learn.predictors.arrays import batches
from tellwhy.learn.predictors.links import Link, as_logit_outputs


@dataclass(frozen=True, eq=False)
class Linear(Part):
    """A weight for each feature and output. Terms are measured from the training mean."""

    link: ClassVar[Link] = "logit"
    mean: Floats
    weights: Floats
    base: Floats
    """The outputs at the mean."""

    def outputs(self, X: Floats) -> Floats:
        return self.base + (X - self.mean) @ self.weights

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        return self.base, (X - self.mean)[:, :, None] * self.weights


@dataclass(frozen=True, eq=False)
class BinnedTerms(Part):
    """A term for the bin that each feature falls in, measured from its training average."""

    link: ClassVar[Link] = "logit"
    edges: Floats
    """Rising, and shaped (features, bins - 1). A value equal to an edge is in the bin below."""
    terms: Floats
    """Shaped (features, bins, outputs)."""
    base: Floats

    def outputs(self, X: Floats) -> Floats:
        return _summed(self.base, self._terms, X, self.terms[:, 0].size)

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        return self.base, self._terms(X)

    def _terms(self, X: Floats) -> Floats:
        bins = np.column_stack(list(map(np.searchsorted, self.edges, X.T)))
        return self.terms[np.arange(len(self.edges)), bins]


@dataclass(frozen=True, eq=False)
class GaussianTerms(Part):
    """Naive Bayes with a bell curve for each feature and class.

    A feature's term is its log-likelihood, less the average of that over the training rows.
    """

    link: ClassVar[Link] = "logit"
    priors: Floats
    means: Floats
    """Shaped (features, classes), as the variances are."""
    variances: Floats
    typical_distances: Floats
    """The training rows' average of (x - mean) ** 2 / variance."""

    def outputs(self, X: Floats) -> Floats:
        return _summed(self._base(), self._terms, X, self.means.size)

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        return self._base(), self._terms(X)

    def _base(self) -> Floats:
        typical = np.log(self.variances) + self.typical_distances
        return as_logit_outputs(np.log(self.priors) - typical.sum(axis=0) / 2)

    def _terms(self, X: Floats) -> Floats:
        distances = (X[:, :, None] - self.means) ** 2 / self.variances
        return as_logit_outputs((self.typical_distances - distances) / 2)


def _summed(base: Floats, terms: Callable[[Floats], Floats], X: Floats, per_row: int) -> Floats:
    """The base plus each row's terms, of which only a batch is held at a time."""
    outputs = np.tile(base, (len(X), 1))
    for rows in batches(len(X), per_row):
        outputs[rows] += terms(X[rows]).sum(axis=1)
    return outputs
