"""What `predict` answers, and what it and `explain` need of the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import msgspec
import numpy as np
import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.result import Reason, Verdict
from tellwhy.core.scores import Floats
from tellwhy.learn.columns import find_column, require_column
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model

_MOST_EXPLAINED = 2000


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    """The answer for one row."""

    row: int
    """Counted from 0."""
    label: str | None
    score: float | None
    """The probability of a threat; among classes of which none is benign, that of the label."""
    reasons: tuple[Reason, ...]
    base: float | None = None
    """What the weights of the model's reasons are added to."""
    probabilities: dict[str, float] | None = None
    """Of each class, where there are more than two."""
    verdict: Verdict | None = None
    """What `scan` says with this model."""
    name: str | None = None
    source: str | None = None
    complete: bool = True
    error: str | None = None


@dataclass(frozen=True)
class Sample:
    """Some rows, as the model meets them."""

    features: Floats
    labels: pl.Series | None


class Subjects(Protocol):
    """The rows or items that a model is asked about."""

    def predictions(self, progress: Progress) -> Iterator[list[Prediction]]: ...

    def probabilities(self) -> Floats:
        """The model's own, of shape (rows, classes). A row that cannot be read has NaN."""

    def sample(self, seed: int) -> Sample:
        """A bounded number of the rows."""

    def one(self, row: int) -> tuple[Prediction, Floats, list[str]]:
        """A row's prediction, its features and the value of each of the model's columns."""


def sampled_rows(count: int, seed: int) -> Indices:
    """Which of so many rows stand for the whole in an explanation."""
    if not count:
        raise TellwhyError("The data has no rows to explain.")
    return np.sort(np.random.default_rng(seed).permutation(count)[:_MOST_EXPLAINED])


def no_such_row(row: int, count: int) -> TellwhyError:
    """The error for a row past the end."""
    return TellwhyError(f"There is no row {row}: the data has {count:,} rows, counted from 0.")


def labels_in(table: pl.DataFrame, model: Model, label: str | None) -> pl.Series | None:
    """The column named, or else the one that the model was trained on, if it is there."""
    name = label or find_column(table, model.card.get("label", "label"))
    return require_column(table, name) if name else None


def class_probabilities(model: Model, row: list[float]) -> dict[str, float] | None:
    """The `probabilities` of a prediction."""
    return dict(zip(model.classes, row, strict=True)) if len(row) > 2 else None
