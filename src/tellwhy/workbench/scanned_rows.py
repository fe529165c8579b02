"""Predictions for mail, links, texts and programs, made by the scanner itself."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from tellwhy.api import Scanner
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.result import Result
from tellwhy.core.scores import Floats
from tellwhy.explain.wording import spelt
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model
from tellwhy.scanner.tree import batches
from tellwhy.workbench import items
from tellwhy.workbench.predictions import (
    Prediction,
    Sample,
    class_probabilities,
    labels_in,
    no_such_row,
    sampled_rows,
)


class ScannedRows:
    """The `Subjects` in files, or in the cells of a table.

    With `as_scan`, the label and score are those of `scan`, rules included. Otherwise they are
    the model's own, as `train` scored them, and only the verdict is `scan`'s.
    """

    def __init__(
        self, model: Model, data: items.Data, text: str | None, label: str | None, *, as_scan: bool
    ) -> None:
        self._model, self._data, self._text, self._label = model, data, text, label
        self._as_scan = as_scan
        self._scanner = Scanner(models=[model], explain=True)

    def predictions(self, progress: Progress) -> Iterator[list[Prediction]]:
        done = 0
        for batch in batches(self._artifacts()):
            progress("Predicting", done, 0)
            yield self._predict(batch, done)
            done += len(batch)

    def probabilities(self) -> Floats:
        found = map(self._probabilities, batches(self._artifacts()))
        return np.concatenate([np.empty((0, len(self._model.classes))), *found])

    def sample(self, seed: int) -> Sample:
        rows = self.sampled(seed)
        features = np.concatenate([self._features(batch) for batch in self._batches_of(rows)])
        if not items.is_table(self._data) or items.holds_ember(self._data):
            return Sample(features, None)
        labels = labels_in(items.table_of(self._data), self._model, self._label)
        return Sample(features, None if labels is None else labels[rows])

    def one(self, row: int) -> tuple[Prediction, Floats, list[str]]:
        found = list(islice(self._artifacts(), row, row + 1)) if row >= 0 else []
        if not found:
            raise no_such_row(row, sum(1 for _ in self._artifacts()))
        if not self._suits(found[0]):
            cause = found[0].error or f"it is not {self._model.kind} but {found[0].kind}"
            raise TellwhyError(f"Row {row} cannot be explained: {cause}.")
        findings = self._scanner.measure(found)
        values = [spelt(findings[column][0]) for column in self._model.columns]
        return self._predict(found, row)[0], self._model.encode(findings), values

    def sampled(self, seed: int) -> Indices:
        """The rows that stand for the whole."""
        # The data is read twice, so that a large mailbox is never held whole.
        readable = np.flatnonzero([self._suits(artifact) for artifact in self._artifacts()])
        return readable[sampled_rows(len(readable), seed)]

    def texts(self, signal: str, rows: Indices) -> list[str]:
        """What a signal of text holds for these rows."""
        return [
            text for one in self._batches_of(rows) for text in self._scanner.measure(one)[signal]
        ]

    def _batches_of(self, rows: Indices) -> Iterator[Sequence[Artifact]]:
        wanted = set(rows.tolist())
        return batches(artifact for row, artifact in enumerate(self._artifacts()) if row in wanted)

    def _artifacts(self) -> Iterator[Artifact]:
        model = self._model
        return items.artifacts_of(self._data, model.kind, self._text, model.card.get("text"))

    def _suits(self, artifact: Artifact) -> bool:
        return artifact.kind == self._model.kind and not artifact.error

    def _features(self, artifacts: Sequence[Artifact]) -> Floats:
        return self._model.encode(self._scanner.measure(artifacts))

    def _probabilities(self, batch: Sequence[Artifact]) -> Floats:
        found = np.full((len(batch), len(self._model.classes)), np.nan)
        if suited := [at for at, artifact in enumerate(batch) if self._suits(artifact)]:
            found[suited] = self._model.probabilities(self._features([batch[at] for at in suited]))
        return found

    def _predict(self, batch: Sequence[Artifact], first_row: int) -> list[Prediction]:
        results = self._scanner.judge(batch)
        suited = [at for at, artifact in enumerate(batch) if self._suits(artifact)]
        if len(self._model.classes) == 2 or not suited:
            threats = [results[at].model_score or 0.0 for at in suited]
            rows = [[1 - threat, threat] for threat in threats]
        else:
            rows = self._probabilities(batch)[suited].tolist()
        probabilities = dict(zip(suited, rows, strict=True))
        return [
            self._prediction(first_row + at, result, probabilities.get(at, []))
            for at, result in enumerate(results)
        ]

    def _prediction(self, row: int, result: Result, probabilities: list[float]) -> Prediction:
        model, score = self._model, result.score
        if probabilities and not self._as_scan:
            chosen = probabilities.index(max(probabilities))
            score = result.model_score
        else:
            threats = probabilities[1:] or [1.0]
            chosen = 1 + threats.index(max(threats)) if result.flagged else 0
        return Prediction(
            row=row,
            label=None if score is None else model.classes[chosen],
            score=score,
            reasons=result.reasons,
            base=result.base,
            probabilities=class_probabilities(model, probabilities),
            verdict=result.verdict,
            name=result.name,
            source=result.source,
            complete=result.complete,
            error=result.error,
        )
