"""`tellwhy.load_model`: predicting and explaining with a trained or a shipped model."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress, quietly
from tellwhy.core.scores import Floats
from tellwhy.learn import model_file
from tellwhy.learn.model import Model
from tellwhy.site.home import Home
from tellwhy.workbench import items
from tellwhy.workbench.predictions import Prediction, Subjects
from tellwhy.workbench.scanned_rows import ScannedRows
from tellwhy.workbench.table_rows import TableRows

if TYPE_CHECKING:
    from tellwhy.explain.account import Account


class FittedModel:
    """Predicts and explains. Its methods take a path or a frame, or a list of links or texts.

    `text` names the column of a table that holds the links, texts or mail.
    """

    def __init__(self, model: Model, *, as_scan: bool = False) -> None:
        self.model = model
        self.as_scan = as_scan

    @property
    def features(self) -> list[str]:
        """The columns or signals that it reads."""
        return self.model.columns

    @property
    def classes(self) -> list[str]:
        """The labels that it gives, the benign one first."""
        return self.model.classes

    @property
    def summary(self) -> dict[str, Any]:
        """What `tellwhy train --format json` printed. A shipped model has its card instead."""
        return dict(self.model.card.get("summary", {}))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. An interrupted write leaves the earlier file whole."""
        model_file.save(self.model, Path(path))

    def predict(self, data: items.Data, *, text: str | None = None) -> list[Prediction]:
        """A label, a score and reasons for each row, in order."""
        return list(chain.from_iterable(self.predict_batches(data, text=text)))

    def predict_batches(
        self, data: items.Data, *, text: str | None = None, progress: Progress = quietly
    ) -> Iterator[list[Prediction]]:
        """The same, as they come."""
        return self._subjects(data, text).predictions(progress)

    def probabilities(self, data: items.Data, *, text: str | None = None) -> Floats:
        """An array of shape (rows, classes), without the cost of reasons. NaN is an unread row."""
        return self._subjects(data, text).probabilities()

    def explain(
        self,
        data: items.Data,
        *,
        row: int | None = None,
        method: str = "shap",
        text: str | None = None,
        label: str | None = None,
        seed: int = 0,
        progress: Progress = quietly,
    ) -> "Account":
        """Explain one row, counted from 0, or else the whole model as it acts on this data.

        `method` is `shap`, `lime`, `rules` or `permutation`; the last needs the `label` column.
        """
        from tellwhy.workbench.explaining import explain

        subjects = self._subjects(data, text, label)
        return explain(self.model, subjects, row, method, seed, progress)

    def _subjects(self, data: items.Data, text: str | None, label: str | None = None) -> Subjects:
        model = self.model
        # A model of a PE table's own columns can also be shown the programs themselves.
        programs = model.kind == "program" and (not items.is_table(data) or items.holds_ember(data))
        if model.kind in items.ARTIFACT_KINDS and (programs or not model.card.get("reads_columns")):
            return ScannedRows(model, data, text, label, as_scan=self.as_scan)
        return TableRows(model, data, label)


def load_model(model: Model | str | os.PathLike[str]) -> FittedModel:
    """Open a model file, or the model that `scan` uses for `mail`, `url`, `text` or `program`."""
    if isinstance(model, Model):
        return FittedModel(model)
    as_scan = model in items.ARTIFACT_KINDS and not Path(model).is_file()
    loaded = model_file.load(Home().model_path(str(model)) if as_scan else Path(model))
    if not isinstance(loaded, Model):
        raise TellwhyError(f"{model} is a tellwhy file, but not a model that predicts labels.")
    return FittedModel(loaded, as_scan=as_scan)
