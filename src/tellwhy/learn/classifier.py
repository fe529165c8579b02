"""The whole of `tellwhy train`, less its test split, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from tellwhy.core.progress import quietly
from tellwhy.core.scores import Floats
from tellwhy.learn import splits
from tellwhy.learn.columns import as_table, encoded_batches, model_inputs, require_column
from tellwhy.learn.estimators.base import draw_seed, number_classes
from tellwhy.learn.fitting import fit_model
from tellwhy.learn.labels import Labelling, benign_class
from tellwhy.learn.preparation import Rows, without_copies
from tellwhy.learn.recipe import TABLE, Recipe
from tellwhy.learn.screening import screen
from tellwhy.learn.words import Words


class Classifier(ClassifierMixin, BaseEstimator):
    """Prepares, selects, tunes and fits. The parameters are those of `tellwhy.train`.

    It takes an array, or a Polars or pandas frame, which may hold strings and missing values.
    Once fitted it has `features_`, the columns that it reads; `model_`, for `tellwhy.load_model`;
    and `notes_`, which says what was left out, the leaks found and the leaderboard.

    `text` names a column of a frame whose words are learned beside the other columns.
    """

    def __init__(
        self,
        model: str = "boosting",
        *,
        text: str | None = None,
        settings: Mapping[str, Any] | None = None,
        search: str | None = None,
        space: Mapping[str, Sequence[Any]] | None = None,
        trials: int = Recipe.trials,
        select: str | None = None,
        max_features: int | None = None,
        budget: int = Recipe.budget,
        unknown_attacks: bool = False,
        unknown_false_alarms: float = Recipe.unknown_false_alarms,
        benign: str | None = None,
        keep: Sequence[str] = (),
        scale: str | None = None,
        balance: str | None = None,
        drop_outliers: bool = False,
        max_correlation: float = Recipe.max_correlation,
        keep_duplicates: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.text = text
        self.settings = settings
        self.search = search
        self.space = space
        self.trials = trials
        self.select = select
        self.max_features = max_features
        self.budget = budget
        self.unknown_attacks = unknown_attacks
        self.unknown_false_alarms = unknown_false_alarms
        self.benign = benign
        self.keep = keep
        self.scale = scale
        self.balance = balance
        self.drop_outliers = drop_outliers
        self.max_correlation = max_correlation
        self.keep_duplicates = keep_duplicates
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value in `groups` never straddle an inner split."""
        options = self.get_params()
        seed, text = draw_seed(options.pop("random_state")), options.pop("text")
        recipe = Recipe(**options | {"settings": self.settings or {}}, seed=seed)
        written = validate_data(self, y=y)
        table = self._table(X, reset=True)
        self.classes_, labels = number_classes(written)
        check_consistent_length(table, labels, groups)
        # An array's columns have no names to tell identifiers by, and were chosen by the caller.
        keep = self.keep if hasattr(X, "columns") else table.columns
        hashers = {require_column(table, text).name: Words()} if text else {}
        screened = screen(table, [*keep, *hashers])

        names = [str(name) for name in self.classes_]
        benign = benign_class(names, "", self.benign)
        self._order = np.argsort([name != benign for name in names], kind="stable")
        labelling = Labelling([names[at] for at in self._order], benign is not None)
        units = (
            splits.number_copies(table)
            if groups is None
            else splits.number_alike(pl.Series(np.asarray(groups)))
        )
        places = self._order.argsort()[labels]
        rows = Rows(screened.table, places, units, np.ones(len(labels)), hashers)
        if not self.keep_duplicates:
            rows = without_copies(rows)
        self.model_, self.notes_ = fit_model(rows, labelling, lambda _: TABLE, recipe, quietly)
        self.notes_.left_out |= screened.left_out
        self.features_ = self.model_.columns
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        inputs = model_inputs(self.model_, self._table(X, reset=False))
        batches = encoded_batches(self.model_, inputs)
        found = np.concatenate([self.model_.probabilities(features) for features in batches])
        if found.shape[1] > len(self.classes_):
            # `classes_` has no place for an unknown attack, so the likeliest known one takes it.
            found[np.arange(len(found)), 1 + found[:, 1:-1].argmax(axis=1)] += found[:, -1]
        return found[:, self._order.argsort()]

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _table(self, X: Any, *, reset: bool) -> pl.DataFrame:
        if hasattr(X, "columns"):
            return as_table(validate_data(self, X, reset=reset, skip_check_array=True))
        numbers = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(numbers.shape[1])])
        return pl.DataFrame(numbers, schema=list(names), orient="row")
