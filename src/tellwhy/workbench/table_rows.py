"""Predictions for the rows of a table whose own columns are the model's inputs."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

from tellwhy.core.progress import Progress
from tellwhy.core.result import REMAINDER, Reason
from tellwhy.core.scores import Floats
from tellwhy.explain.wording import differences, spelt
from tellwhy.learn.columns import encoded, find_column, model_inputs
from tellwhy.learn.model import Model
from tellwhy.learn.normal_rows import WithNormalRows
from tellwhy.workbench import items
from tellwhy.workbench.predictions import (
    Prediction,
    Sample,
    class_probabilities,
    labels_in,
    no_such_row,
    sampled_rows,
)

_ROWS_AT_ONCE = 4096
_MOST_NAMED = 5
_DIGITS = 4


class TableRows:
    """The `Subjects` in a table."""

    def __init__(self, model: Model, data: items.Data, label: str | None) -> None:
        self._model, self._data, self._label = model, data, label

    def predictions(self, progress: Progress) -> Iterator[list[Prediction]]:
        done = 0
        for inputs in self._batches():
            progress("Predicting", done, 0)
            yield _predict(self._model, inputs, done)
            done += len(inputs)

    def probabilities(self) -> Floats:
        found = (self._model.probabilities(encoded(self._model, one)) for one in self._batches())
        return np.concatenate([np.empty((0, len(self._model.classes))), *found])

    def sample(self, seed: int) -> Sample:
        rows = sampled_rows(len(self._inputs), seed)
        labels = labels_in(self._table, self._model, self._label)
        features = encoded(self._model, self._inputs[rows])
        return Sample(features, None if labels is None else labels[rows])

    def one(self, row: int) -> tuple[Prediction, Floats, list[str]]:
        if not 0 <= row < len(self._inputs):
            raise no_such_row(row, len(self._inputs))
        inputs = self._inputs.slice(row, 1)
        values = [spelt(value) for value in inputs.row(0)]
        return _predict(self._model, inputs, row)[0], encoded(self._model, inputs), values

    @cached_property
    def _table(self) -> pl.DataFrame:
        return items.table_of(self._data)

    @cached_property
    def _inputs(self) -> pl.DataFrame:
        return self._inputs_in(self._table)

    def _batches(self) -> Iterator[pl.DataFrame]:
        pieces = items.pieces_of(self._data)
        first = next(pieces)
        # Flows are measured among their neighbours, so they are read together.
        for table in [self._table] if self._wants_flows(first) else chain([first], pieces):
            yield from self._inputs_in(table).iter_slices(_ROWS_AT_ONCE)

    def _inputs_in(self, table: pl.DataFrame) -> pl.DataFrame:
        table = _flow_features(table) if self._wants_flows(table) else table
        return model_inputs(self._model, table, items.name_of(self._data))

    def _wants_flows(self, table: pl.DataFrame) -> bool:
        model = self._model
        return model.kind == "traffic" and not all(find_column(table, one) for one in model.columns)


def _flow_features(table: pl.DataFrame) -> pl.DataFrame:
    from tellwhy.detect.network.flow_features import ASSUMED_ZERO, features_of_table

    features = features_of_table(table)
    return table if features is None else features.with_columns(**dict.fromkeys(ASSUMED_ZERO, 0))


def _predict(model: Model, inputs: pl.DataFrame, first_row: int) -> list[Prediction]:
    features = encoded(model, inputs)
    probabilities = model.probabilities(features)
    chosen, rows = probabilities.argmax(axis=1), np.arange(len(features))
    labels = [model.classes[index] for index in chosen]
    if len(model.classes) == 2 or model.card.get("benign"):
        start, shares = model.threat_shares(features)
        bases, scores = np.full(len(rows), start), probabilities[:, 1:].sum(axis=1).clip(0, 1)
        threat = model.classes[1] if len(model.classes) == 2 else "a threat"
        directions = [(f"to {model.classes[0]}", f"to {threat}")] * len(rows)
    else:
        base, by_class = model.column_shares(features)
        bases, shares, scores = base[chosen], by_class[rows, :, chosen], probabilities[rows, chosen]
        directions = [(f"away from {label}", f"to {label}") for label in labels]
    reasons = _reasons(
        model, inputs, shares, directions, _usual_values(model, features, chosen > 0)
    )
    answers = zip(
        labels, scores.tolist(), reasons, bases.tolist(), probabilities.tolist(), strict=True
    )
    return [
        Prediction(row, label, score, why, base, class_probabilities(model, each))
        for row, (label, score, why, base, each) in enumerate(answers, first_row)
    ]


def _reasons(
    model: Model,
    inputs: pl.DataFrame,
    shares: Floats,
    directions: list[tuple[str, str]],
    usual: dict[int, tuple[str | None, ...]],
) -> Iterator[tuple[Reason, ...]]:
    names = model.columns
    ranked = np.argsort(-np.abs(shares), axis=1, kind="stable")[:, :_MOST_NAMED]
    named = np.take_along_axis(shares, ranked, axis=1).round(_DIGITS)
    remainders = (shares.sum(axis=1) - named.sum(axis=1)).round(_DIGITS).tolist()
    per_row = zip(inputs.iter_rows(), ranked.tolist(), named.tolist(), strict=True)
    for row, (values, columns, weights) in enumerate(per_row):
        reasons: list[Reason] = []
        for column, weight in zip(columns, weights, strict=True):
            if reasons and not weight:
                break
            name, value = names[column], spelt(values[column])
            text = f"{name} is {value}, which points {directions[row][weight > 0]}."
            if weight > 0 and row in usual and (normal := usual[row][column]):
                text += f" The most similar normal row has {normal}."
            reasons.append(Reason(name, weight, value, text))
        if remainders[row]:
            reasons.append(Reason(REMAINDER, remainders[row], "", "The other columns together."))
        yield tuple(sorted(reasons, key=lambda reason: -abs(reason.weight)))


def _usual_values(
    model: Model, features: Floats, flagged: np.ndarray
) -> dict[int, tuple[str | None, ...]]:
    """For each flagged row, the values of the nearest normal row, where they are different."""
    if not isinstance(model.predictor, WithNormalRows):
        return {}
    rows = np.flatnonzero(flagged)
    nearest = model.predictor.normal.usual(features[rows])
    return dict(zip(rows.tolist(), differences(model, nearest, features[rows]), strict=True))
