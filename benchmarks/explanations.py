"""Rows explained in a CPU second, beside `shap.TreeExplainer` on the very same trees.

Run as `python -m benchmarks.explanations DATA_DIR`.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import shap

from benchmarks.accuracy.selection_tables import load_tables, split
from tellwhy.learn.estimators import make_estimator
from tellwhy.learn.predictors.trees import LEAF, Trees

# Fewer rows for the slower models, so that each run of the peer takes about a second.
ROWS_EXPLAINED = {"tree": 4000, "adaboost": 4000, "boosting": 1000, "forest": 128}


def tree_explainer(trees: Trees) -> shap.TreeExplainer:
    """Hand the trees to shap, in its form for models that it does not know."""
    width, described = trees.value.shape[1], []
    for index, (start, end) in enumerate(pairwise([*trees.roots, len(trees.feature)])):
        feature = trees.feature[start:end]
        left, right = np.where(feature == LEAF, -1, trees.children[start:end].T - start)
        first = index * width % trees.output_count
        values = np.zeros((end - start, trees.output_count))
        values[:, first : first + width] = trees.value[start:end]
        described.append(
            {
                "children_left": left,
                "children_right": right,
                "children_default": left,
                "features": feature,
                "thresholds": trees.threshold[start:end],
                "values": values,
                "node_sample_weight": trees.cover[start:end],
            }
        )
    return shap.TreeExplainer({"trees": described}, feature_perturbation="tree_path_dependent")


def timed(explain, X):
    """Give the CPU seconds and the values, after one call that pays for loading and compiling."""
    explain(X[:1])
    start = time.process_time()
    values = explain(X)
    return time.process_time() - start, values.reshape(*X.shape, -1)


def compare(trees: Trees, X: np.ndarray) -> tuple[float, float, float, float]:
    """Give both rates, our lead on a single row, and the greatest difference in the values."""
    explainer = tree_explainer(trees)

    def ours(rows):
        return trees.contributions(rows)[1]

    def theirs(rows):
        return explainer.shap_values(rows, check_additivity=False)

    (our_seconds, values), (their_seconds, expected) = timed(ours, X), timed(theirs, X)
    singly = [sum(timed(explain, row[None])[0] for row in X[:5]) for explain in (theirs, ours)]
    difference = np.abs(values - expected).max()
    return len(X) / our_seconds, len(X) / their_seconds, singly[0] / singly[1], difference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=10_000, help="training rows")
    options = parser.parse_args()

    print("| Table | Model | tellwhy | shap | Ratio | Lowest | One row | Greatest difference |")
    print("|---|---|---|---|---|---|---|---|")
    for name, table in load_tables(options.data).items():
        splits = [split(table, seed, options.rows) for seed in range(options.seeds)]
        for model, rows in ROWS_EXPLAINED.items():
            runs = []
            for seed, each in enumerate(splits):
                fitted = make_estimator(model, random_state=seed).fit(each.X, each.y)
                runs.append(compare(fitted.predictor_, each.X_test[:rows]))
            ours, theirs, singly, difference = np.array(runs).T
            print(
                f"| {name} | {model} | {np.median(ours):,.0f} | {np.median(theirs):,.0f} "
                f"| {np.median(ours / theirs):.1f} | {min(ours / theirs):.1f} "
                f"| {np.median(singly):.1f} | {difference.max():.0e} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
