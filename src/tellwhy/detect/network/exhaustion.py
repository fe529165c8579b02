"""Denial of service by real connections: held open with slow requests, or opened without pause."""

from collections.abc import Iterator

import polars as pl

from tellwhy.detect.network import phrases
from tellwhy.detect.network.floods import main_sources
from tellwhy.detect.network.hosts import Behaviour, Finding
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.traits import (
    CHANNEL,
    END,
    IS_TCP,
    NO_DATA,
    OPENED,
    UNANSWERED,
    WEB_PORTS,
    extent,
    often,
    running_count,
    state_in,
)
from tellwhy.read.network.addresses import address_text, among

_SLOW = (
    " {held:,} connections open at once {when}, each for about {length}, with only a trickle of"
    " data and next to no answer."
)
HELD = Behaviour(
    "slow.connections_held", "At {whom}, it held" + _SLOW, "dos", "sent slow requests to {whom}"
)
SUFFERED = Behaviour(
    "slow.connections_suffered",
    "This host is the victim, not the attacker: {whom} held" + _SLOW,
    "dos",
    "was sent slow requests by {whom}",
)
REQUESTS = Behaviour(
    "flood.connections",
    "It opened {count:,} connections to {whom} {when}, up to {rate:,} a second for ten seconds.",
    "dos",
    "flooded {whom} with connections",
)

_FEWEST_HELD = 50
_SHORTEST_HOLD = 10
_TRICKLE = 100
_ERROR_PAGE, _TLS_HANDSHAKE = 700, 8_000
_FEWEST_IN_TEN_SECONDS = 1_000


def find_slow_requests(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """Among the flows to some hosts, the connections that tie up a server and never finish."""
    port, received, duration = pl.col("dport"), pl.col("dst_bytes"), pl.col("duration")
    is_web = port.is_in(WEB_PORTS) | (pl.col("service") == "http").fill_null(False)
    greeting = pl.when(port.is_in([443, 8443])).then(_TLS_HANDSHAKE).otherwise(0)
    lingering = flows.filter(
        IS_TCP & OPENED & ~UNANSWERED & ~state_in("S0", "REJ"),
        duration >= _SHORTEST_HOLD,
        pl.col("src_pkts") >= 3,
        pl.col("src_bytes") <= 2_000 + _TRICKLE * duration,
        received <= pl.when(is_web).then(greeting + _ERROR_PAGE).otherwise(0),
    )
    # A connection that was answered and then kept alive differs only in how many one client holds.
    from_one_client = (
        pl.len().over(CHANNEL) >= pl.when(received == 0).then(1).otherwise(2) * _FEWEST_HELD
    )
    dribbled = pl.col("src_pkts") >= pl.when(greeting > 0).then(12).otherwise(7)
    stalled = lingering.filter(
        pl.when(received == 0)
        .then(is_web | (from_one_client & ~NO_DATA))
        .otherwise(from_one_client & dribbled)
    )
    stalled = often(stalled, ["dst", "dport"], _FEWEST_HELD)
    for (victim, dport), group in stalled.group_by("dst", "dport", maintain_order=True):
        held = _most_at_once(group)
        if held < _FEWEST_HELD or scene.is_popular(*scene.names_of(victim)):
            continue
        typical = phrases.length(group.select(duration.median()).item())
        senders = main_sources(group, pl.col("src_pkts"))
        for sender in senders:
            own = _most_at_once(group.filter(among(pl.col("src"), [sender["host"]])))
            whom = f"{address_text(victim)} port {dport}"
            yield HELD.found(sender | {"peers": [victim]}, held, whom, held=own, length=typical)
        if not senders and held >= 4 * _FEWEST_HELD:
            attack = group.select(extent()).row(0, named=True) | {"host": victim}
            whom = f"{group['src'].n_unique():,} addresses"
            yield SUFFERED.found(attack, held, whom, held=held, length=typical)


def find_connection_floods(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """The sources that open a hundred whole connections a second to one web server."""
    opened = flows.filter(
        OPENED, ~UNANSWERED, ~NO_DATA | state_in("SF"), pl.col("dport").is_in(WEB_PORTS)
    )
    opened = often(opened, CHANNEL, _FEWEST_IN_TEN_SECONDS)
    opened = opened.with_columns(recent=running_count(10, *CHANNEL))
    channels = opened.group_by("dst", "dport", host="src").agg(
        *extent(), pl.col("recent").max(), pl.len()
    )
    floods = channels.filter(pl.col("recent") >= _FEWEST_IN_TEN_SECONDS)
    if floods.is_empty():
        return
    # A proxy only passes on what it is sent.
    for flood in scene.incoming(floods).filter(pl.col("incoming") < pl.col("len") / 10).to_dicts():
        whom, rate = f"{address_text(flood['dst'])} port {flood['dport']}", flood["recent"] // 10
        flood["peers"] = [flood["dst"]]
        yield REQUESTS.found(flood, rate, whom, count=flood["len"], rate=rate)


def _most_at_once(flows: pl.DataFrame) -> int:
    starts, ends = pl.col("ts").sort(), END.sort()
    open_then = pl.int_range(1, pl.len() + 1) - ends.search_sorted(starts, side="right")
    return int(flows.select(open_then.max()).item())
