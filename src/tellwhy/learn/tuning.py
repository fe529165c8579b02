"""Random and grid search over a model's settings, judged on inner folds of the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid

from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.learn.candidates import inner_folds
from tellwhy.learn.estimators.base import Classifier, number_classes
from tellwhy.learn.predictors.arrays import Integers
from tellwhy.learn.splits import Folds

Settings = dict[str, Any]
Space = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]
"""The values to try for each setting, or several such grids."""

_FOLDS = 3
_MAX_ROWS = 30_000
_NETWORK: Space = {"learning_rate": [0.001, 0.003], "batch_size": [32, 128], "epochs": [None, 20]}

SPACES: dict[str, Space] = {
    "tree": {
        "criterion": ["gini", "entropy"],
        "max_depth": [4, 8, 12, None],
        "min_samples_leaf": [1, 2, 4, 16],
        "max_features": ["sqrt", None],
    },
    "rules": {"max_rules": [10, 20, 40], "max_conditions": [2, 3, 4, 6]},
    "linear": {"C": [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]},
    "bayes": [
        {"kind": ["gaussian"], "var_smoothing": [1e-9, 1e-4, 0.01, 0.1, 1.0]},
        {"kind": ["multinomial"], "alpha": [0.01, 0.1, 1.0, 10.0]},
    ],
    "adaboost": {"n_estimators": [100, 200], "max_depth": [1, 3, 5], "learning_rate": [0.1, 0.5]},
    "forest": {"max_depth": [12, None], "min_samples_leaf": [1, 4], "max_features": ["sqrt", 0.3]},
    "boosting": {
        "learning_rate": [0.03, 0.1],
        "max_leaves": [7, 31, 63],
        "max_features": [0.5, 1.0],
        "l2_penalty": [1.0, 10.0],
    },
    "vote": {
        "members": [
            ("forest", "boosting"),
            ("forest", "boosting", "linear"),
            ("forest", "boosting", "adaboost"),
        ]
    },
    "ann": _NETWORK,
    "cnn": _NETWORK,
    "rnn": _NETWORK,
}


@dataclass(frozen=True)
class Trial:
    settings: Settings
    score: float
    """Macro F1 over the held-out rows of all the inner folds."""


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    """The best first. Among equals, the estimator's own settings come first."""

    @property
    def best(self) -> Settings:
        return self.trials[0].settings


def tune(
    estimator: Classifier,
    X: Floats,
    y: ArrayLike,
    *,
    space: Space,
    search: Literal["random", "grid"] = "random",
    trials: int = 12,
    groups: ArrayLike | None = None,
    sample_weight: Floats | None = None,
    random_state: int = 0,
    progress: StepProgress | None = None,
    mapper: Mapper = map,
) -> Tuning:
    """Try the estimator's own settings and the whole grid, or `trials` in all at random.

    Rows that share a value in `groups` share an inner fold. A large table is sampled down.
    """
    if search not in ("random", "grid"):
        raise ValueError(f"search must be 'random' or 'grid', not '{search}'.")
    random = np.random.default_rng(random_state)
    _, classes = number_classes(np.asarray(y))
    sample, folds = inner_folds(
        X, classes, groups, count=_FOLDS, max_rows=_MAX_ROWS, seed=random_state
    )
    weights = np.ones(len(X)) if sample_weight is None else sample_weight

    grid: list[Settings] = list(ParameterGrid(space))
    own = {
        name: value
        for name, value in estimator.get_params().items()
        if any(name in each for each in grid)
    }
    others = [each for each in grid if own | each != own]
    if search == "random":
        others = [others[index] for index in random.permutation(len(others))[: max(0, trials - 1)]]
    candidates = [own, *others]

    scores = mapper(
        partial(_score, estimator, X[sample], classes[sample], weights[sample], folds), candidates
    )
    tried = []
    for settings, score in zip(candidates, scores, strict=True):
        tried.append(Trial(settings, score))
        if progress:
            progress(len(tried), len(candidates))
    return Tuning(sorted(tried, key=lambda trial: -trial.score))


def _score(
    estimator: Classifier,
    X: Floats,
    y: Integers,
    weights: Floats,
    folds: Folds,
    settings: Settings,
) -> float:
    truth, predicted = [], []
    for fitted, held_out in folds:
        truth.append(y[held_out])
        model = clone(estimator).set_params(**settings).fit(X[fitted], y[fitted], weights[fitted])
        predicted.append(model.predict(X[held_out]))
    return float(f1_score(np.concatenate(truth), np.concatenate(predicted), average="macro"))
