"""The peer: mealpy's Harris Hawks around a scikit-learn tree, as papers customarily run it.

mealpy pins an old NumPy, so `benchmarks.accuracy.selection` runs this file in another environment. It reads
the rows from an .npz file, and prints the subset and the CPU time of the search as JSON.
"""

import json
import sys
import time

import numpy as np
from mealpy import HHO, FloatVar
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier


def search(X, y, seed, population, epochs):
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
    best = HHO.OriginalHHO(epoch=epochs, pop_size=population).solve(problem, seed=seed)
    return np.flatnonzero(best.solution > 0.5).tolist()


if __name__ == "__main__":
    rows = np.load(sys.argv[1])
    X, y = rows["X"], rows["y"]
    start = time.process_time()
    columns = search(X, y, *map(int, sys.argv[2:]))
    print(json.dumps({"columns": columns, "seconds": time.process_time() - start}))
