"""How good each selector's features are, beside mealpy's and scikit-learn's sequential selector's.

Run as `python -m benchmarks.accuracy.selection DATA_DIR MEALPY_PYTHON`, the last being the
interpreter of an environment with mealpy and scikit-learn. Every selector gets the same training
rows, and every subset is scored by the same two models on rows that no selector saw.
"""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.tree import DecisionTreeClassifier

from benchmarks.accuracy.selection_tables import Split, load_tables, split
from benchmarks.arguments import FOLDER
from tellwhy.learn.selection import METHODS, FeatureSelector

DEFAULTS = FeatureSelector()
_MEALPY = """
import sys, numpy
from benchmarks.speed.peers.mealpy_hawks import search
print(search(**numpy.load(sys.argv[1]), seed=int(sys.argv[2])))
"""


def kept(selector, rows: Split) -> list[int]:
    return selector.fit(rows.X, rows.y).get_support(indices=True).tolist()


def ours(method: str, rows: Split, seed: int) -> list[int]:
    return kept(FeatureSelector(method, random_state=seed), rows)


def sequential(rows: Split, seed: int) -> list[int]:
    """Add features while each gains what our selector asks of one, on as many folds."""
    tree = DecisionTreeClassifier(random_state=seed)
    return kept(SequentialFeatureSelector(tree, tol=DEFAULTS.feature_cost, cv=DEFAULTS.folds), rows)


def mealpy(python: Path, rows: Split, seed: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "rows.npz")
        np.savez(saved, X=rows.X, y=rows.y)
        return json.loads(subprocess.check_output([python, "-c", _MEALPY, saved, str(seed)]))


def everything(rows: Split, seed: int) -> list[int]:
    return list(range(rows.X.shape[1]))


def measure(select, rows: Split, seed: int) -> list[float]:
    """Give the subset's size, and a tree's and a forest's accuracy on test rows."""
    columns = select(rows, seed)
    accuracies = [
        model.fit(rows.X[:, columns], rows.y).score(rows.X_test[:, columns], rows.y_test)
        for model in (
            DecisionTreeClassifier(random_state=seed),
            RandomForestClassifier(30, random_state=seed),
        )
    ]
    return [len(columns), *accuracies]


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("mealpy_python", type=Path)
@click.option("--seeds", default=5, show_default=True)
@click.option("--rows", default=10_000, show_default=True, help="Rows to train on.")
def main(data: Path, mealpy_python: Path, seeds: int, rows: int) -> None:
    selectors = {
        "mealpy HHO": partial(mealpy, mealpy_python),
        "scikit-learn sequential": sequential,
        **{f"tellwhy {method}": partial(ours, method) for method in METHODS},
        "no selection": everything,
    }
    print("| Table | Selector | Features | Tree | Forest |")
    print("|---|---|---|---|---|")
    for name, table in load_tables(data).items():
        splits = [split(table, seed, rows) for seed in range(seeds)]
        for label, select in selectors.items():
            runs = [measure(select, part, seed) for seed, part in enumerate(splits)]
            size, tree, forest = np.array(runs).T
            print(
                f"| {name} | {label} "
                f"| {size.mean():.1f} ({size.min():.0f}-{size.max():.0f}) "
                f"| {100 * tree.mean():.2f} ± {100 * tree.std():.2f} "
                f"| {100 * forest.mean():.2f} ± {100 * forest.std():.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
