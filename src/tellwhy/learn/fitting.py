"""From training rows to a model: prepare, select, choose, tune and fit. No test row comes here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import Progress
from tellwhy.learn.columns import feature_groups
from tellwhy.learn.estimators import MODEL_NAMES, Classifier, available_models, make_estimator
from tellwhy.learn.labels import UNKNOWN_ATTACK, Labelling
from tellwhy.learn.leaks import find_leaks, named_like_a_label
from tellwhy.learn.model import Model
from tellwhy.learn.normal_rows import NormalRows, WithNormalRows
from tellwhy.learn.notes import Notes
from tellwhy.learn.preparation import Prepared, Rows, balanced, prepare, without_outliers
from tellwhy.learn.recipe import TABLE, Recipe
from tellwhy.learn.selection import FeatureSelector
from tellwhy.learn.text_networks.choices import BASES, REPAIRED, SMALL_NETWORKS
from tellwhy.learn.text_networks.fitting import checked_settings, fit_network, wants_network
from tellwhy.learn.tuning import SPACES, tune
from tellwhy.learn.validation import compare, verdict_thresholds

KindOf = Callable[[Sequence[str]], str]
"""Names the kind of a model that has these columns to learn from."""

_BACKGROUND_ROWS = 200


def check_recipe(recipe: Recipe, *, of_texts: bool) -> None:
    """Refuse an unknown model or setting before any time is spent."""
    if wants_network(recipe, of_texts=of_texts):
        checked_settings(recipe)
    elif of_texts and recipe.model not in (None, "auto", *MODEL_NAMES):
        names = ", ".join(dict.fromkeys([*MODEL_NAMES, *SMALL_NETWORKS, *BASES]))
        raise TellwhyError(
            f"There is no model {recipe.model!r}; choose from {names}, or give a Hugging Face"
            " folder or owner/name."
        )
    elif recipe.model and recipe.model != "auto":
        searched = {name: values[0] for name, values in (recipe.space or {}).items()}
        _estimator(recipe.model, {**recipe.settings, **searched}, recipe.seed)


def fit_model(
    rows: Rows,
    labelling: Labelling,
    kind_of: KindOf,
    recipe: Recipe,
    progress: Progress,
    mapper: Mapper = map,
) -> tuple[Model, Notes]:
    """Follow the recipe. A model of any kind but `table` also gets thresholds for `scan`."""
    if wants_network(recipe, of_texts=REPAIRED in rows.hashers):
        return fit_network(rows, labelling, recipe, progress)
    if recipe.unknown_attacks and not labelling.has_benign:
        raise TellwhyError("--unknown-attacks learns the normal rows; name them with --benign.")
    try:
        return _follow(recipe, rows, labelling, kind_of, progress, mapper)
    except TellwhyError:
        raise
    except Exception as error:
        # The libraries refuse a setting's value, or too few rows, each with an error of its own.
        if not (recipe.settings or recipe.space or type(error) is ValueError):
            raise
        raise TellwhyError(f"Cannot train this model: {error}") from error


def _follow(
    recipe: Recipe,
    rows: Rows,
    labelling: Labelling,
    kind_of: KindOf,
    progress: Progress,
    mapper: Mapper,
) -> tuple[Model, Notes]:
    # Over the score of a word model, trees mostly add noise, above all on few rows.
    usual = "linear" if rows.hashers else "boosting"
    notes = Notes(recipe.model or usual, dict(recipe.settings))
    progress("Preparing", 0, 0)
    prepared = _prepared(rows, recipe, notes)
    kind = kind_of([encoder.column for encoder in prepared.encoders])
    notes.rows, notes.candidates = len(prepared.labels), len(prepared.encoders)
    if recipe.selection:
        prepared = _selected(prepared, recipe, notes, progress, mapper)

    def fit(prepared: Prepared, name: str, *, joined: bool) -> Model:
        estimator = _estimator(name, notes.settings, recipe.seed)
        estimator.fit(prepared.features, prepared.labels, sample_weight=prepared.weights)
        model = Model(kind, labelling.classes, prepared.encoders, estimator.predictor_)
        return _with_normal_rows(model, prepared, recipe) if joined else model

    if recipe.model == "auto":
        fits = {name: partial(fit, name=name, joined=False) for name in available_models()}
        notes.leaderboard = compare(prepared, dict(fits), recipe.seed, progress)
        notes.model = notes.leaderboard[0].model
    if recipe.search or recipe.space:
        _tune(prepared, recipe, notes, progress, mapper)

    fit_chosen = partial(fit, name=notes.model, joined=recipe.unknown_attacks)
    progress(f"Fitting the {notes.model} model", 0, 0)
    model = fit_chosen(prepared)
    if kind != TABLE:
        progress("Setting the thresholds", 0, 0)
        model.thresholds, warnings = verdict_thresholds(prepared, fit_chosen, recipe.seed)
        notes.warnings += warnings
    model.card = {"benign": labelling.has_benign, "background": _background(prepared, recipe.seed)}
    return model, notes


def _estimator(name: str, settings: Mapping[str, Any], seed: int) -> Classifier:
    try:
        estimator = make_estimator(name, random_state=seed)
    except ValueError as error:
        raise TellwhyError(str(error)) from error
    known = estimator.get_params()
    if unknown := [setting for setting in settings if setting not in known]:
        raise TellwhyError(
            f"The {name} model has no setting {unknown[0]!r}; it has {', '.join(known)}."
        )
    estimator.set_params(**settings)
    return estimator


def _prepared(rows: Rows, recipe: Recipe, notes: Notes) -> Prepared:
    if recipe.drop_outliers:
        before, rows = len(rows), without_outliers(rows, recipe.seed)
        notes.outliers = before - len(rows)
    if recipe.balance:
        rows = balanced(rows, recipe.balance, recipe.seed)
    prepared, notes.left_out = prepare(rows, recipe)
    notes.leaks = find_leaks(prepared, recipe.seed)
    for column, accuracy in notes.leaks.items():
        advice = "If it is not known when you predict, leave it out with --drop."
        if named_like_a_label(column) and column not in recipe.keep:
            notes.left_out[column], advice = "gives the label away", "It is left out."
        notes.warnings.append(
            f"The column {column!r} gives the label away: alone it gets {accuracy:.1%} of rows"
            f" right. {advice}"
        )
    kept = [at for at, one in enumerate(prepared.encoders) if one.column not in notes.left_out]
    if not kept:
        raise no_features(notes.left_out)
    return prepared.only(kept)


def no_features(left_out: Mapping[str, str]) -> TellwhyError:
    """The error for a table of which nothing can be learned from."""
    causes = "".join(f"; {name!r} is left out ({why})" for name, why in list(left_out.items())[:20])
    return TellwhyError(f"There is no column to learn from{causes}.")


def _selected(
    prepared: Prepared, recipe: Recipe, notes: Notes, progress: Progress, mapper: Mapper
) -> Prepared:
    selector = FeatureSelector(
        str(recipe.selection),
        budget=recipe.budget,
        max_features=recipe.max_features,
        feature_groups=feature_groups(prepared.encoders),
        random_state=recipe.seed,
        progress=partial(progress, "Selecting features"),
        mapper=mapper,
    ).fit(prepared.features, prepared.labels, prepared.groups)
    notes.convergence = selector.history_
    return prepared.only(selector.selected_.tolist())


def _tune(
    prepared: Prepared, recipe: Recipe, notes: Notes, progress: Progress, mapper: Mapper
) -> None:
    space = recipe.space or SPACES[notes.model]
    fixed = {name: [value] for name, value in recipe.settings.items()}
    tuned = tune(
        _estimator(notes.model, notes.settings, recipe.seed),
        prepared.features,
        prepared.labels,
        space=[{**grid, **fixed} for grid in ([space] if isinstance(space, Mapping) else space)],
        search="random" if recipe.search == "random" else "grid",
        trials=recipe.trials,
        groups=prepared.groups,
        sample_weight=prepared.weights,
        random_state=recipe.seed,
        progress=partial(progress, "Tuning"),
        mapper=mapper,
    )
    notes.settings |= tuned.best
    notes.trials = tuned.trials


def _with_normal_rows(model: Model, prepared: Prepared, recipe: Recipe) -> Model:
    normal = NormalRows.fit(
        prepared.features[prepared.labels == 0],
        prepared.encoders,
        recipe.unknown_false_alarms,
        recipe.seed,
    )
    classes = [*model.classes, UNKNOWN_ATTACK] if len(model.classes) > 2 else model.classes
    return replace(model, classes=classes, predictor=WithNormalRows(model.predictor, normal))


def _background(prepared: Prepared, seed: int) -> Any:
    """Typical values for LIME. Each column is drawn apart, so that no training row is stored."""
    random = np.random.default_rng(seed)
    owners = feature_groups(prepared.encoders)
    drawn = random.integers(len(prepared.labels), size=(_BACKGROUND_ROWS, len(prepared.encoders)))
    return prepared.features[drawn[:, owners], np.arange(len(owners))]
