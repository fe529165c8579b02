"""Cross-validation within the training rows: comparing models, and setting verdict thresholds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.scores import Floats, threshold_at
from tellwhy.learn import splits
from tellwhy.learn.metrics import Indices, confusion_matrix, label_scores, per_class
from tellwhy.learn.model import Model, Thresholds
from tellwhy.learn.preparation import Prepared

Fit = Callable[[Prepared], Model]

_FOLDS = 3
_ROWS_TO_COMPARE = 12_000
_ROWS_FOR_THRESHOLDS = 40_000
_SUSPICIOUS_RATE, _MALICIOUS_RATE = 0.01, 0.001


@dataclass(frozen=True)
class Standing:
    """How one model did on folds of the training rows."""

    model: str
    f1: float
    """The mean over the classes."""
    accuracy: float


def compare(
    prepared: Prepared, fits: dict[str, Fit], seed: int, progress: Progress
) -> list[Standing]:
    """The models, best first. Of equals, the one listed earlier wins."""
    sample = prepared[splits.subsample(prepared.labels, _ROWS_TO_COMPARE, seed)]
    standings = []
    for done, (name, fit) in enumerate(fits.items()):
        progress("Comparing models", done, len(fits))
        truth, probabilities = _held_out(sample, fit, Model.probabilities, seed)
        confusion = confusion_matrix(truth, probabilities.argmax(axis=1), probabilities.shape[1])
        f1 = per_class(confusion)["f1"][np.unique(truth)].mean()
        standings.append(Standing(name, float(f1), label_scores(confusion)["accuracy"]))
    return sorted(standings, key=lambda standing: -standing.f1)


def verdict_thresholds(prepared: Prepared, fit: Fit, seed: int) -> tuple[Thresholds, list[str]]:
    """Where `suspicious` and `malicious` start, by held-out benign rows, and any warnings."""
    sample = prepared[splits.subsample(prepared.labels, _ROWS_FOR_THRESHOLDS, seed)]
    return thresholds_for(*_held_out(sample, fit, Model.threat_log_odds, seed))


def thresholds_for(truth: Indices, scores: Floats) -> tuple[Thresholds, list[str]]:
    """The same, from the labels and log-odds of rows that the model never saw."""
    benign, threats = scores[truth == 0], scores[truth > 0]
    warnings = []
    # However clean the held-out rows are, a row that is likelier benign than not is not flagged.
    suspicious = max(threshold_at(benign, _SUSPICIOUS_RATE), 0.0) if len(benign) else 0.0
    if len(threats) and suspicious > max(threats.max(), 0.0):
        suspicious = max(float(threats.max()), 0.0)
        warnings.append(
            "No threshold catches anything within 1% of false alarms. In `scan`, expect this model"
            f" to flag {(benign >= suspicious).mean():.1%} of benign items."
        )
    if len(benign) * _MALICIOUS_RATE < 1:
        return Thresholds(suspicious, None), warnings
    malicious = max(threshold_at(benign, _MALICIOUS_RATE), suspicious + 1)
    return Thresholds(suspicious, malicious), warnings


def _held_out(
    prepared: Prepared, fit: Fit, answer: Callable[[Model, Floats], Floats], seed: int
) -> tuple[Indices, Floats]:
    """The labels of rows, and the answers of models that were fitted without their groups."""
    folds = splits.folds(prepared.labels, prepared.groups, _FOLDS, seed)
    if not folds:
        raise TellwhyError("Each class is one row or one group, so none can be held out.")
    answers = [answer(fit(prepared[fitted]), prepared.features[scored]) for fitted, scored in folds]
    return np.concatenate([prepared.labels[scored] for _, scored in folds]), np.concatenate(answers)
