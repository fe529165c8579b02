"""Judges a batch of one kind: signals, then the model, then the rules, then the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.findings import Findings
from tellwhy.core.result import Result
from tellwhy.core.scores import probability
from tellwhy.detect.detector import Detector
from tellwhy.learn.model import Model
from tellwhy.rules.decision import (
    BASE_WITHOUT_MODEL,
    THRESHOLDS_WITHOUT_MODEL,
    VERDICTS,
    Decision,
    decide,
)
from tellwhy.rules.rule import Rule
from tellwhy.scanner.reasons import Case, add_model_reasons, add_rule_reasons, unread_reasons

_EXCERPT_LETTERS = 3000


@dataclass(frozen=True)
class Judge:
    """A detector, with the model and the rules that apply to it."""

    detector: Detector
    model: Model | None
    rules: Sequence[Rule]
    explain: bool
    excerpts: bool

    def __post_init__(self) -> None:
        lacking = [
            c for c in (self.model.columns if self.model else ()) if c not in self.detector.signals
        ]
        if lacking:
            kind = self.detector.kind
            raise TellwhyError(
                f"The {kind} model reads {lacking[0]}, which is no signal of {kind}."
            )

    def judge(self, findings: Findings) -> None:
        """Set the `result` and `severity` of each artifact. Its children have theirs already."""
        artifacts, model = findings.batch.artifacts, self.model
        base, thresholds = BASE_WITHOUT_MODEL, THRESHOLDS_WITHOUT_MODEL
        log_odds = np.full(len(artifacts), base)
        if model:
            features = model.encode(findings)
            log_odds = model.threat_log_odds(features)
            thresholds = model.thresholds or thresholds
        decision = decide(log_odds, thresholds, self.rules, findings)
        model_scores = probability(log_odds).tolist() if model else [None] * len(artifacts)
        results = self._benign_results(artifacts, decision, model_scores)

        explained = ((decision.grades > 0) | decision.overridden | self.explain).nonzero()[0]
        cases = {row: Case() for row in explained.tolist()}
        if cases:
            base = add_model_reasons(cases, model, features, findings) if model else base
            add_rule_reasons(cases, decision, base, findings)
        for row, case in cases.items():
            self._close(results[row], case, decision, row)
            results[row].base = base if model else None
            if self.excerpts and self.detector.excerpt:
                results[row].excerpt = self.detector.excerpt(findings.batch, row)[:_EXCERPT_LETTERS]
        for artifact, result in zip(artifacts, results, strict=True):
            if artifact.children or artifact.unread or artifact.error:
                _attach_parts(artifact, result)
        if self.detector.annotate:
            for row, result in enumerate(results):
                self.detector.annotate(findings.batch, row, result)

    def _benign_results(
        self,
        artifacts: Sequence[Artifact],
        decision: Decision,
        model_scores: Sequence[float | None],
    ) -> list[Result]:
        kind, by = self.detector.kind, "model" if self.model else "rules"
        scores = probability(decision.scores).tolist()
        severities = decision.thresholds.severity(decision.scores).tolist()
        results = [
            Result(kind, a.source, a.name, "benign", None, score, own, by, True, (), ())
            for a, score, own in zip(artifacts, scores, model_scores, strict=True)
        ]
        for artifact, result, severity in zip(artifacts, results, severities, strict=True):
            artifact.result = result
            artifact.severity = severity
        return results

    def _close(self, result: Result, case: Case, decision: Decision, row: int) -> None:
        result.verdict = VERDICTS[decision.grades[row]]
        result.reasons = tuple(sorted(case.reasons, key=lambda reason: -abs(reason.weight)))
        if result.flagged:
            result.category = case.category or self.detector.category
        if rule := decision.decider(row):
            result.decided_by = rule.id


def give_up(artifact: Artifact, kind: str) -> None:
    """Set the `result` of an artifact with an error, on which not even the rules could be tried."""
    artifact.result = Result(
        kind, artifact.source, artifact.name, "unscanned", None, None, None, None, False, (), ()
    )
    _attach_parts(artifact, artifact.result)


def _attach_parts(artifact: Artifact, result: Result) -> None:
    result.children = tuple([child.result for child in artifact.children if child.result])
    if artifact.unread or artifact.error or not all(child.complete for child in result.children):
        result.complete = False
        result.reasons += tuple(unread_reasons(artifact))
    if artifact.error:
        result.error = artifact.error
        if not result.flagged:
            result.verdict, result.score, result.decided_by = "unscanned", None, None
