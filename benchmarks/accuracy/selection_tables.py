"""The three tables that selectors are compared on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from reproduce.spam_links.lexical import lexical_features
from tellwhy.read.tables import read_table


@dataclass(frozen=True)
class Split:
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def load_tables(data: Path) -> dict[str, pl.DataFrame]:
    """Give each table's numeric features and its `threat` column, with no row repeated."""
    tables = {"NSL-KDD": _nsl_kdd(data), "links": _links(data), "PE": _programs(data)}
    return {
        name: table.cast(pl.Float32).unique(
            table.drop("threat").columns, keep="first", maintain_order=True
        )
        for name, table in tables.items()
    }


def split(table: pl.DataFrame, seed: int, rows: int) -> Split:
    """Draw `rows` training rows, at most 70% of the table; the rest are the test rows."""
    X, y = table.drop("threat").to_numpy(order="c"), table["threat"].to_numpy().astype(int)
    X, X_test, y, y_test = train_test_split(
        X, y, train_size=min(rows, int(0.7 * len(y))), random_state=seed, stratify=y
    )
    return Split(X, y, X_test, y_test)


def _nsl_kdd(data: Path) -> pl.DataFrame:
    table = read_table(data / "network/nsl-kdd/KDDTrain+.txt.gz")
    table = table.with_columns(threat=pl.col("label") != "normal").drop("label")
    return table.with_columns(pl.col(pl.String).rank("dense"))


def _programs(data: Path) -> pl.DataFrame:
    table = pl.read_parquet(data / "pe/mauricio_headers.parquet")
    return table.drop("Name").rename({"malware": "threat"})


def _links(data: Path) -> pl.DataFrame:
    links = pl.read_parquet(data / "url/urls.parquet").filter(source="iscx-url2016")
    table = lexical_features(links["url"]).fill_null(0)
    return table.with_columns(threat=links["label"] != "legitimate")
