from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tellwhy.learn.selection import METHODS, FeatureSelector
from tellwhy.learn.selection.histogram_tree import BinnedTable
from tests.algorithms.builders import quick, table

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_keeps_the_scikit_learn_contract(method):
    check_estimator(FeatureSelector(method, budget=8, population=3), on_skip=None)


@every_method
@pytest.mark.parametrize("classes", [2, 3])
def test_finds_the_features_that_matter(method, classes):
    selector = FeatureSelector(method, budget=200, feature_cost=0.01)
    assert selector.fit(*table(900, 16, classes)).selected_.tolist() == [0, 1]


@pytest.mark.parametrize("method", ["hho", "ga", "pso"])
def test_a_population_improves_on_its_start_unaided(method):
    history = FeatureSelector(method, polish=0, budget=300).fit(*table(600, 30)).history_
    start = [step for step in history if step.evaluations <= 20][-1]
    assert history[-1].cost < start.cost - 0.01
    assert history[-1].features < start.features


@settings(max_examples=40)
@given(st.sampled_from(METHODS), st.integers(1, 60), st.integers(1, 8), st.integers(1, 10))
def test_respects_its_limits(method, budget, max_features, columns):
    judged, told = [], []

    def recording(error, subsets):
        for subset in subsets:
            judged.append(tuple(subset))
            yield error(subset)

    X, y = table(60, 10)
    selector = FeatureSelector(
        method,
        budget=budget,
        max_features=max_features,
        mapper=recording,
        progress=lambda *step: told.append(step),
    ).fit(X[:, :columns], y)
    assert len(judged) == len(set(judged)) == selector.evaluations_ <= budget
    assert all(1 <= sum(subset) <= max_features for subset in judged)
    assert tuple(selector.support_) in judged
    costs = [step.cost for step in selector.history_]
    assert costs == sorted(costs, reverse=True)
    assert selector.history_[-1].evaluations == selector.evaluations_
    assert told == sorted(told)
    assert told[-1] == (budget, budget)


@every_method
def test_the_seed_decides_and_the_mapper_does_not(method):
    def history(**settings):
        return FeatureSelector(method, budget=60, **settings).fit(*table(200, 20)).history_

    with ThreadPoolExecutor(2) as pool:

        def far_away(error, subsets):
            return pool.map(deepcopy(error), subsets)

        assert history(mapper=far_away) == history() != history(random_state=1)


@every_method
def test_one_hot_columns_stay_together(method):
    random = np.random.default_rng(0)
    service = random.integers(4, size=300)
    X = np.column_stack([random.random((300, 3)), np.eye(4)[service]])
    selector = FeatureSelector(method, max_features=1, feature_groups=[0, 1, 2, 3, 3, 3, 3])
    selector.fit(X, service % 2)
    assert selector.selected_.tolist() == [3]
    assert selector.support_.tolist() == [False] * 3 + [True] * 4


def test_groups_expose_a_feature_that_only_names_the_source():
    random = np.random.default_rng(0)
    source = np.repeat(np.arange(60), 10)
    y = random.integers(2, size=60)[source]
    X = np.column_stack([source, np.round(y + random.normal(0, 0.4, 600)), random.random(600)])
    selector = FeatureSelector(max_features=1)
    assert selector.fit(X, y).selected_.tolist() == [0]
    assert selector.fit(X, y, groups=source).selected_.tolist() == [1]


def test_a_rare_threat_keeps_its_feature():
    X, _ = table(5000, 4)
    assert FeatureSelector(feature_cost=0.02).fit(X, X[:, 2] > 2.4).selected_.tolist() == [2]


def test_random_labels_score_as_chance_on_unseen_rows():
    X, y = table(600, 20)[0], np.random.default_rng(5).integers(2, size=600)
    pipeline = make_pipeline(FeatureSelector(budget=100), quick("tree"))
    assert cross_val_score(pipeline, X, y, cv=3).mean() == pytest.approx(0.5, abs=0.06)


def plain_tree_mistakes(X, y, X_held, y_held):
    """The same tree, grown the obvious way: the first of the purest cuts, midway between values."""
    if len(set(y)) > 1:
        cuts = [
            (column, (low + high - 1) // 2)
            for column in range(X.shape[1])
            for low, high in pairwise(np.unique(X[:, column]))
        ]

        def purity(cut):
            left = X[:, cut[0]] <= cut[1]
            return sum(
                Fraction(int((np.bincount(y[s]) ** 2).sum()), int(s.sum())) for s in (left, ~left)
            )

        if cuts:
            column, limit = max(cuts, key=purity)
            left, held_left = X[:, column] <= limit, X_held[:, column] <= limit
            sides = (left, held_left), (~left, ~held_left)
            return sum(plain_tree_mistakes(X[s], y[s], X_held[h], y_held[h]) for s, h in sides)
    return int((y_held != np.bincount(y).argmax()).sum())


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_the_histogram_tree_is_a_gini_tree(seed, classes):
    random = np.random.default_rng(seed)
    X = random.permuted(np.tile(np.arange(80) % 5, (4, 1)), axis=1).T
    y = (X[:, 0] + X[:, 2] + random.integers(2, size=80)) % classes
    columns, fitted, held = [0, 2, 3], np.arange(50), np.arange(50, 80)
    mistakes = BinnedTable(X, y).mistakes(np.array(columns), fitted, held).sum()
    assert mistakes == plain_tree_mistakes(X[:50, columns], y[:50], X[50:, columns], y[50:])


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({"method": "ants"}, None, "no method 'ants'; choose from hho"),
        ({"max_features": 0}, None, "max_features == 0, must be >= 1"),
        ({"feature_groups": [0, 1]}, None, "2 entries for 6 columns"),
        ({}, ["one site"] * 400, "at least two groups"),
    ],
)
def test_wrong_calls_are_named(settings, groups, message):
    with pytest.raises(ValueError, match=message):
        FeatureSelector(**settings).fit(*table(), groups)
