"""Puts the arithmetic behind a verdict into words."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tellwhy.core.artifact import Artifact
from tellwhy.core.findings import Findings
from tellwhy.core.result import REMAINDER, UNREAD, Category, Reason
from tellwhy.core.scores import Floats
from tellwhy.core.signal import UNKNOWN, Sighting, Signal, seen
from tellwhy.learn.hashed import TextEncoder
from tellwhy.learn.model import Model
from tellwhy.rules.decision import Decision
from tellwhy.rules.rule import Rule

_SMALLEST_NAMED = 0.05
_MOST_NAMED = 10
_MOST_UNREAD, _MOST_FOR_ONE_CAUSE = 10, 3
_DIGITS = 4
_NOTHING = seen(value=0.0)


@dataclass(slots=True)
class Case:
    """The reasons for one item, and how far they point to each category."""

    reasons: list[Reason] = field(default_factory=list)
    _votes: dict[tuple[bool, Category], float] = field(default_factory=dict)

    def add(self, reason: Reason, category: Category | None) -> None:
        self.reasons.append(reason)
        if category and reason.weight > 0:
            key = reason.convicts, category
            self._votes[key] = self._votes.get(key, 0.0) + reason.weight

    @property
    def category(self) -> Category | None:
        """That of a rule which convicts, or else the one to which most weight points."""
        votes = self._votes
        return max(votes, key=lambda key: (key[0], votes[key]))[1] if votes else None


def add_model_reasons(
    cases: dict[int, Case], model: Model, features: Floats, findings: Findings
) -> float:
    """Give each case, by row, the model's contributions. Returns the base that they add to."""
    rows = list(cases)
    base, shares = model.threat_shares(features[rows])
    pieces = _strongest_pieces(model, findings, rows, shares)
    ranked = np.argsort(-np.abs(shares), axis=1, kind="stable")[:, :_MOST_NAMED].tolist()
    for position, (row, weights) in enumerate(zip(rows, shares.tolist(), strict=True)):
        case, remainder = cases[row], sum(weights)
        for index in ranked[position]:
            weight = round(weights[index], _DIGITS)
            if abs(weight) < _SMALLEST_NAMED and case.reasons:
                break
            signal = findings.signals[model.encoders[index].column]
            if index in pieces:
                marks = pieces[index][position]
                sighting = seen(", ".join(marks), float(weight > 0), marks=marks)
                sighting = sighting if marks else UNKNOWN
            else:
                sighting = findings.observe(signal.id, row) or _NOTHING
            if text := _sentence(signal, sighting):
                case.add(_reason(signal.id, weight, text, sighting), _category(signal, sighting))
                remainder -= weight
        text = "Smaller signs, and signs that are absent, taken together."
        case.reasons.append(Reason(REMAINDER, round(remainder, _DIGITS), "", text))
    return base


def add_rule_reasons(
    cases: dict[int, Case], decision: Decision, base: float, findings: Findings
) -> None:
    """Give each case the rules that fired on it.

    A floor or an allowance weighs what it alone would add to the base, and a ceiling -1.
    """
    for rule, mask in decision.fired:
        weight = decision.level(rule) - base if rule.weight is None else rule.weight
        if rule.weight is None:
            weight = max(weight, 1.0) if rule.floor else min(weight, -1.0)
        for row in mask.nonzero()[0].tolist():
            if row in cases and weight:
                _add_rule_reason(cases[row], rule, round(weight, _DIGITS), findings, row)


def unread_reasons(artifact: Artifact) -> list[Reason]:
    """Reasons that name the parts left unread, at any depth: the first few for each cause."""
    causes = [artifact.error, *artifact.unread] if artifact.error else artifact.unread
    name = artifact.name
    reasons = [Reason(UNREAD, 0.0, name, f"{_not_read(name)}{c.rstrip('.')}.") for c in causes]
    for child in artifact.children:
        if child.result and not child.result.complete:
            reasons += [reason for reason in child.result.reasons if reason.id == UNREAD]
    said: Counter[str] = Counter()
    kept = []
    for reason in reasons:
        cause = reason.text.removeprefix(_not_read(reason.evidence))
        said[cause] += 1
        if said[cause] <= _MOST_FOR_ONE_CAUSE:
            kept.append(reason)
    return kept[:_MOST_UNREAD]


def _not_read(name: str) -> str:
    return f"Not read in full, “{name[:100]}”: "


def _add_rule_reason(case: Case, rule: Rule, weight: float, findings: Findings, row: int) -> None:
    sightings = [
        (findings.signals[id], sighting)
        for id in rule.met(findings, row)
        if (sighting := findings.observe(id, row))
    ]
    evidence = "; ".join(dict.fromkeys(s.evidence for _, s in sightings if s.evidence))
    slots = {name: slot for _, s in reversed(sightings) for name, slot in s.slots.items()}
    text = rule.text.format_map(defaultdict(str, slots, evidence=evidence))
    category = rule.category
    if sightings:
        text = text or _sentence(*sightings[0])
        category = category or _category(*sightings[0])
    reason = _reason(rule.id, weight, text or f"Rule {rule.id} matched.", seen(evidence, **slots))
    reason.rule, reason.convicts = True, rule.floor == "malicious"
    case.add(reason, category)


def _strongest_pieces(
    model: Model, findings: Findings, rows: Sequence[int], shares: Floats
) -> dict[int, list[list[str]]]:
    pieces = {}
    for index, encoder in enumerate(model.encoders):
        if isinstance(encoder, TextEncoder):
            texts = findings[encoder.column]
            pieces[index] = encoder.strongest(
                [texts[row] for row in rows], np.sign(shares[:, index])
            )
    return pieces


def _sentence(signal: Signal, sighting: Sighting) -> str:
    if math.isnan(sighting.value):
        return ""
    absent = sighting is _NOTHING or (sighting.value == 0 and bool(signal.otherwise))
    template = signal.otherwise if absent else signal.text
    return template.format_map({"evidence": sighting.evidence, **sighting.slots})


def _category(signal: Signal, sighting: Sighting) -> Category | None:
    category: Category | None = sighting.slots.get("category", signal.category)
    return category if sighting.value else None


def _reason(id: str, weight: float, text: str, sighting: Sighting) -> Reason:
    return Reason(id, weight, sighting.evidence, text, tuple(sighting.slots.get("marks", ())))
