"""One training run: set the test rows aside, fit on the rest, and score."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import Progress
from tellwhy.learn import splits
from tellwhy.learn.assessment import Assessment, assess
from tellwhy.learn.dataset import Dataset, Division, check_size, divide
from tellwhy.learn.fitting import KindOf, fit_model
from tellwhy.learn.labels import choose_classes
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model
from tellwhy.learn.notes import Notes
from tellwhy.learn.preparation import Rows, without_copies
from tellwhy.learn.recipe import Recipe

_FEW_TEST_ROWS = 30


@dataclass(frozen=True)
class Run:
    """A model, with how it was made and how it scored."""

    recipe: Recipe
    model: Model
    notes: Notes
    split: str
    duplicates: int
    """How many training rows were copies of another."""
    assessment: Assessment
    tested: Indices | None
    """The `numbers` of the rows that were set aside and scored."""

    def summary(self) -> dict[str, Any]:
        """What `train --format json` prints."""
        notes = asdict(self.notes)
        return {
            "features": self.model.columns,
            "test": self.assessment.as_dict(),
            "kind": self.model.kind,
            "classes": self.model.classes,
            "split": self.split,
            "training_rows": notes.pop("rows"),
            "duplicates": self.duplicates,
            **notes,
            "recipe": asdict(self.recipe),
        }


def run_training(
    data: Dataset,
    test: Dataset | None,
    kind_of: KindOf,
    recipe: Recipe,
    progress: Progress,
    mapper: Mapper,
) -> Run:
    """Train on `data`, and score on `test` or else on rows that are set aside from `data`."""
    check_size(data)
    # This names a bad label column before the split can fail for the same cause.
    choose_classes(data.labels, recipe.classes, recipe.benign)
    division = divide(data, recipe) if test is None else Division(data, test, "the test data given")
    training = division.training
    labelling = choose_classes(training.labels, recipe.classes, recipe.benign)
    labels, _ = labelling.indices(training.labels)
    rows = Rows(training.table, labels, training.units(), np.ones(len(labels)), data.hashers)
    if not recipe.keep_duplicates:
        rows = without_copies(rows)
    model, notes = fit_model(rows, labelling, kind_of, recipe, progress, mapper)

    progress("Scoring the test rows", 0, 0)
    labelling = replace(labelling, classes=model.classes)
    assessment = assess(model, labelling, division.test, training.labels)
    notes.warnings += _doubts(assessment, model, labelling.has_benign)
    if test is not None or recipe.keep_duplicates:
        notes.warnings += _overlap(training.table, division.test.table)
    tested = division.test.numbers if test is None else None
    return Run(recipe, model, notes, division.how, len(training) - len(rows), assessment, tested)


def _doubts(assessment: Assessment, model: Model, has_benign: bool) -> list[str]:
    doubts = []
    present = np.unique(assessment.truth)
    if len(present) == 1:
        only = assessment.classes[present[0]]
        doubts.append(f"Every test row is {only!r}, so most of the figures say nothing.")
    elif len(assessment.truth) < _FEW_TEST_ROWS:
        doubts.append(f"Only {len(assessment.truth)} rows are tested, so go by the intervals.")
    if absent := assessment.classes[len(model.classes) :]:
        doubts.append(
            f"Training has no row of {', '.join(absent)}; those test rows count as wrong."
        )
    if not has_benign and (len(model.classes) == 2 or model.thresholds):
        doubts.append(
            f"No class is plainly the harmless one, so {model.classes[0]!r} is taken for it."
            " Name another with --benign."
        )
    return doubts


def _overlap(training: pl.DataFrame, test: pl.DataFrame) -> list[str]:
    shared = [name for name in training.columns if name in test.columns]
    both = pl.concat([training.select(shared), test.select(shared)], how="vertical_relaxed")
    if both.is_empty():
        return []
    copies = splits.number_copies(both)
    seen = np.isin(copies[len(training) :], copies[: len(training)]).sum()
    warning = f"{seen:,} of the {len(test):,} test rows are copies of training rows"
    return [f"{warning}, which flatters the figures."] if seen else []
