"""mealpy's Harris Hawks around a scikit-learn tree, as papers customarily run it."""

from pathlib import Path

import numpy as np
from mealpy import HHO, FloatVar
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.speed.resident import answer_each

# As many hawks as tellwhy has, and as many moves in all as its default budget.
HAWKS, EPOCHS = 20, 30


def search(X, y, seed):
    X_fit, X_held, y_fit, y_held = train_test_split(
        X, y, test_size=0.3, random_state=seed, stratify=y
    )

    def cost(position):
        kept = position > 0.5
        if not kept.any():
            return 1.0
        tree = DecisionTreeClassifier(random_state=seed).fit(X_fit[:, kept], y_fit)
        return 0.99 * (1 - tree.score(X_held[:, kept], y_held)) + 0.01 * kept.mean()

    bounds = FloatVar(lb=[0.0] * X.shape[1], ub=[1.0] * X.shape[1])
    problem = {"obj_func": cost, "bounds": bounds, "minmax": "min", "log_to": None}
    best = HHO.OriginalHHO(epoch=EPOCHS, pop_size=HAWKS).solve(problem, seed=seed)
    return np.flatnonzero(best.solution > 0.5).tolist()


def select(path: Path) -> dict:
    rows = np.load(path.with_suffix(".npz"))
    return {"done": len(rows["y"]), "features": len(search(rows["X"], rows["y"], seed=0))}


if __name__ == "__main__":
    answer_each(select)
