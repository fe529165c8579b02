"""Harris Hawks selection beside mealpy's, and beside scikit-learn's sequential selector.

Run as `python -m benchmarks.accuracy.selection DATA_DIR MEALPY_PYTHON`, where `MEALPY_PYTHON` is the
interpreter of an environment with mealpy and scikit-learn. Every selector gets the same training
rows, and every subset is scored by the same two models on rows that no selector saw.
"""

import argparse
import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.tree import DecisionTreeClassifier

from benchmarks.accuracy.selection_tables import Split, load_tables, split
from tellwhy.learn.selection import METHODS, FeatureSelector

DEFAULTS = FeatureSelector()
Found = tuple[list[int], float]
"""The columns kept, and the CPU seconds taken."""


def timed(selector, rows: Split) -> Found:
    start = time.process_time()
    selector.fit(rows.X, rows.y)
    return selector.get_support(indices=True).tolist(), time.process_time() - start


def ours(method: str, rows: Split, seed: int) -> Found:
    return timed(FeatureSelector(method, random_state=seed), rows)


def sequential(rows: Split, seed: int) -> Found:
    """Add features while each gains what our selector asks of one, on as many folds."""
    tree = DecisionTreeClassifier(random_state=seed)
    return timed(
        SequentialFeatureSelector(tree, tol=DEFAULTS.feature_cost, cv=DEFAULTS.folds), rows
    )


def mealpy(python: Path, rows: Split, seed: int) -> Found:
    """Give it as many hawks as ours has, and as many moves in all as our budget."""
    settings = seed, DEFAULTS.population, DEFAULTS.budget // DEFAULTS.population
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "rows.npz")
        np.savez(saved, X=rows.X, y=rows.y)
        script = Path(__file__).parents[1] / "selection_mealpy.py"
        found = json.loads(
            subprocess.check_output([python, "-P", script, saved, *map(str, settings)])
        )
    return found["columns"], found["seconds"]


def everything(rows: Split, seed: int) -> Found:
    return list(range(rows.X.shape[1])), 0.0


def measure(select, rows: Split, seed: int) -> list[float]:
    """Give the seconds, the subset's size, and a tree's and a forest's accuracy on test rows."""
    columns, seconds = select(rows, seed)
    accuracies = [
        model.fit(rows.X[:, columns], rows.y).score(rows.X_test[:, columns], rows.y_test)
        for model in (
            DecisionTreeClassifier(random_state=seed),
            RandomForestClassifier(30, random_state=seed),
        )
    ]
    return [seconds, len(columns), *accuracies]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("mealpy_python", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=10_000, help="training rows")
    options = parser.parse_args()
    selectors = {
        "mealpy HHO": partial(mealpy, options.mealpy_python),
        "scikit-learn sequential": sequential,
        **{f"tellwhy {method}": partial(ours, method) for method in METHODS},
        "no selection": everything,
    }
    # Imports are left out of every timing, and so is loading the compiled tree.
    FeatureSelector(budget=1).fit(np.arange(20)[:, None], np.arange(20) % 2)

    print("| Table | Selector | CPU s | Speed against mealpy | Features | Tree | Forest |")
    print("|---|---|---|---|---|---|---|")
    for name, table in load_tables(options.data).items():
        splits = [split(table, seed, options.rows) for seed in range(options.seeds)]
        runs = {}
        for label, select in selectors.items():
            runs[label] = np.array(
                [measure(select, rows, seed) for seed, rows in enumerate(splits)]
            )
            seconds, size, tree, forest = runs[label].T
            speed = f"{runs['mealpy HHO'][:, 0].sum() / seconds.sum():.1f}" if seconds.any() else ""
            print(
                f"| {name} | {label} | {seconds.mean():.2f} | {speed} "
                f"| {size.mean():.1f} ({size.min():.0f}-{size.max():.0f}) "
                f"| {100 * tree.mean():.2f} ± {100 * tree.std():.2f} "
                f"| {100 * forest.mean():.2f} ± {100 * forest.std():.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
