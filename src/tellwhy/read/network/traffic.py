"""The tables that every capture and traffic log is read into."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import SupportsInt

import numpy as np
import polars as pl
from polars.dataframe.group_by import GroupBy

from tellwhy.read.network.addresses import ADDRESS
from tellwhy.read.network.ports import runs_backwards

ICMP, TCP, UDP, ICMPV6 = 1, 6, 17, 58
UNAUTHORISED = 401
_REPEAT_SECONDS = 60

# Zeek's names for how a connection went.
STATE = pl.Enum("S0 S1 SF REJ S2 S3 RSTO RSTR RSTOS0 RSTRH SH SHR OTH".split())
SERVICES = ("dns", "ntp", "http", "ssl", "ftp", "rdp", "rfb", "ssh")
SERVICE = pl.Enum(SERVICES)

_TIME_AND_HOSTS: dict[str, pl.DataType] = {"ts": pl.Float64(), "src": ADDRESS(), "dst": ADDRESS()}
_PORTS = {"sport": pl.UInt16(), "dport": pl.UInt16()}

FLOWS = pl.Schema(
    _TIME_AND_HOSTS
    | _PORTS  # For ICMP, the source port is the message's type.
    | {
        "proto": pl.UInt8(),
        "duration": pl.Float32(),
        "src_bytes": pl.Float32(),  # Payload only: headers vary with the path, not the behaviour.
        "dst_bytes": pl.Float32(),
        "src_pkts": pl.UInt32(),
        "dst_pkts": pl.UInt32(),
        "state": STATE,  # Null when the log does not record it.
        "service": SERVICE,
    }
)
QUERIES = pl.Schema(
    _TIME_AND_HOSTS | {"query": pl.String(), "qtype": pl.UInt16(), "rcode": pl.UInt8()}
)
ANSWERS = pl.Schema({"dst": ADDRESS(), "name": pl.String()})
REQUESTS = pl.Schema(_TIME_AND_HOSTS | _PORTS | {"name": pl.String()})
LOGINS = pl.Schema(
    _TIME_AND_HOSTS | {"dport": pl.UInt16(), "refused": pl.UInt32(), "accepted": pl.Boolean()}
)


@dataclass
class Traffic:
    """What one sensor saw. Times are seconds since 1970, and ``src`` began each exchange."""

    flows: pl.DataFrame = field(default_factory=FLOWS.to_frame)
    queries: pl.DataFrame = field(default_factory=QUERIES.to_frame)
    """DNS questions, in lower case, with the answer's code where one was seen."""
    answers: pl.DataFrame = field(default_factory=ANSWERS.to_frame)
    """The addresses that names resolved to."""
    requests: pl.DataFrame = field(default_factory=REQUESTS.to_frame)
    """The server names that clients asked for, in TLS or HTTP."""
    logins: pl.DataFrame = field(default_factory=LOGINS.to_frame)
    """The outcomes of logins, where the protocol or the sensor reveals them."""
    read: Counter[str] = field(default_factory=Counter)
    """How many files, and packets or records, the input held, by their plural name."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many have no bearing on any behaviour, by what they are."""
    lost: Counter[str] = field(default_factory=Counter)
    """How many could not be read, and so could have hidden an attack."""
    set_aside: dict[str, int] = field(default_factory=dict)
    """What the detector chose not to hold against anyone."""

    def extend(self, later: "Traffic") -> None:
        """Add all that was read into another."""
        for name in ("flows", "queries", "answers", "requests", "logins"):
            getattr(self, name).vstack(getattr(later, name), in_place=True)
        for name in ("read", "left_out", "lost"):
            getattr(self, name).update(getattr(later, name))

    def add_flows(self, flows: pl.DataFrame) -> None:
        """Add flows."""
        self.flows.vstack(as_flows(flows), in_place=True)

    def add_queries(self, queries: pl.DataFrame) -> None:
        """Add DNS questions."""
        self.queries.vstack(_named(queries, QUERIES, "query"), in_place=True)

    def add_answers(self, answers: pl.DataFrame) -> None:
        """Add pairs of a name and an address that it resolved to."""
        pairs = _named(answers, ANSWERS, "name").drop_nulls().unique(maintain_order=True)
        self.answers.vstack(pairs, in_place=True)

    def add_requests(self, requests: pl.DataFrame) -> None:
        """Add the server names that connections asked for, less any port. An address is none."""
        name = pl.col("name").str.replace(r"\.?:\d+$", "")
        named = _named(requests, REQUESTS, "name").with_columns(name)
        named = named.filter(~pl.col("name").str.contains(r"^(?:[\d.]*|\[.*)$"))
        self.requests.vstack(named, in_place=True)

    def add_logins(self, logins: pl.DataFrame) -> None:
        """Add the outcomes of logins."""
        told = _conformed(logins, LOGINS).filter((pl.col("refused") > 0) | pl.col("accepted"))
        self.logins.vstack(told, in_place=True)

    def add_web_replies(self, replies: pl.DataFrame) -> None:
        """Add the logins among HTTP replies: those of a server that has refused this client."""
        status = pl.col("status")
        replies = replies.with_columns(
            refused=status == UNAUTHORISED, accepted=status.is_between(200, 399)
        )
        self.add_logins(replies.filter(pl.col("refused").any().over("src", "dst", "dport")))

    def leave_out(self, count: SupportsInt, what: str) -> None:
        """Count packets or records that no behaviour is measured from."""
        if count:
            self.left_out[what] += int(count)

    def lose(self, count: SupportsInt, what: str) -> None:
        """Count packets or records that could not be read."""
        if count:
            self.lost[what] += int(count)


def as_flows(table: pl.DataFrame) -> pl.DataFrame:
    """The rows as `FLOWS`, with those that were recorded from the server's end turned round."""
    silent = (pl.col("src_pkts") == 0) & (pl.col("dst_pkts") > 0)
    midstream = (pl.col("proto") == TCP) & (pl.col("state") == "OTH").fill_null(True)
    start_unseen = midstream | (pl.col("proto") == UDP)
    # What only the server's end sent is a reply, even where the log has no state to say so.
    state = pl.col("state").fill_null(pl.when(silent).then(pl.lit("SHR", STATE)))
    flows = _conformed(table, FLOWS).with_columns(state)
    return turned(flows, silent | (start_unseen & runs_backwards()))


def turned(flows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    """Swap the two ends of the flows that meet a condition."""
    if not flows.select(where.any()).item():
        return flows
    ends = [("sport", "dport")]
    ends += [(name, f"dst{name[3:]}") for name in flows.columns if name.startswith("src")]
    return flows.with_columns(
        pl.when(where).then(other).otherwise(one).alias(one)
        for pair in ends
        for one, other in (pair, pair[::-1])
    )


def repeats(table: pl.DataFrame, *keys: str) -> GroupBy:
    """Rows with the same keys, grouped until a pause shows that a port or an id is used anew."""
    key = table.select(key_of(keys)).to_series().to_numpy()
    order = np.argsort(key, kind="stable")
    key, ts = key[order], table["ts"].to_numpy()[order]
    begins = (key[1:] != key[:-1]) | (np.diff(ts) > _REPEAT_SECONDS)
    runs = np.zeros(len(order), np.uint32)
    runs[order[1:]] = np.cumsum(begins)
    return table.group_by(run=pl.Series(runs), maintain_order=True)


def key_of(keys: Sequence[str]) -> pl.Expr:
    """One hash of several columns, which is several times as fast to group by as two addresses."""
    return reduce(pl.Expr.xor, (pl.col(name).hash(seed) for seed, name in enumerate(keys)))


def _named(table: pl.DataFrame, schema: pl.Schema, column: str) -> pl.DataFrame:
    """The rows that have a name in the column, conformed, with the name in its plain spelling."""
    table = _conformed(table, schema)
    names = table[column].str.to_lowercase().str.strip_chars_end(".")
    return table.with_columns(names).filter(names != "")


def _conformed(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The table in the schema's columns and types. A missing count or port is 0."""
    columns = []
    for name, dtype in schema.items():
        column = table[name] if name in table else pl.Series(name).clear(table.height)
        column = column.cast(dtype, strict=False)
        if dtype == pl.Float32:
            column = column.zip_with(column.is_finite() & (column > 0), pl.Series([0], dtype=dtype))
        elif column.has_nulls() and dtype.is_numeric() and name not in {*_TIME_AND_HOSTS, "rcode"}:
            column = column.fill_null(0)
        columns.append(column)
    return pl.DataFrame(columns).rechunk()
