"""A fitted model: from named columns to scores, and to the share of each column in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, Protocol

import numpy as np

from tellwhy.core.scores import Floats, log_odds
from tellwhy.core.signal import Column
from tellwhy.learn.model_file import Part
from tellwhy.learn.predictors.links import class_probabilities


class Encoder(Protocol):
    """Turns one input column into one or more features. It is a `Part`."""

    @property
    def column(self) -> str: ...

    @property
    def features(self) -> list[str]:
        """The names of the features that it writes."""

    def encode(self, values: Column) -> Floats:
        """An array of shape (rows, features)."""


class Predictor(Protocol):
    """Fitted arithmetic over a feature matrix. It is a `Part`.

    With two classes there is one output, for the second class; with more, one for each.
    """

    @property
    def link(self) -> Literal["logit", "probability"]:
        """The scale of the outputs."""

    def outputs(self, features: Floats) -> Floats:
        """An array of shape (rows, outputs)."""

    def contributions(self, features: Floats) -> tuple[Floats, Floats]:
        """A base (outputs,) and shares (rows, features, outputs), which add up to the outputs."""


@dataclass
class Number(Part):
    """The encoder that passes a numeric column through. NaN stays unknown."""

    column: str

    @property
    def features(self) -> list[str]:
        return [self.column]

    def encode(self, values: Column) -> Floats:
        return np.asarray(values, dtype=np.float64)[:, None]


@dataclass
class Thresholds(Part):
    """The log-odds at which each verdict starts."""

    suspicious: float
    malicious: float | None
    """None for a model that cannot convict alone."""

    @property
    def conviction(self) -> float:
        """The log-odds of a `malicious` verdict, even where only a rule can give one."""
        return self.suspicious + 3.0 if self.malicious is None else self.malicious

    def grade(self, scores: Floats) -> Any:
        """For each log-odds: 0 if benign, 1 if suspicious, 2 if malicious."""
        grades = (scores >= self.suspicious).astype(np.int8)
        return grades if self.malicious is None else grades + (scores >= self.malicious)

    def severity(self, scores: Floats) -> Floats:
        """Log-odds on a scale that all models share: 0 at `suspicious`, 1 at `malicious`."""
        return (scores - self.suspicious) / max(self.conviction - self.suspicious, 1.0)


@dataclass
class Model(Part):
    """What `tellwhy train` writes and `scan` reads."""

    kind: str
    """The kind of artifact whose signals are its columns, or `table`."""
    classes: list[str]
    """The benign class comes first, where there is one."""
    encoders: list[Encoder]
    predictor: Predictor
    thresholds: Thresholds | None = None
    card: dict[str, Any] = field(default_factory=dict)
    """How it was trained and how it scored."""

    @property
    def columns(self) -> list[str]:
        """The input columns, in the order of `threat_shares`."""
        return [encoder.column for encoder in self.encoders]

    def encode(self, table: Mapping[str, Column]) -> Floats:
        """The feature matrix that the predictor reads."""
        # Most of a detector's columns are plain numbers, which need not be reshaped one by one.
        blocks = [
            table[one.column] if type(one) is Number else one.encode(table[one.column]).T
            for one in self.encoders
        ]
        return np.concatenate(blocks, axis=None, dtype=np.float64).reshape(self._starts[-1], -1).T

    def probabilities(self, features: Floats) -> Floats:
        """An array of shape (rows, classes)."""
        return class_probabilities(self.predictor, features)

    def threat_log_odds(self, features: Floats) -> Floats:
        """The log-odds that each row is of any class but the first."""
        return self._threat(self.predictor.outputs(features))

    def column_shares(self, features: Floats) -> tuple[Floats, Floats]:
        """The predictor's base and contributions, with one share for each input column."""
        base, shares = self.predictor.contributions(features)
        if self._starts[-1] == len(self.encoders):
            return base, shares
        return base, np.add.reduceat(shares, self._starts[:-1], axis=1)

    def threat_shares(self, features: Floats) -> tuple[float, Floats]:
        """A base, and shares of shape (rows, columns), that add up to `threat_log_odds`."""
        base, shares = self.column_shares(features)
        start = float(self._threat(base[None, :])[0])
        if self.predictor.link == "logit" and len(base) == 1:
            return start, shares[:, :, 0]
        # The outputs are on another scale, so each row's shares are stretched onto log-odds.
        outputs = base + shares.sum(axis=1)
        toward = self._toward_threat(shares, outputs)
        total, moved = toward.sum(axis=1), self._threat(outputs) - start
        stretch = np.divide(moved, total, out=np.ones_like(moved), where=moved * total > 1e-12)
        stretched = toward * stretch[:, None]
        sizes = np.abs(stretched) + 1e-12
        gap = moved - stretched.sum(axis=1)
        return start, stretched + gap[:, None] * sizes / sizes.sum(axis=1, keepdims=True)

    @cached_property
    def _starts(self) -> list[int]:
        """Where each encoder's features start, and lastly how many there are."""
        return list(accumulate([len(encoder.features) for encoder in self.encoders], initial=0))

    def _threat(self, outputs: Floats) -> Floats:
        single = outputs.shape[1] == 1
        if self.predictor.link == "probability":
            return log_odds(outputs[:, 0] if single else 1 - outputs[:, 0])
        if single:
            return outputs[:, 0]
        return np.asarray(np.logaddexp.reduce(outputs[:, 1:], axis=1) - outputs[:, 0])

    def _toward_threat(self, shares: Floats, outputs: Floats) -> Floats:
        if shares.shape[2] == 1:
            return shares[:, :, 0]
        if self.predictor.link == "probability":
            return -shares[:, :, 0]
        likeliest = 1 + outputs[:, 1:].argmax(axis=1)
        return np.asarray(shares[np.arange(len(shares)), :, likeliest] - shares[:, :, 0])
