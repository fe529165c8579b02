"""Joins a model's scores with the rules that fired."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.result import Verdict
from tellwhy.core.scores import Floats, probability
from tellwhy.core.signal import Column
from tellwhy.learn.model import Thresholds
from tellwhy.rules.rule import Mask, Rule

BASE_WITHOUT_MODEL = -3.0
THRESHOLDS_WITHOUT_MODEL = Thresholds(0.0, 3.0)
"""Where rules alone decide, weights that sum to 3 are suspicious, and to 6 malicious."""

VERDICTS: tuple[Verdict, ...] = ("benign", "suspicious", "malicious")
"""The verdict for each grade."""

_TIE_BREAK = 0.1


@dataclass
class Decision:
    """The outcome for each row of a batch."""

    thresholds: Thresholds
    scores: Floats
    """In log-odds."""
    grades: NDArray[Any]
    """0 if benign, 1 if suspicious, 2 if malicious."""
    overridden: Mask
    """Whether rules changed the grade."""
    fired: list[tuple[Rule, Mask]]

    def level(self, rule: Rule) -> float:
        """The log-odds at which a floor, a ceiling or an allowance puts an item."""
        if rule.floor == "malicious":
            return self.thresholds.conviction
        if rule.ceiling:
            return self.thresholds.conviction - 2 * _TIE_BREAK
        return self.thresholds.suspicious - (3.0 if rule.allow else 0.0)

    def decider(self, row: int) -> Rule | None:
        """The rule that changed a row's grade, if one did."""
        if not self.overridden[row]:
            return None
        rules = [rule for rule, mask in self.fired if mask[row]]
        grade = self.grades[row]
        for rule in sorted(rules, key=lambda rule: not rule.ceiling):
            if rule.weight is None and _grade_set_by(rule) == grade:
                return rule
        return max(rules, key=lambda rule: abs(rule.weight or 0.0))


def decide(
    model_scores: Floats,
    thresholds: Thresholds,
    rules: Sequence[Rule],
    columns: Mapping[str, Column],
) -> Decision:
    """Apply the weights; then `suspicious` bounds, allowances and `malicious` floors, in turn."""
    fired = [(rule, mask) for rule in rules if (mask := rule.fires(columns)) is not None]
    scores = model_scores + sum(rule.weight * mask for rule, mask in fired if rule.weight)
    grades = thresholds.grade(scores)
    # A ceiling is worth naming only where it holds an item back.
    fired = [(rule, mask & (grades == 2) if rule.ceiling else mask) for rule, mask in fired]
    decision = Decision(thresholds, scores, grades, np.zeros(len(scores), np.bool_), fired)
    overrides = [(rule, mask) for rule, mask in fired if rule.weight is None]
    for rule, mask in sorted(overrides, key=lambda o: (o[0].floor == "malicious", o[0].allow)):
        # Items at one floor keep their order, so that their ranks do not tie.
        level = decision.level(rule) + _TIE_BREAK * probability(scores[mask])
        if rule.floor:
            scores[mask] = np.maximum(scores[mask], level)
            grades[mask] = np.maximum(grades[mask], _grade_set_by(rule))
        else:
            scores[mask] = np.minimum(scores[mask], level)
            grades[mask] = np.minimum(grades[mask], _grade_set_by(rule))
    if fired:
        decision.overridden = grades != thresholds.grade(model_scores)
    return decision


def _grade_set_by(rule: Rule) -> int:
    return VERDICTS.index(rule.floor or rule.ceiling or "benign")
