"""The one interface to every search."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.learn.candidates import inner_folds
from tellwhy.learn.estimators.base import draw_seed, number_classes
from tellwhy.learn.estimators.grown import magnified
from tellwhy.learn.predictors.arrays import Integers, Mask, group_membership
from tellwhy.learn.recipe import CHOICES
from tellwhy.learn.selection.climbing import hill_climbing, polish
from tellwhy.learn.selection.harris_hawks import harris_hawks
from tellwhy.learn.selection.objective import Objective, TreeError
from tellwhy.learn.selection.populations import genetic, particle_swarm

_POPULATION_SEARCHES = {"hho": harris_hawks, "ga": genetic, "pso": particle_swarm}
METHODS = CHOICES["select"]


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Finds a small subset of the features on which a decision tree classifies well.

    Parameters
    ----------
    method : "hho", "hill", "ga", "pso" or "importance"
    budget : the most subsets to evaluate.
    max_features : the most features to keep.
    feature_cost : how much a feature must lower the error to be worth keeping.
    population : how many hawks, individuals or particles search together.
    polish : the share of the budget that a population leaves for climbing from its best subset.
    folds : how many inner folds a subset is judged on.
    max_rows : a larger table is sampled down to about this many rows.
    feature_groups : a number for each column. Columns that share one are one feature.
    progress : called with the steps done and the budget.
    mapper : evaluates each batch of subsets, as `map` does. The result does not depend on it.

    Attributes
    ----------
    support_ : for each column, whether it is kept.
    selected_ : the indices of the features kept.
    history_ : a `Step` for each improvement, and one for the end of the search.
    evaluations_, cache_hits_ : how many subsets were evaluated, and how many repeats were not.
    """

    def __init__(
        self,
        method: str = "hho",
        *,
        budget: int = 600,
        max_features: int | None = None,
        feature_cost: float = 0.0005,
        population: int = 20,
        polish: float = 0.3,
        folds: int = 2,
        max_rows: int = 50_000,
        feature_groups: Integers | None = None,
        random_state: int | None = 0,
        progress: StepProgress | None = None,
        mapper: Mapper = map,
    ) -> None:
        self.method = method
        self.budget = budget
        self.max_features = max_features
        self.feature_cost = feature_cost
        self.population = population
        self.polish = polish
        self.folds = folds
        self.max_rows = max_rows
        self.feature_groups = feature_groups
        self.random_state = random_state
        self.progress = progress
        self.mapper = mapper

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search on these rows alone. Rows that share a value in `groups` share an inner fold."""
        self._check_settings()
        rows, labels = validate_data(self, X, y, dtype=np.float32)
        _, classes = number_classes(labels)
        membership = group_membership(self.feature_groups, rows.shape[1])
        seed = draw_seed(self.random_state)
        random = np.random.default_rng(seed)
        sample, folds = inner_folds(
            rows, classes, groups, count=self.folds, max_rows=self.max_rows, seed=seed
        )
        rows, classes = rows[sample], classes[sample]
        objective = Objective(
            TreeError(rows, classes, folds, membership),
            features=len(membership),
            max_features=min(self.max_features or len(membership), len(membership)),
            feature_cost=self.feature_cost,
            budget=self.budget,
            mapper=self.mapper,
            progress=self.progress,
        )

        if self.method == "importance":
            importances = membership @ _importances(rows, classes, seed)
            _try_the_most_important(objective, importances, self.budget)
        elif self.method == "hill":
            hill_climbing(objective, random)
        else:
            _POPULATION_SEARCHES[self.method](objective, random, self.population, 1 - self.polish)
            polish(objective, random)

        if self.progress:
            self.progress(self.budget, self.budget)
        self.selected_ = np.flatnonzero(objective.best)
        self.support_: Mask = objective.best @ membership
        self.evaluations_, self.cache_hits_ = objective.evaluations, objective.cache_hits
        last = replace(objective.history[-1], evaluations=objective.evaluations)
        self.history_ = list(dict.fromkeys([*objective.history, last]))
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "support_")
        return self.support_

    def _check_settings(self) -> None:
        if self.method not in METHODS:
            raise ValueError(
                f"There is no method '{self.method}'; choose from {', '.join(METHODS)}."
            )
        for name, least in (("budget", 1), ("population", 2), ("folds", 2), ("max_rows", 10)):
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name in ("feature_cost", "polish"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=1)
        if self.max_features is not None:
            check_scalar(self.max_features, "max_features", Integral, min_val=1)


def _importances(X: Floats, y: Integers, seed: int) -> Floats:
    forest = RandomForestClassifier(50, min_samples_leaf=2, random_state=seed)
    importances: Floats = forest.fit(magnified(X)[0], y).feature_importances_
    return importances


def _try_the_most_important(objective: Objective, importances: Floats, budget: int) -> None:
    """Try the top one, the top two and so on, skipping evenly if the budget is short."""
    places = np.argsort(np.argsort(-importances, kind="stable"))
    sizes = np.linspace(objective.max_features, 1, min(budget, objective.max_features)).round()
    objective.costs(places < sizes[::-1, None])
