"""Traffic with the addresses and names that the site's own lists hold to be threats."""

from collections.abc import Iterator

import polars as pl

from tellwhy.detect.network import phrases
from tellwhy.detect.network.hosts import Behaviour, Finding
from tellwhy.detect.network.lookups import without_relays
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.threat_lists import listings
from tellwhy.detect.network.traits import EXCHANGED, IS_TCP, IS_UDP, REPLY, is_inside
from tellwhy.read.network.addresses import address_text

CONTACTED = Behaviour(
    "listed.contacted", "It called {whom} {times} {when}. {why}.", "anomaly", "called {whom}"
)
LOOKED_UP = Behaviour(
    "listed.looked_up", "It looked up {whom} {times} {when}. {why}.", "anomaly", "looked up {whom}"
)
CALLED_IN = Behaviour(
    "listed.called_in",
    "It exchanged data with {whom} {times} {when}. {why}.",
    "anomaly",
    "called {whom} from a listed address",
)


def find_listed(scene: Scene) -> Iterator[Finding]:
    """Calls to what is listed, lookups of it, and the calls from it that were answered."""
    traffic = scene.traffic
    flows = traffic.flows.lazy().filter(IS_TCP | IS_UDP, ~REPLY)
    by_address = _listed(flows.filter(~is_inside("dst")), "dst", "dport", scene)
    by_name = _listed(traffic.requests.lazy(), "name", "dport", scene)
    # A listed address knocks at every exposed host, so knocking alone is no news.
    callers = _listed(flows.filter(EXCHANGED, ~is_inside("src")), "src", None, scene)
    lookups = _listed(traffic.queries.lazy(), "query", None, scene)
    for behaviour, found in (
        (CONTACTED, by_address),
        (CONTACTED, without_relays(by_name, "why")),
        (LOOKED_UP, without_relays(lookups, "why")),
        (CALLED_IN, callers),
    ):
        for row in found.to_dicts():
            servers = [address_text(server) for server in row["servers"]]
            yield behaviour.found(
                row | {"host": row["src"]},
                row["count"],
                phrases.listed(servers if behaviour is CALLED_IN else row["places"]),
                times=phrases.times(row["count"]),
                why=row["why"],
                category=row["category"],
            )


def _listed(rows: pl.LazyFrame, host: str, port: str | None, scene: Scene) -> pl.DataFrame:
    """A row for each source and entry of a list, where the entry covers the column `host`."""
    rows = rows.filter(~scene.allowed("src")).with_columns(port=port or 0)
    places = rows.select(host, "port").unique().collect()
    spelled = places[host].to_list()
    if places[host].dtype != pl.String:
        spelled = [address_text(number) for number in spelled]
    found = listings(list(zip(spelled, places["port"], strict=True)), scene.knowledge)
    schema = dict.fromkeys(("place", "why", "category"), pl.String)
    told = pl.DataFrame([(spelled[at], *found[at]) for at in found], schema, orient="row")
    listed = places.select(pl.all().gather(pl.Series(list(found), dtype=pl.Int64))).hstack(told)
    return (
        rows.join(listed.lazy(), on=[host, "port"])
        .group_by("src", "why", "category")
        .agg(
            start=pl.col("ts").min(),
            end=pl.col("ts").max(),
            count=pl.len(),
            places=pl.col("place").unique().sort(),
            servers=pl.col("dst").unique().sort(),
        )
        .collect()
    )
