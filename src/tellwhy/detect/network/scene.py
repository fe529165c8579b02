"""The traffic together with what is known of its hosts: names, popularity, the allow-list."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from ipaddress import IPv6Network
from typing import Any

import numpy as np
import polars as pl

from tellwhy.core.knowledge import Knowledge
from tellwhy.detect.network.allow_list import AllowList
from tellwhy.detect.network.traits import (
    END,
    EXCHANGED,
    FAILED,
    IS_TCP,
    REPLY,
    STREAM_PACKETS,
    is_inside,
)
from tellwhy.read.links.hosts import split_host
from tellwhy.read.network.addresses import Network, address_text, among, within
from tellwhy.read.network.ports import is_service_port
from tellwhy.read.network.traffic import FLOWS, Traffic

SHARE_ROWS = 500_000
"""Flows are judged this many at a time. Only a host with more is judged in pieces."""

_BUCKETS = 1 << 14
_POPULAR_BAND = 2
_RESERVED_DOMAINS = ("example.com", "example.net", "example.org")
_BACKGROUND_SOURCES = 30
_BACKGROUND_SECONDS = 600
_PEER_PORTS = 30
_MOST_NAMES = 20
_CENTRAL_SHARE = 0.1
_SUMMARIES = ("_exposed", "_clients", "_incoming", "_talks")


class Scene:
    """What every behaviour is measured in."""

    def __init__(self, traffic: Traffic, knowledge: Knowledge) -> None:
        self.traffic, self.knowledge = traffic, knowledge
        self.allow_list = AllowList(knowledge.settings.allowed_hosts)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent its share of the flows, and only these summaries of the others."""
        summaries = {name: getattr(self, name) for name in _SUMMARIES}
        return vars(self) | summaries | {"traffic": replace(self.traffic, flows=FLOWS.to_frame())}

    def shares(self, column: str) -> Iterator[pl.DataFrame]:
        """The flows of sources that are not allowed, in order of time, a few hosts at once."""
        flows = self.traffic.flows
        for rows in _rows_by_host(flows[column]):
            in_time = rows[np.argsort(flows["ts"].gather(rows).to_numpy(), kind="stable")]
            yield flows[in_time].filter(~self.allowed("src"))

    def allowed(self, column: str) -> pl.Expr:
        """Whether an address is on the allow-list, itself or by a name that resolved to it."""
        return within(pl.col(column), [*self.allow_list.networks, *self._allowed_by_name])

    def names_of(self, address: int) -> list[str]:
        """The names that an address was looked up or asked for by."""
        row = self._name_rows.get(address)
        return [] if row is None else self._names_by_address["name"][row].to_list()

    def label(self, address: int) -> str:
        """An address, with a name if it has one."""
        names = self.names_of(address)
        return address_text(address) + (f" ({names[0]})" if names else "")

    def is_popular(self, *names: str) -> bool:
        """Whether any of the names belongs to a much-visited domain."""
        domains = [split_host(name)[0] for name in names]
        return bool(domains and self.popularity(domains).max() >= _POPULAR_BAND)

    def popularity(self, domains: list[str]) -> np.ndarray:
        """The band of each registered domain: 0 if it is unlisted."""
        bands = self.knowledge.model("popularity").bands(domains)
        return np.where(np.isin(domains, _RESERVED_DOMAINS), 0, bands)

    def clients(self, servers: pl.DataFrame) -> pl.DataFrame:
        """The rows, with how many `clients` exchanged data with each `dst` and `dport`."""
        joined = servers.join(self._clients, on=["dst", "dport"], how="left", maintain_order="left")
        return joined.fill_null(0)

    def incoming(self, hosts: pl.DataFrame) -> pl.DataFrame:
        """The rows, with how many flows were `incoming` to each `host`."""
        return hosts.join(self._incoming, on="host", how="left", maintain_order="left").fill_null(0)

    def talked(self, host: int, peers: pl.Series, start: float, end: float) -> bool:
        """Whether a host exchanged data over TCP with any peer of its streams, within a time."""
        talks = self._talks
        pairs = peers.hash() ^ pl.Series([host], dtype=peers.dtype).hash()
        bounds = (talks["pair"].search_sorted(pairs, side) for side in ("left", "right"))
        meanwhile = (pl.col("ts") <= end) & (pl.col("end") >= start)
        return any(
            talks[first:last].filter(meanwhile).height for first, last in zip(*bounds, strict=True)
        )

    def is_outsider(self, column: str) -> pl.Expr:
        """Whether an address is on the Internet, at a sensor that hears its background probing."""
        if not self.background_sources:
            return pl.lit(False)
        return ~is_inside(column) & ~among(pl.col(column), self._exposed["dst"])

    def own_hosts(self) -> pl.Series:
        """The site's own addresses: the private ones, and public ones that are at its centre."""
        flows, ends = self.traffic.flows.lazy(), ("src", "dst")
        own = [
            table.select(host=end).filter(is_inside("host")).unique()
            for table in (flows, self.traffic.queries.lazy())
            for end in ends
        ]
        # A busy outside server is central too, but a private host is at the other end.
        public = flows.filter(EXCHANGED, ~is_inside("src"), ~is_inside("dst"))
        counts = pl.concat(public.group_by(host=end).len() for end in ends)
        counts = counts.group_by("host").agg(pl.col("len").sum())
        own.append(
            counts.filter(pl.col("len") >= _CENTRAL_SHARE * pl.col("len").sum()).select("host")
        )
        return pl.concat(own).unique().filter(~self.allowed("host")).collect()["host"]

    def note_what_is_set_aside(self) -> None:
        """Record in the traffic what was read but is not held against anyone."""
        allowed = (
            self.traffic.flows.lazy().filter(self.allowed("src")).select(pl.len()).collect().item()
        )
        counts = {
            "flows from allowed hosts": allowed,
            "sources of the Internet's background probing, of which only the loudest are listed": (
                self.background_sources
            ),
        }
        self.traffic.set_aside = {what: count for what, count in counts.items() if count}

    @property
    def background_sources(self) -> int:
        """How many addresses knocked on the most exposed host; 0 if no host is exposed."""
        return int(self._exposed["sources"].to_numpy().max(initial=0))

    @cached_property
    def _exposed(self) -> pl.DataFrame:
        """The hosts that many outside addresses knock on, at many ports, over a long time."""
        knocks = self.traffic.flows.lazy().filter(FAILED, ~REPLY, ~is_inside("src"))
        knocked = knocks.group_by("dst").len().filter(pl.col("len") >= _BACKGROUND_SOURCES)
        targets = (
            knocks.filter(among(pl.col("dst"), knocked.collect()["dst"]))
            .group_by("dst")
            .agg(
                sources=pl.col("src").approx_n_unique(),
                ports=pl.col("dport").approx_n_unique(),
                minutes=(pl.col("ts") // 60).approx_n_unique(),
            )
        )
        return targets.filter(
            pl.col("sources") >= _BACKGROUND_SOURCES,
            pl.col("ports") >= _BACKGROUND_SOURCES / 3,
            pl.col("minutes") >= _BACKGROUND_SECONDS / 60,
        ).collect()

    @cached_property
    def _clients(self) -> pl.DataFrame:
        calls = self.traffic.flows.lazy().filter(EXCHANGED).select("dst", "dport", "src").unique()
        return calls.group_by("dst", "dport").len("clients").collect()

    @cached_property
    def _incoming(self) -> pl.DataFrame:
        return self.traffic.flows.lazy().group_by(host="dst").len("incoming").collect()

    @cached_property
    def _talks(self) -> pl.DataFrame:
        """Those between the ends of a stream, in the order of a hash of the two."""
        flows, pair = self.traffic.flows.lazy(), pl.col("src").hash() ^ pl.col("dst").hash()
        is_long = pl.max_horizontal("src_pkts", "dst_pkts") >= STREAM_PACKETS
        streams = flows.filter(~IS_TCP, is_long).select(pair).collect().to_series()
        talks = flows.filter(IS_TCP, EXCHANGED, pair.is_in(streams.implode()))
        return talks.select("ts", end=END, pair=pair).sort("pair").collect()

    @cached_property
    def _names(self) -> pl.DataFrame:
        # A request that is made to a private address may be passing through a proxy.
        asked = self.traffic.requests.filter(~is_inside("dst")).select("dst", "name")
        return pl.concat([asked, self.traffic.answers]).unique(maintain_order=True)

    @cached_property
    def _names_by_address(self) -> pl.DataFrame:
        return self._names.group_by("dst").agg(pl.col("name").head(_MOST_NAMES))

    @cached_property
    def _name_rows(self) -> dict[int, int]:
        return {address: row for row, address in enumerate(self._names_by_address["dst"])}

    @cached_property
    def _allowed_by_name(self) -> list[Network]:
        if not self.allow_list.names:
            return []
        # A client can put any name in its request, so only an answer makes an address allowed.
        answers = self.traffic.answers
        allowed = [name for name in answers["name"].unique() if self.allow_list.allows(name)]
        addresses = answers.filter(pl.col("name").is_in(allowed))["dst"].unique()
        return [IPv6Network(address) for address in addresses]


def file_sharers(flows: pl.DataFrame) -> pl.Series:
    """The sources that talk to peers on many ports of the peers' own choosing."""
    with_peers = flows.lazy().filter(EXCHANGED, ~is_service_port(pl.col("dport")))
    spread = pl.min_horizontal(pl.col("dport").n_unique(), pl.col("dst").n_unique())
    counted = with_peers.group_by("src").agg(spread=spread)
    return counted.filter(pl.col("spread") >= _PEER_PORTS).collect()["src"]


def _rows_by_host(hosts: pl.Series) -> Iterator[np.ndarray]:
    """Sets of rows that keep each host's flows together."""
    if len(hosts) <= SHARE_ROWS:
        yield np.arange(len(hosts))
        return
    bucket = (pl.first().hash() % _BUCKETS).cast(pl.UInt16)
    buckets = hosts.to_frame().lazy().select(bucket).collect().to_series().to_numpy()
    order = np.argsort(buckets, kind="stable").astype(np.uint32)
    ends, start = np.bincount(buckets).cumsum(), 0
    while start < len(order):
        fitting = ends[(ends > start) & (ends <= start + SHARE_ROWS)]
        end = int(fitting[-1]) if len(fitting) else start + SHARE_ROWS
        yield np.sort(order[start:end])
        start = end
