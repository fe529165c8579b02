"""A labelled table of numbers, as CSV for commands and as arrays for calls."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import tellwhy
from benchmarks.speed.inputs import Input, Sources

COLUMNS = [f"column{number}" for number in range(41)]


def _generated(rng: random.Random) -> Iterator[tuple]:
    while True:
        row = [round(rng.gauss(0, 1), 2) for _ in COLUMNS]
        yield row[0] * row[1] + row[2] > rng.gauss(0.5, 0.2), *row


def _real(sources: Sources) -> Iterator[tuple]:
    if sources.data:
        paths = sorted(sources.data.glob("network/nsl-kdd/KDDT*+.txt.gz"))
        table = pl.concat(map(tellwhy.read_table, paths), how="vertical_relaxed")
        table = table.select(pl.col("label") != "normal", pl.exclude("label"))
        table = table.with_columns(pl.col(pl.String).rank("dense")).unique(maintain_order=True)
        yield from table.sample(fraction=1, shuffle=True, seed=0).iter_rows()


def _write(folder: Path, rows: list[tuple]) -> Path:
    numbers = np.array(rows, np.float32)
    X, y = numbers[:, 1:].copy(), numbers[:, 0].astype(int)
    np.savez(folder / "rows.npz", X=X, y=y, names=COLUMNS)
    table = pl.DataFrame(X, COLUMNS, orient="row")
    table.with_columns(label=np.where(y, "attack", "normal")).write_csv(folder / "rows.csv")
    return folder / "rows.csv"


TABLE = Input(_generated, _write, _real, "NSL-KDD, with categories as codes", lambda row: row[0])
