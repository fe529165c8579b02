"""`--unknown-attacks` on NSL-KDD.

    python -m benchmarks.accuracy.unknown_attacks DATA_DIR            # scores KDDTest+
    python -m benchmarks.accuracy.unknown_attacks DATA_DIR --tuning   # reads KDDTrain+ alone

The second leaves attack types out of training, which is how the defaults were chosen.
"""

from pathlib import Path

import click
import numpy as np
import polars as pl

import tellwhy
from benchmarks.arguments import FOLDER
from tellwhy.read.tables import read_table

BUDGETS = (0.01, 0.02, 0.03, 0.05, 0.08)
FOLDS = 4
MOST_OF_A_TYPE = 30
"""A type weighs by its rows up to this many, so that neither floods nor single rows decide."""


def score_test_file(folder: Path) -> None:
    training, test = (read_table(folder / f"KDD{name}+.txt.gz") for name in ("Train", "Test"))
    for model in ("forest", "boosting"):
        for joined in (False, True):
            trained = tellwhy.train(training, test=test, model=model, unknown_attacks=joined)
            figures = trained.summary["test"]
            low, high = figures["intervals"]["accuracy"]
            dos = figures["by_family"]["dos"]["flagged"]
            print(
                f"{model}{' --unknown-attacks' * joined}: accuracy {figures['accuracy']:.3f}"
                f" ({low:.3f} to {high:.3f}), recall {figures['recall']:.3f}, false alarms"
                f" {figures['false_alarm_rate']:.3f}, DoS detection {dos:.3f} and miss"
                f" {1 - dos:.3f}, recall on absent attacks"
                f" {figures['unseen_attacks']['flagged']:.3f}"
            )


def leave_types_out(folder: Path) -> None:
    table = read_table(folder / "KDDTrain+.txt.gz").sample(fraction=1, shuffle=True, seed=0)
    is_normal, place = pl.col("label") == "normal", pl.int_range(pl.len()).over("label")
    normal, attacks = table.filter(is_normal), table.filter(~is_normal, place < 1000)
    types = attacks["label"].unique().sort()
    for budget in BUDGETS:
        caught, false_alarms = [], []
        for fold in range(FOLDS):
            absent = pl.col("label").is_in(types.gather_every(FOLDS, fold).to_list())
            by_label = tellwhy.train(
                pl.concat([normal.head(25_000), attacks.filter(~absent)]),
                test=pl.concat([normal.tail(4_000), attacks.filter(absent)]),
                unknown_attacks=True,
                unknown_false_alarms=budget,
            ).summary["test"]["by_label"]
            false_alarms.append(by_label.pop("normal")["flagged"])
            caught += by_label.values()
        weights = [min(one["rows"], MOST_OF_A_TYPE) for one in caught]
        recall = np.average([one["flagged"] for one in caught], weights=weights)
        wrong = np.mean(false_alarms)
        print(
            f"budget {budget:.0%}: recall on absent types {recall:.3f}, false alarms {wrong:.3f},"
            f" balanced accuracy {(recall + 1 - wrong) / 2:.3f}"
        )


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--tuning", is_flag=True, help="Leave attack types out of training instead.")
def main(data: Path, tuning: bool) -> None:
    (leave_types_out if tuning else score_test_file)(data / "network/nsl-kdd")


if __name__ == "__main__":
    main()
