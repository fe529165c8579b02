"""`tellwhy.train`"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tellwhy.core.drafts import save_file
from tellwhy.core.errors import TellwhyError
from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import Progress, quietly
from tellwhy.learn.fitting import check_recipe
from tellwhy.learn.metrics import Scores
from tellwhy.learn.recipe import TABLE, Recipe
from tellwhy.learn.run import Run, run_training
from tellwhy.learn.text_networks.choices import AS_WRITTEN
from tellwhy.read.programs.columns import usual_name
from tellwhy.workbench.fitted import FittedModel
from tellwhy.workbench.items import Data
from tellwhy.workbench.labelled import Layout, read_labelled

_PE_COLUMNS = 5
"""A table with this many of the usual names is taken to describe programs."""


class TrainedModel(FittedModel):
    """A model fresh from `train`, which still has its test rows to report on."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.model)
        self.run = run

    @property
    def test(self) -> Scores:
        """The figures of the test rows: `test["accuracy"]`, `test.intervals["accuracy"]`."""
        return self.run.assessment.scores

    def write_report(self, path: str | os.PathLike[str], progress: Progress = quietly) -> None:
        """Write the figures, plots and explanations as one HTML page."""
        from tellwhy.report.training_page import training_page

        save_file(Path(path), training_page(self.run, progress))


def train(
    data: Data,
    label: str | None = None,
    *,
    test: Data | None = None,
    kind: str | None = None,
    text: str | None = None,
    group: str | None = None,
    time: str | None = None,
    drop: Sequence[str] = (),
    progress: Progress = quietly,
    mapper: Mapper = map,
    **options: Any,
) -> TrainedModel:
    """Train on a table, folders with one folder a class, or EMBER's raw features.

    `data` and `test` are paths or frames. The arguments are those of `tellwhy train`, and
    `options` are the fields of `Recipe`: `model`, `select`, `seed` and so on. `mapper`, such as
    `Workers.map`, shares out the evaluations of selection and tuning.
    """
    recipe = Recipe(**options)
    check_recipe(recipe, of_texts=kind == "text" or bool(text and not kind))
    signal = AS_WRITTEN if recipe.settings.get("repair") is False else None
    asked = Layout(label, kind, text, group, time, drop, recipe.keep, signal)
    read = read_labelled(data, asked, progress)
    layout, warnings, test_rows = read.layout, read.warnings, None
    if test is not None:
        test_layout = replace(layout, group=None, time=None, drop=())
        read_test = read_labelled(test, test_layout, progress, as_test=True)
        warnings, test_rows = warnings + read_test.warnings, read_test.dataset
        if not len(test_rows):
            raise TellwhyError("The test data has no labelled rows.")
    recipe = replace(recipe, keep=layout.keep)
    run = run_training(read.dataset, test_rows, read.kind_of, recipe, progress, mapper)

    of_columns = layout.kind == TABLE
    # A signal that never fired in this data is no news, as a column that is left out is.
    run.notes.left_out = read.left_out | (run.notes.left_out if of_columns else {})
    run.notes.warnings = warnings + run.notes.warnings
    if (
        run.model.kind == TABLE
        and sum(map(bool, map(usual_name, run.model.columns))) >= _PE_COLUMNS
    ):
        run.notes.warnings.append(
            "Some of these columns are not measured by scan. For a model that scan can use on"
            " programs, add --kind program."
        )
    run.model.card |= {
        "summary": run.summary(),
        "label": read.dataset.labels.name,
        "text": layout.text,
        "reads_columns": of_columns or layout.kind == "traffic",
    }
    if layout.kind in ("text", "mail") and run.tested is not None and not recipe.keep_duplicates:
        # So that `harden` can test on the same rows, if it is given the same table.
        run.model.card |= {"checksum": read.checksum, "tested": run.tested}
    return TrainedModel(run)
