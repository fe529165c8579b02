"""Hill climbing: as a search of its own, and as the last stretch of the others."""

import numpy as np

from tellwhy.learn.predictors.arrays import Mask
from tellwhy.learn.selection.objective import Objective

_LOOK_AHEAD = 8
"""Fixed, so that the result does not depend on the number of workers."""


def hill_climbing(objective: Objective, random: np.random.Generator) -> None:
    """Climb from one random subset after another, until the budget is spent."""
    while objective.spent < 1:
        _climb(objective, objective.subsets(random.random((1, objective.features)))[0], random)


def polish(objective: Objective, random: np.random.Generator) -> None:
    """Climb from the best subset, then again and again from it less two of its features."""
    start = objective.best
    while objective.spent < 1:
        _climb(objective, start, random)
        kept = np.flatnonzero(objective.best)
        start = objective.best.copy()
        start[random.choice(kept, min(2, len(kept) - 1), replace=False)] = False


def _climb(objective: Objective, subset: Mask, random: np.random.Generator) -> None:
    """Drop or add one feature at a time, keeping each change for the better, until none is."""
    cost, cost_before = objective.costs(subset[None])[0], np.inf
    while cost < cost_before:
        cost_before = cost
        # Dropping comes first, as it is the cheaper to judge and the likelier to help.
        waiting = np.lexsort((random.random(len(subset)), ~subset)).tolist()
        while waiting:
            # Workers price these together, but what follows a change for the better is discarded.
            ahead = [_changed(subset, one, objective, random) for one in waiting[:_LOOK_AHEAD]]
            for neighbour, new_cost in zip(ahead, objective.each_cost(ahead), strict=True):
                del waiting[0]
                if objective.spent >= 1:
                    return
                if new_cost < cost:
                    subset, cost = neighbour, new_cost
                    break


def _changed(subset: Mask, feature: int, objective: Objective, random: np.random.Generator) -> Mask:
    """With the feature dropped or added. At the cap another makes room, and a last one stays."""
    neighbour = subset.copy()
    neighbour[feature] ^= True
    if neighbour.sum() > objective.max_features:
        neighbour[random.choice(np.flatnonzero(subset))] = False
    return neighbour if neighbour.any() else subset
