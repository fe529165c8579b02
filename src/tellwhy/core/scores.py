"""Scores are log-odds inside the scanner, and probabilities outside it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def probability(log_odds: Floats) -> Floats:
    """The logistic function, without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0.0, np.negative(log_odds, dtype=np.float64))))


def log_odds(probabilities: Floats) -> Floats:
    """The inverse of `probability`, kept finite at 0 and 1."""
    clipped = np.clip(np.asarray(probabilities, dtype=np.float64), 1e-7, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))


def threshold_at(benign_scores: Floats, false_alarm_rate: float) -> float:
    """The lowest threshold that at most this share of the benign scores reach."""
    ranked = np.sort(benign_scores)[::-1]
    return math.nextafter(float(ranked[int(len(ranked) * false_alarm_rate)]), math.inf)
