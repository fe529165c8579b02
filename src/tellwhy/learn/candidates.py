"""What selection and tuning share: the inner folds on which they judge their candidates."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from tellwhy.core.scores import Floats
from tellwhy.learn.estimators.base import number_rows
from tellwhy.learn.metrics import Indices
from tellwhy.learn.splits import Folds, folds, subsample


def inner_folds(
    X: Floats, y: Indices, groups: ArrayLike | None, *, count: int, max_rows: int, seed: int
) -> tuple[Indices, Folds]:
    """Sample about `max_rows` rows, and give folds of that sample which keep each group whole.

    Without groups, equal rows form one, so that no row is judged by its own copy.
    """
    check_consistent_length(groups, y)
    sample = subsample(y, max_rows, seed)
    units = number_rows(X[sample]) if groups is None else np.asarray(groups)[sample]
    found = folds(y[sample], units, count, seed)
    if len({label for _, held_out in found for label in np.unique(y[sample][held_out])}) < 2:
        what = "different rows" if groups is None else "groups"
        raise ValueError(f"To hold some rows out, two classes each need at least two {what}.")
    return sample, found
