"""Permutation importance: how much worse a model does when one feature is shuffled."""

import numpy as np

from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.learn.model import Predictor
from tellwhy.learn.predictors.arrays import Integers, group_membership
from tellwhy.learn.predictors.links import predicted_classes

_SHUFFLES = 5


def permutation_importance(
    predictor: Predictor,
    X: Floats,
    y: Integers,
    feature_groups: Integers | None = None,
    random_state: int = 0,
    progress: StepProgress | None = None,
) -> Floats:
    """Each feature's mean fall in balanced accuracy. The columns of a group move together."""
    membership = group_membership(feature_groups, X.shape[1])
    random = np.random.default_rng(random_state)
    _, classes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    say = 1 / (len(sizes) * sizes[classes])
    right = (predicted_classes(predictor, X) == y).astype(np.float64)

    falls = np.zeros((len(membership), _SHUFFLES))
    for feature, columns in enumerate(membership):
        values = X[:, columns]
        for shuffle in range(_SHUFFLES):
            shuffled = random.permutation(values)
            # In sparse columns most rows keep their value, and need not be predicted again.
            changed = np.flatnonzero((shuffled != values).any(axis=1))
            rows = X[changed]
            rows[:, columns] = shuffled[changed]
            still_right = predicted_classes(predictor, rows) == y[changed]
            falls[feature, shuffle] = say[changed] @ (right[changed] - still_right)
        if progress:
            progress(feature + 1, len(membership))
    return np.asarray(falls.mean(axis=1))
