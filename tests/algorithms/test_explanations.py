import numpy as np
import pytest

from tellwhy.explain.importance import permutation_importance
from tellwhy.explain.local import lime, shap_values
from tellwhy.explain.rules import read_rules
from tellwhy.explain.tree_view import view_tree
from tellwhy.learn.predictors.links import predicted_classes
from tests.algorithms.builders import quick, table


def planted():
    """A threat is a row whose first column is over 5 and whose second is at most 2."""
    X = np.random.default_rng(0).integers(10, size=(800, 4)).astype(np.float32)
    return X, ((X[:, 0] > 5) & (X[:, 1] <= 2)).astype(int)


@pytest.mark.parametrize("name", ["forest", "linear"])
@pytest.mark.parametrize("classes", [2, 3])
def test_shap_explains_the_predicted_class_and_adds_up_by_group(name, classes):
    X, y = table(1100, classes=classes)
    model = quick(name).fit(X, y)
    explanation = shap_values(model.predictor_, X, feature_groups=np.array([0, 1, 2, 2, 2, 3]))
    assert explanation.contributions.shape == (1100, 4)
    total = explanation.base + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(total, explanation.output, atol=1e-9)
    np.testing.assert_array_equal(explanation.target, 1 if classes == 2 else model.predict(X))
    assert set(explanation.importance.argsort()[-2:]) == {0, 1}


def test_lime_recovers_the_terms_of_a_linear_model():
    X, y = table()
    predictor = quick("linear").fit(X, y).predictor_
    exact = shap_values(predictor, X[:5]).contributions
    np.testing.assert_allclose(
        lime(predictor, X[:5], X).contributions, exact, atol=0.1 * np.abs(exact).max()
    )


def test_lime_repeats_under_a_seed_whatever_the_batch():
    X, y = table(classes=3)
    predictor = quick("forest").fit(X, y).predictor_
    first = lime(predictor, X[:3], X, random_state=4)
    again = lime(predictor, X[2:3], X, random_state=4)
    np.testing.assert_array_equal(again.contributions, first.contributions[2:])
    assert not np.array_equal(lime(predictor, X[:3], X).contributions, first.contributions)
    assert ((first.fit > 0) & (first.fit < 1)).all()


def test_shuffling_harms_only_the_features_that_are_used():
    X, y = planted()
    predictor = quick("tree").fit(X, y).predictor_
    before = X.copy()
    importance = permutation_importance(predictor, X, y)
    assert (importance[:2] > 0.2).all()
    assert (importance[2:] == 0).all()
    together = permutation_importance(predictor, X, y, feature_groups=np.array([0, 0, 1, 1]))
    assert together == pytest.approx([0.5, 0], abs=0.03)
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize(("name", "surrogate"), [("tree", False), ("boosting", True)])
def test_the_planted_rule_is_read_back(name, surrogate):
    X, y = planted()
    rules = read_rules(quick(name).fit(X, y).predictor_, X, y)
    (threat,) = (rule for rule in rules.rules if rule.label == 1)
    found = [(each.feature, each.above, each.at_most) for each in threat.conditions]
    assert found == [(0, 5.5, np.inf), (1, -np.inf, 2.5)]
    assert (threat.coverage, threat.precision) == (y.mean(), 1)
    assert (rules.surrogate, rules.fidelity) == (surrogate, 1)


@pytest.mark.parametrize("name", ["tree", "rules"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_models_own_rules_give_its_answers(name, classes):
    model = quick(name).fit(*table(classes=classes))
    X, y = table(classes=classes, seed=1)
    rules = read_rules(model.predictor_, X, y)
    assert [rules.rule_for(row).label for row in X] == model.predict(X).tolist()
    assert sum(rule.rows for rule in rules.rules) == len(X)
    right = sum(rule.rows * rule.precision for rule in rules.rules if rule.rows)
    assert right / len(X) == pytest.approx(model.score(X, y))


def test_a_rule_list_keeps_to_its_size_and_ends_in_otherwise():
    X, y = table()
    rules = read_rules(quick("rules", max_rules=3, max_conditions=1).fit(X, y).predictor_, X)
    assert rules.ordered
    assert [len(rule.conditions) for rule in rules.rules] in ([1, 1, 0], [1, 1, 1, 0])


def test_fidelity_admits_a_model_that_no_small_tree_can_imitate():
    X = table(300, 20)[0]
    predictor = quick("linear").fit(X, X.sum(axis=1) > 0).predictor_
    assert 0.4 < read_rules(predictor, X).fidelity < 0.75


def test_rules_cover_rows_with_unknown_values():
    class FlagsTheUnknown:
        link = "probability"

        def outputs(self, X):
            return np.isnan(X[:, :1]).astype(float)

    X, _ = table()
    X[::3, 0] = np.nan
    rules = read_rules(FlagsTheUnknown(), X)
    assert [rules.rule_for(row).label for row in X] == np.isnan(X[:, 0]).tolist()
    assert [(rule.label, rule.precision) for rule in rules.rules] == [(0, 1), (1, 1)]


def test_a_single_row_can_be_explained():
    X, y = planted()
    predictor = quick("forest").fit(X, y).predictor_
    (rule,) = read_rules(predictor, X[:1]).rules
    assert (rule.conditions, rule.label) == ((), predicted_classes(predictor, X[:1])[0])


def test_the_view_counts_rows_down_the_tree_and_marks_what_it_cuts():
    X, y = planted()
    predictor = quick("tree").fit(X, y).predictor_
    root = view_tree(predictor, X, y, max_depth=1).root
    assert (root.feature, root.threshold, root.counts) == (1, 2.5, np.bincount(y).tolist())
    assert root.left.counts == np.bincount(y[X[:, 1] <= 2]).tolist()
    assert (root.left.truncated, root.right.truncated) == (True, False)
    assert view_tree(predictor, X, y).root.left.right.label == 1
