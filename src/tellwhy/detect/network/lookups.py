"""The distinct names that each host looked up, split at their registered domain."""

import polars as pl

from tellwhy.detect.network.scene import Scene
from tellwhy.read.links.hosts import split_host

_NEVER_REGISTERED = r"\.(?:arpa|local|localdomain|lan|home|internal|corp|_tcp|_udp)$"
NO_SUCH_NAME = 3


def distinct_lookups(scene: Scene, fewest: int) -> pl.DataFrame:
    """A row for each source and name, for sources with at least this many names.

    A row has the `domain`, the `prefix` before it and any hosting `platform`. It says whether the
    name was `answered` or said to be `missing`, and which server was asked.
    """
    queries = scene.traffic.queries.lazy().filter(
        ~scene.allowed("src"),
        pl.col("query").str.contains(".", literal=True),
        ~pl.col("query").str.contains(_NEVER_REGISTERED),
    )
    names = (
        queries.group_by("src", "query", maintain_order=True)
        .agg(
            pl.col("dst").first(),
            pl.col("qtype").max(),
            start=pl.col("ts").min(),
            end=pl.col("ts").max(),
            answered=(pl.col("rcode") == 0).any(),
            missing=(pl.col("rcode") == NO_SUCH_NAME).any(),
        )
        .filter(pl.len().over("src") >= fewest)
        .collect()
    )
    distinct = names["query"].unique()
    schema = {"domain": pl.String, "platform": pl.String}
    split = pl.DataFrame([split_host(name) for name in distinct], schema, orient="row")
    names = names.join(split.with_columns(distinct), on="query", maintain_order="left")
    names = names.with_columns(
        prefix=pl.col("query").str.strip_suffix(pl.col("domain")).str.strip_suffix(".")
    )
    if not scene.allow_list.names:
        return names
    return names.filter(~pl.col("query").is_in([n for n in distinct if scene.allow_list.allows(n)]))


def without_relays(found: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Drop a resolver that only passes on what a client in the same rows asked it."""
    asked = found.explode("servers").filter(pl.col("servers") != pl.col("src"))
    return found.join(asked, left_on=["src", *keys], right_on=["servers", *keys], how="anti")
