"""From training rows to a model that is one network."""

from dataclasses import asdict

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.extras import require_extra
from tellwhy.core.progress import Progress
from tellwhy.learn import splits
from tellwhy.learn.columns import values_of
from tellwhy.learn.estimators import MODEL_NAMES
from tellwhy.learn.labels import Labelling
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model
from tellwhy.learn.notes import Notes
from tellwhy.learn.predictors.additive import Linear
from tellwhy.learn.predictors.links import as_logit_outputs
from tellwhy.learn.preparation import Rows, balanced
from tellwhy.learn.recipe import Recipe
from tellwhy.learn.text_networks.choices import (
    REPAIRED,
    Settings,
    extra_for,
    is_text_network,
    settings_of,
)
from tellwhy.learn.text_networks.encoder import TextNetwork
from tellwhy.learn.validation import thresholds_for

_VALIDATION_SHARE = 0.1
_BACKGROUND_ROWS = 200
_OPTIONS_OF_TABLES = (
    "select",
    "max_features",
    "search",
    "unknown_attacks",
    "scale",
    "drop_outliers",
)


def wants_network(recipe: Recipe, *, of_texts: bool) -> bool:
    """Whether the recipe names one. `cnn` does for texts, and is the table's CNN otherwise."""
    if recipe.model in (None, "auto", *MODEL_NAMES):
        return recipe.model == "cnn" and of_texts
    return is_text_network(str(recipe.model))


def checked_settings(recipe: Recipe) -> Settings:
    """The network's settings. What it cannot do is refused before any time is spent."""
    model = str(recipe.model)
    require_extra(f"The {model} model", extra_for(model))
    for option in _OPTIONS_OF_TABLES:
        if getattr(recipe, option):
            raise TellwhyError(f"--{option.replace('_', '-')} does not apply to the {model} model.")
    if recipe.space:
        raise TellwhyError(f"The {model} model takes one value for each setting.")
    return settings_of(model, recipe.settings)


def fit_network(
    rows: Rows, labelling: Labelling, recipe: Recipe, progress: Progress
) -> tuple[Model, Notes]:
    """A tenth of the rows is held out, to choose the epoch and set the thresholds."""
    name, settings = str(recipe.model), checked_settings(recipe)
    if REPAIRED not in rows.hashers:
        raise TellwhyError(f"The {name} model reads texts: name their column with --text.")
    progress("Loading the network", 0, 0)
    from tellwhy.learn.text_networks.starts import first_network
    from tellwhy.learn.text_networks.training import Texts, trained

    if recipe.balance:
        rows = balanced(rows, recipe.balance, recipe.seed)
    held = splits.hold_out(rows.labels, rows.groups, _VALIDATION_SHARE, recipe.seed)
    if not held.any():
        raise TellwhyError("Each class is one row or one group, so none can be held out.")
    fitted, held_out = (
        Texts(values_of(part.table[settings.column]), part.labels, part.weights)
        for part in (rows[np.flatnonzero(~held)], rows[np.flatnonzero(held)])
    )
    start = first_network(name, fitted.texts, len(labelling.classes), settings, recipe.seed)
    network, history = trained(start, fitted, held_out, settings, recipe.seed, progress)

    progress("Setting the thresholds", 0, 0)
    model = as_model(network, labelling.classes, rows.labels)
    features = network.encode(held_out.texts)
    model.thresholds, warnings = thresholds_for(held_out.labels, model.threat_log_odds(features))
    typical = np.random.default_rng(recipe.seed).choice(features, _BACKGROUND_ROWS)
    model.card = {"benign": labelling.has_benign, "background": typical}
    return model, Notes(name, asdict(settings), len(rows), warnings=warnings, history=history)


def as_model(network: TextNetwork, classes: list[str], labels: Indices) -> Model:
    """The model whose outputs are the network's. Reasons start from the shares of the classes."""
    priors = as_logit_outputs(np.log1p(np.bincount(labels, minlength=len(classes))))
    return Model("text", classes, [network], Linear(priors, np.eye(len(priors)), priors))
