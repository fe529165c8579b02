"""What can be said of one flow, as Polars expressions that several behaviours share."""

from collections.abc import Sequence
from functools import cache
from ipaddress import ip_network

import numpy as np
import polars as pl

from tellwhy.detect.network.allow_list import INSIDE
from tellwhy.read.network.addresses import within
from tellwhy.read.network.ports import looks_like_reply
from tellwhy.read.network.traffic import ICMP, ICMPV6, TCP, UDP, key_of

_NO_ONE_HOST = "224.0.0.0/3 0.0.0.0/32 ff00::/8 ::/128"

CHANNEL = ("src", "dst", "proto", "dport")
STREAM_PACKETS = 100
"""A flow of so many datagrams may be a camera's or a speed test's."""
WEB_PORTS = [80, 443, 3128, 8000, 8008, 8080, 8081, 8443, 8888]

END = pl.col("ts") + pl.col("duration")
IS_TCP, IS_UDP = pl.col("proto") == TCP, pl.col("proto") == UDP
IS_ICMP = pl.col("proto").is_in([ICMP, ICMPV6])
NO_DATA = (pl.col("src_bytes") == 0) & (pl.col("dst_bytes") == 0)
EXCHANGED = (pl.col("src_bytes") > 0) & (pl.col("dst_bytes") > 0)
UNANSWERED = pl.col("dst_pkts") == 0


def state_in(*states: str) -> pl.Expr:
    """Whether the flow's state is known, and is one of these."""
    return pl.col("state").is_in(states).fill_null(False)


FAILED = UNANSWERED | state_in("REJ", "RSTOS0", "RSTRH")
OPENED = IS_TCP & (
    state_in("S0", "REJ", "S1", "S2", "S3", "SF", "RSTO", "RSTR", "RSTOS0")
    | (pl.col("state").is_null() & ~looks_like_reply())
)
"""Whether the source asked for a connection with a SYN."""
REPLY = state_in("SHR", "RSTRH") | (
    looks_like_reply() & (IS_UDP | (IS_TCP & ~(OPENED & NO_DATA) & (UNANSWERED | ~OPENED)))
)
"""Whether it is a server's half of an exchange whose other half the sensor missed."""


@cache
def is_inside(column: str) -> pl.Expr:
    """Whether an address is one that only a private network uses."""
    return within(pl.col(column), INSIDE)


@cache
def is_unicast(column: str) -> pl.Expr:
    """Whether an address can be one host's."""
    broadcast = is_inside(column) & (pl.col(column) % 256 == 255) & ~IS_TCP
    return ~within(pl.col(column), map(ip_network, _NO_ONE_HOST.split())) & ~broadcast


def running_total(weight: pl.Expr, seconds: float, *keys: str) -> pl.Expr:
    """For each row, the sum of a weight over the seconds up to it, among rows of the same keys."""
    milliseconds = (pl.col("ts") * 1000).cast(pl.Int64)
    return weight.rolling_sum_by(milliseconds, f"{int(seconds * 1000)}i").over(key_of(keys))


def running_count(seconds: float, *keys: str) -> pl.Expr:
    """For each row, the number of rows of the same keys in the seconds up to it."""
    return running_total(pl.col("ts").is_not_null().cast(pl.Int64), seconds, *keys)


def extent() -> list[pl.Expr]:
    """A group's `start` and `end`."""
    return [pl.col("ts").min().alias("start"), END.max().alias("end")]


def often(
    table: pl.DataFrame, keys: Sequence[str], least: float, weight: pl.Expr | None = None
) -> pl.DataFrame:
    """The rows whose keys occur at least this often, or with this much of some weight."""
    # A flood has millions of keys, which are slow to group by. Most go by their bucket's total.
    keyed = table.select(key=key_of(keys), weight=1 if weight is None else weight)
    bucket = (keyed["key"] % max(table.height, 1)).to_numpy().view(np.int64)
    kept = np.bincount(bucket, keyed["weight"].to_numpy())[bucket] >= least
    if kept.any():
        total = pl.col("weight").sum().over("key")
        kept[kept] = keyed.filter(kept).select(total >= least).to_series().to_numpy()
    return table.filter(kept)
