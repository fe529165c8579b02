"""Explanations in the one shape that `explain` prints, whatever the model and the method."""

from collections.abc import Mapping

import msgspec
import numpy as np

from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.explain.importance import permutation_importance
from tellwhy.explain.local import Explanation
from tellwhy.explain.wording import condition
from tellwhy.learn.columns import feature_groups
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model


class Share(msgspec.Struct):
    """What one column weighs."""

    name: str
    weight: float
    value: str | None = None
    text: str | None = None
    """The sentence that `predict` gives for it, if it is among the reasons."""


class NamedRule(msgspec.Struct):
    """If all the conditions hold, then the label."""

    conditions: list[str]
    label: str
    rows: int
    coverage: float
    precision: float | None
    """None if it covers no row."""


class Account(msgspec.Struct, kw_only=True):
    """Why one row got its label or, when `row` is None, what the whole model goes by."""

    method: str
    row: int | None = None
    label: str | None = None
    score: float | None = None
    verdict: str | None = None
    rows: int
    """How many rows it was worked out on."""
    toward: str | None = None
    """The class for which a positive weight speaks."""
    scale: str | None = None
    """Of the weights: `logit`, `probability` or `balanced accuracy`."""
    base: float | None = None
    output: float | None = None
    """The model's output. For SHAP it equals `base` plus the weights."""
    fit: float | None = None
    """How well LIME's line (R²) or a stand-in tree (agreement) follows the model."""
    features: list[Share] = []
    rules: list[NamedRule] = []
    ordered: bool = False
    """Whether the first rule that matches wins."""
    against: str | None = None
    """Whether the rules' precision is measured against the `labels` or the `model`."""


def of_row(
    model: Model, found: Explanation, values: Mapping[str, str | None], sentences: Mapping[str, str]
) -> Account:
    """The first row of a SHAP or LIME explanation. `values` has each feature, in order."""
    shares = zip(values, found.contributions[0].tolist(), values.values(), strict=True)
    return Account(
        method=found.method,
        rows=1,
        toward=model.classes[found.target[0]],
        scale=found.scale,
        base=float(found.base[0]),
        output=float(found.output[0]),
        fit=None if found.fit is None else float(found.fit[0]),
        features=strongest_first([Share(*share, sentences.get(share[0])) for share in shares]),
    )


def of_rows(model: Model, found: Explanation) -> Account:
    """The mean size of each column's share."""
    return Account(
        method=found.method,
        rows=len(found.output),
        scale=found.scale,
        fit=None if found.fit is None else float(np.mean(found.fit)),
        features=strongest_first(list(map(Share, model.columns, found.importance.tolist()))),
    )


def by_permutation(
    model: Model, features: Floats, truth: Indices, seed: int, progress: StepProgress
) -> Account:
    """How far the model's accuracy falls when each column is shuffled."""
    falls = permutation_importance(
        model.predictor,
        features,
        truth,
        feature_groups=feature_groups(model.encoders),
        random_state=seed,
        progress=progress,
    )
    shares = sorted(map(Share, model.columns, falls.tolist()), key=lambda one: -one.weight)
    return Account(
        method="permutation", rows=len(truth), scale="balanced accuracy", features=shares
    )


def by_rules(model: Model, features: Floats, truth: Indices | None, row: Floats | None) -> Account:
    """The model's own rules or a stand-in tree's: all of them, or the one that a row meets."""
    from tellwhy.explain.rules import read_rules  # It loads scikit-learn.

    found = read_rules(model.predictor, features, truth)
    rules = found.rules if row is None else [found.rule_for(row)]
    return Account(
        method="rules",
        rows=len(features),
        fit=float(found.fidelity) if found.surrogate else None,
        rules=[
            NamedRule(
                [condition(model, one.feature, one.above, one.at_most) for one in rule.conditions],
                model.classes[rule.label],
                int(rule.rows),
                float(rule.coverage),
                float(rule.precision) if rule.rows else None,
            )
            for rule in rules
        ],
        ordered=found.ordered,
        against="model" if truth is None else "labels",
    )


def strongest_first(shares: list[Share]) -> list[Share]:
    """By the size of their weights."""
    return sorted(shares, key=lambda share: -abs(share.weight))
