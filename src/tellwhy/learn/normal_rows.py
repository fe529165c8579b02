"""A model of normal rows, joined to a classifier to catch attacks that training lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tellwhy.core.scores import Floats
from tellwhy.learn.encoders import Scaled
from tellwhy.learn.model import Encoder, Predictor
from tellwhy.learn.model_file import Part
from tellwhy.learn.predictors.arrays import Integers
from tellwhy.learn.predictors.links import Link

# Chosen by leaving out each attack type of KDDTrain+: see benchmarks/accuracy/unknown_attacks.py.
_NEIGHBOURS = 5
_MOST_ROWS = 20_000
_ROWS_FOR_THE_LIMIT = 5_000
_STEEPNESS = 6
_ROWS_AT_ONCE = 256
_TINY = 1e-6


@dataclass
class NormalRows(Part):
    """Normal rows on a logarithmic scale, where ten times the bytes is always the same step."""

    origins: Floats
    units: Floats
    """A feature is placed at the signed logarithm of `1 + |feature - origin| / unit`."""
    points: Floats
    limit: float
    """The distance from which a row counts as unlike them."""

    def odds(self, features: Floats) -> Floats:
        """The odds that each row is not normal: even at the limit."""
        return self._odds(self._gaps(self._placed(features)))

    def departures(self, features: Floats) -> tuple[Floats, Floats]:
        """Those odds, and each feature's part of the squared distance, which sum to 1."""
        gaps = self._gaps(self._placed(features))
        squares = gaps.mean(axis=1) + _TINY**2
        return self._odds(gaps), squares / squares.sum(axis=1, keepdims=True)

    def usual(self, features: Floats) -> Floats:
        """The features of the normal row that is most like each of these."""
        points = self._points[self._nearest(self._placed(features), 1)[:, 0]]
        return np.asarray(np.sign(points) * np.expm1(np.abs(points)) * self.units + self.origins)

    def _placed(self, features: Floats) -> Floats:
        steps = (features - self.origins) / self.units
        return np.asarray(np.sign(steps) * np.log1p(np.abs(steps)), dtype=np.float32)

    def _odds(self, gaps: Floats) -> Floats:
        distances = np.sqrt(gaps.sum(axis=2, dtype=np.float64)).mean(axis=1)
        return np.asarray((distances / self.limit) ** _STEEPNESS + _TINY)

    def _gaps(self, placed: Floats, neighbours: int = _NEIGHBOURS) -> Floats:
        """Squared differences, of shape (rows, neighbours, features)."""
        return np.square(self._points[self._nearest(placed, neighbours)] - placed[:, None])

    def _nearest(self, placed: Floats, count: int) -> Integers:
        found = np.empty((len(placed), min(count, len(self.points))), np.intp)
        half_norms = np.square(self._points).sum(axis=1) / 2
        for start in range(0, len(placed), _ROWS_AT_ONCE):
            closeness = placed[start : start + _ROWS_AT_ONCE] @ self._points.T
            closeness -= half_norms
            rows = np.arange(len(closeness))
            # For so few neighbours, repeated maxima are several times faster than a partition.
            for place in range(found.shape[1]):
                found[start + rows, place] = closeness.argmax(axis=1)
                closeness[rows, found[start + rows, place]] = -np.inf
        return found

    @cached_property
    def _points(self) -> Floats:
        return self.points.astype(np.float32)

    @classmethod
    def fit(
        cls, features: Floats, encoders: Sequence[Encoder], false_alarms: float, seed: int
    ) -> "NormalRows":
        """Keep a sample of normal rows, and set the limit that `false_alarms` of them exceed."""
        chosen = np.random.default_rng(seed).permutation(len(features))[:_MOST_ROWS]
        origins, units = np.array([axis for one in encoders for axis in _axes(one)]).T
        normal = cls(origins, units, np.empty(0), 1.0)
        placed = normal._placed(features[chosen])
        normal = replace(normal, points=placed.astype(np.float16))
        # Each row's nearest neighbour is itself, so that one is passed over.
        gaps = normal._gaps(placed[:_ROWS_FOR_THE_LIMIT], _NEIGHBOURS + 1)
        distances = np.sort(np.sqrt(gaps.sum(axis=2)))[:, -_NEIGHBOURS:].mean(axis=1)
        limit = np.quantile(distances, 1 - false_alarms, method="higher")
        return replace(normal, limit=max(float(limit), 0.05))


def _axes(encoder: Encoder) -> list[tuple[float, float]]:
    """The origin and unit of each feature: 0 and 1 as written, whatever the scaling."""
    axes = [(0.0, 1.0)] * len(encoder.features)
    if isinstance(encoder, Scaled):
        unit = min(1.0, max(abs(encoder.low), abs(encoder.high))) or 1.0
        axes[0] = (-encoder.offset / encoder.scale, unit / encoder.scale)
    return axes


@dataclass
class WithNormalRows(Part):
    """A row is benign only if the classifier says so and it is also like the normal rows.

    With more than two classes, what this takes from the first goes to a new last one.
    """

    known: Predictor
    normal: NormalRows

    @property
    def link(self) -> Link:
        return self.known.link

    def outputs(self, features: Floats) -> Floats:
        return self._joined(self.known.outputs(features), self.normal.odds(features))

    def contributions(self, features: Floats) -> tuple[Floats, Floats]:
        """The classifier's shares, plus the joined model's rise, spread as the distance is."""
        base, shares = self.known.contributions(features)
        odds, parts = self.normal.departures(features)
        joined = self._joined(base + shares.sum(axis=1), odds)
        if len(base) > 1:
            follows_benign = shares[:, :, :1] * (self.link == "logit")
            shares = np.concatenate([shares, follows_benign], axis=2)
        base = self._joined(base[None], np.array([_TINY]))[0]
        rise = joined - base - shares.sum(axis=1)
        return base, shares + parts[:, :, None] * rise[:, None, :]

    def _joined(self, known: Floats, odds: Floats) -> Floats:
        odds, first = odds[:, None], known[:, :1]
        if known.shape[1] == 1 and self.link == "logit":
            return np.asarray(np.logaddexp(first + np.log1p(odds), np.log(odds)))
        if known.shape[1] == 1:
            return (first + odds) / (1 + odds)
        if self.link == "logit":
            benign = first - np.log1p(odds)
            return np.hstack([benign, known[:, 1:], benign + np.log(odds)])
        benign = first / (1 + odds)
        return np.hstack([benign, known[:, 1:], benign * odds])
