from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.learn.predictors.compiling import compiled
from tellwhy.learn.predictors.sampled_shap import sampled_shapley_values
from tellwhy.learn.predictors.trees import LEAF
from tests.algorithms.builders import quick, shapley_by_definition, table


def expected_output(trees, node, row, known):
    """Follow the row on known features, and average over the training rows on the others."""
    feature, children = trees.feature[node], trees.children[node]
    if feature == LEAF:
        return trees.value[node]
    if feature in known:
        side = int(row[feature] > trees.threshold[node])
        return expected_output(trees, children[side], row, known)
    below = [trees.cover[child] * expected_output(trees, child, row, known) for child in children]
    return sum(below) / trees.cover[node]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(2, 3))
def test_tree_values_are_the_shapley_values(seed, columns, classes):
    """Random labels make deep trees, which test the same feature many times on one path."""
    random = np.random.default_rng(seed)
    X = random.integers(12, size=(50, columns)).astype(np.float32)
    trees = quick("tree", min_samples_leaf=1).fit(X, np.arange(50) % classes).predictor_
    row = random.integers(24, size=columns) / 2
    exact = shapley_by_definition(lambda known: expected_output(trees, 0, row, known), columns)
    np.testing.assert_allclose(trees.contributions(row[None])[1][0], exact, atol=1e-12)


def test_a_tree_hundreds_of_levels_deep_still_adds_up():
    X = np.arange(400.0)[:, None] * [1, -1]
    trees = quick("tree", min_samples_leaf=1).fit(X, np.arange(400) % 2).predictor_
    assert len(trees.levels) > 300
    base, values = trees.contributions(X)
    np.testing.assert_allclose(base + values.sum(axis=1), trees.outputs(X), atol=1e-9)


@pytest.mark.full
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["tree", "forest", "adaboost", "boosting"])
def test_tree_values_match_the_shap_package(name, classes):
    from benchmarks.speed.peers.shap_trees import tree_explainer

    X, y = table(rows=1500, columns=12, classes=classes)
    y[::5] = y[::-5]
    trees = quick(name).fit(X, y).predictor_
    base, values = trees.contributions(X[:150])
    explainer = tree_explainer(trees)
    np.testing.assert_allclose(
        values, explainer.shap_values(X[:150]).reshape(values.shape), atol=1e-9
    )
    np.testing.assert_allclose(base, explainer.expected_value, atol=1e-9)


def test_sampled_values_are_near_the_exact_ones():
    def outputs(X):
        return (X[:, 0] * X[:, 1] + np.tanh(X[:, 2] + X[:, 0]) + 2 * X[:, 3])[:, None]

    background, row = table(16, 5)[0].astype(float), np.array([2.0, -1.5, 1.0, 1.0, 3.0])
    exact = shapley_by_definition(
        lambda known: outputs(np.where([i in known for i in range(5)], row, background)).mean(), 5
    )
    values = sampled_shapley_values(outputs, row[None], background)[1][0, :, 0]
    np.testing.assert_allclose(values[3:], exact[3:], atol=1e-12)
    np.testing.assert_allclose(values[:3], exact[:3], atol=0.15 * np.abs(exact).max())


def test_a_vote_keeps_the_proportions_of_a_linear_member():
    X, y = table()
    alone = quick("linear").fit(X, y).predictor_.contributions(X[:9])[1][:, :, 0]
    voted = quick("vote", members=["linear"]).fit(X, y).predictor_.contributions(X[:9])[1][:, :, 0]
    ratios = voted / alone
    assert (ratios > 0).all()
    np.testing.assert_allclose(ratios, ratios[:, :1] * np.ones(6))


@pytest.mark.parametrize(
    "damage",
    [
        lambda trees: {"children": trees.children + 1},
        lambda trees: {"children": np.zeros_like(trees.children)},
        lambda trees: {"cover": trees.cover[:-1]},
        lambda trees: {"feature": trees.feature - 1},
        lambda trees: {"roots": trees.roots + 1},
        lambda trees: {"output_count": 2},
    ],
)
def test_damaged_trees_never_reach_the_compiled_code(damage):
    trees = quick("tree").fit(*table()).predictor_
    with pytest.raises(ValueError, match="do not form trees"):
        replace(trees, **damage(trees))


def test_trees_refuse_too_few_columns():
    X, y = table()
    with pytest.raises(ValueError, match="columns, not 1"):
        quick("tree").fit(X, y).predictor_.contributions(X[:, :1])


def test_a_kernel_runs_where_its_machine_code_cannot_be_kept():
    """A function with no source file has no place for a cache, as in a read-only install."""
    assert compiled(eval("lambda number: number + 1"))(1) == 2


@pytest.mark.parametrize("features", [70, 600])
def test_a_path_through_very_many_features_adds_up(features):
    X = np.eye(features + 10)[:, :features]
    trees = quick("tree", min_samples_leaf=1).fit(X, np.arange(len(X)) < features).predictor_
    assert trees.most_features_on_a_path == features
    base, values = trees.contributions(X[-20:])
    np.testing.assert_allclose(base + values.sum(axis=1), trees.outputs(X[-20:]), atol=1e-9)
