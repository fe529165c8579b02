"""Boosted trees of at most eight leaves, scored and explained by table look-up.

Such a tree has at most seven tests, so a row's way through it is one of 128 patterns. The leaf's
value and the exact TreeSHAP shares are worked out for every pattern at training time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.model_file import Part

TESTS = 7
PATTERNS = 1 << TESTS
_ROWS_AT_ONCE = 512  # keeps the look-ups within the processor's cache


@dataclass
class SmallTrees(Part):
    """A predictor for two classes: a linear term, plus the trees."""

    slopes: Floats
    centres: Floats
    """The linear term is `(features - centres) @ slopes`, with unknown features left out."""
    base: float
    edges: list[Floats]
    """For each feature, the thresholds that any tree tests, ending in infinity."""
    outcomes: list[NDArray[np.uint8]]
    """For each feature, (bins, trees): a bit for each test that sends this bin to the right."""
    leaves: Floats
    """(trees, patterns): the value, less the tree's mean."""
    shares: Floats
    """(trees, patterns, tests): the SHAP value of the feature in `tested`."""
    tested: NDArray[np.int32]

    @property
    def link(self) -> Literal["logit", "probability"]:
        return "logit"

    def outputs(self, features: Floats) -> Floats:
        total = self.base + self._linear_terms(features).sum(axis=1)
        for rows, patterns in self._patterns(features):
            total[rows] += self.leaves.take(patterns).sum(axis=1)
        return np.asarray(total[:, None])

    def contributions(self, features: Floats) -> tuple[Floats, Floats]:
        shares = np.zeros(features.shape)
        shares[:, self._linear] = self._linear_terms(features)
        order, starts, owners = self._by_feature
        for rows, patterns in self._patterns(features):
            found = self.shares.reshape(-1, TESTS).take(patterns, axis=0)
            found = found.reshape(len(found), -1).take(order, axis=1)
            shares[rows, owners] += np.add.reduceat(found, starts, axis=1)
        return np.array([self.base]), shares[:, :, None]

    def _patterns(self, features: Floats) -> Iterator[tuple[slice, NDArray[np.intp]]]:
        """For some rows at a time, (rows, trees): each pattern's place among those of all trees."""
        owners, edges, tested_edges, flips = self._crossings
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            # Written so, NaN crosses every edge, infinity too, into a last bin of its own.
            crossed = ~(features[rows].T.take(owners, axis=0) <= edges)
            flipped = crossed.view(np.uint8).take(tested_edges, axis=0) * flips
            yield rows, np.add(np.bitwise_xor.reduce(flipped).T, self._offsets, order="C")

    def _linear_terms(self, features: Floats) -> Floats:
        linear = self._linear
        terms = (features[:, linear] - self.centres[linear]) * self.slopes[linear]
        return np.where(np.isnan(terms), 0.0, terms)

    @cached_property
    def _crossings(self) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp], NDArray[np.uint8]]:
        """Each edge's feature and value; and for each tree, its edges and the bits that they flip.

        A test's bit is set at its threshold, and cleared again at infinity if NaN goes left.
        """
        owners = np.repeat(np.arange(len(self.edges)), [len(edges) for edges in self.edges])
        flips = np.concatenate([outcomes[1:] ^ outcomes[:-1] for outcomes in self.outcomes])
        tested = np.argsort(flips == 0, axis=0, kind="stable")[: 2 * TESTS].copy()
        flips = np.take_along_axis(flips, tested, axis=0)
        return owners, np.concatenate(self.edges)[:, None], tested, flips[:, :, None]

    @cached_property
    def _linear(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.slopes)

    @cached_property
    def _offsets(self) -> NDArray[np.intp]:
        return np.arange(len(self.leaves)) * PATTERNS

    @cached_property
    def _by_feature(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        order = np.argsort(self.tested.ravel(), kind="stable")
        owners, starts = np.unique(self.tested.ravel()[order], return_index=True)
        return order, starts, owners
