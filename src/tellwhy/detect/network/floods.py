"""Floods: a host is sent more unwanted packets than anything honest sends."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from tellwhy.detect.network.hosts import Aside, Behaviour, Finding
from tellwhy.detect.network.scans import FEWEST_PORTS
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.traits import (
    CHANNEL,
    END,
    IS_ICMP,
    IS_TCP,
    IS_UDP,
    NO_DATA,
    OPENED,
    STREAM_PACKETS,
    extent,
    is_inside,
    is_unicast,
    often,
    running_total,
    state_in,
)
from tellwhy.read.network.addresses import address_text, among
from tellwhy.read.network.ports import is_service_port
from tellwhy.read.network.traffic import key_of, turned

SENT = Behaviour(
    "flood.sent",
    "It flooded {whom} with {packets:,} {what} {when}, up to {rate:,} a second.",
    "dos",
    "flooded {whom}",
    totals=("packets",),
)
RECEIVED = Behaviour(
    "flood.received",
    "This host is the victim, not the attacker: {whom} flooded it with {packets:,} {what} {when},"
    " up to {rate:,} a second. {origin}",
    "dos",
    "was flooded by {whom}",
    totals=("packets",),
)
STREAM = Aside(SENT, "flood.could_be_a_stream", "One busy sender, such as a camera, looks alike.")


class _Kind(NamedTuple):
    """The packets, in ten seconds or else in one, that make a flood from few sources or many."""

    what: str
    few: tuple[int, int]
    many: tuple[int, int]


_KINDS = {
    "syn": _Kind("fruitless TCP SYNs", (500, 500), (300, 300)),
    "reflected": _Kind("unasked-for answers", (10_000, 2_000), (300, 300)),
    "stray": _Kind("stray TCP segments", (2_000, 1_000), (500, 300)),
    "icmp": _Kind("ICMP packets", (1_500, 1_000), (500, 300)),
    "udp": _Kind("unanswered UDP datagrams", (3_000, 1_500), (1_000, 300)),
    # A sensor that sees one direction of a busy DNS or time server sees just this.
    "service": _Kind("unanswered UDP datagrams", (20_000, 3_000), (10_000, 1_500)),
    "other": _Kind("unanswered packets of other protocols", (10**12, 10**12), (1_000, 300)),
}
_MANY_SOURCES = 20
_TARGET = ("dst", "kind")
_FEWEST_PACKETS = 300
_MAIN_SOURCE_SHARE = 0.05
_LARGE_ANSWER, _LARGE_DNS_ANSWER = 200, 512
_MOST_TO_A_SCANNED_PORT = 50
_BUSY_SERVICES = [53, 123, 443]
_COLLECTORS = [162, 514, 2055, 4739, 6343, 8089, 8125, 9995, 9996, 12201, 25826]
_TUNNELS_AND_MEDIA = [443, 1194, 3478, 4500, 4789, 5004, 6081, 8472, 51820]
_DISCOVERY = [137, 1900, 3702, 5353]
_AMPLIFIERS = [17, 19, 53, 111, 123, 161, 389, 1900, 3283, 3702, 11211]
_FROM_AMPLIFIER = pl.col("sport").is_in(_AMPLIFIERS)
_ICMP_ERRORS = [1, 3, 11]


def find_floods(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """The floods among the flows to some hosts."""
    unwanted = _enough(_unwanted(flows).merge_sorted(_unwanted(_amplified(flows)), "ts"))
    if unwanted.is_empty():
        return
    candidates = _fast_enough(_enough(_without_scans(unwanted)))
    for (victim, kind), suspects in candidates.group_by(_TARGET, maintain_order=True):
        flood = _at_its_height(suspects, _KINDS[kind])
        if flood.height and not _is_honest(flood, flows, victim, kind, scene):
            yield from _findings(flood, victim, kind)


def main_sources(flows: pl.DataFrame, weight: pl.Expr) -> list[dict[str, Any]]:
    """The few sources that sent most of an attack, or none if it came from all over."""
    total = flows.select(weight.sum()).item()
    main = often(flows, ["src"], _MAIN_SOURCE_SHARE * total, weight)
    sources = main.group_by(host="src").agg(*extent(), weight=weight.sum())
    return sources.to_dicts() if 2 * sources["weight"].sum() >= total else []


def _amplified(flows: pl.DataFrame) -> pl.DataFrame:
    """The answers of our own reflectors to small questions, as flows to the forged asker."""
    large = pl.col("dst_bytes") >= (10 * pl.col("src_bytes")).clip(2 * _LARGE_ANSWER)
    asked = flows.filter(IS_UDP, pl.col("dport").is_in(_AMPLIFIERS), large, ~is_inside("src"))
    return turned(asked, pl.lit(True)).with_columns(dst_pkts=pl.lit(0, pl.UInt32))


def _unwanted(flows: pl.DataFrame) -> pl.DataFrame:
    """The flows that their target had no use for, with their `kind` and `packets`."""
    sport, dport, sent = pl.col("sport"), pl.col("dport"), pl.col("src_pkts").clip(1)
    ignored = pl.col("dst_pkts") * 100 <= pl.col("src_pkts")
    least = pl.when(sport == 53).then(_LARGE_DNS_ANSWER).otherwise(_LARGE_ANSWER)
    large = pl.col("src_bytes") >= least * sent
    is_answer = is_service_port(sport) | (IS_UDP & (sport == 0)) | state_in("SHR", "RSTRH")
    media = (sport.is_in(_TUNNELS_AND_MEDIA) | dport.is_in(_TUNNELS_AND_MEDIA)) & (sent > 10)
    by_design = dport.is_in(_COLLECTORS) | media | (sport.is_in(_DISCOVERY) & is_inside("src"))
    # A flood's segments can carry filler, but a download seen from one side carries far more.
    empty = NO_DATA | (ignored & (sent <= 2) & ~state_in("SH", "SHR"))
    first_that_holds = [
        (IS_TCP & empty & OPENED & ~state_in("SF"), "syn"),
        (IS_TCP & empty & ~OPENED & is_answer, "reflected"),
        (IS_TCP & empty & ~OPENED, "stray"),
        (IS_ICMP, "icmp"),
        (IS_TCP | ~ignored | (IS_UDP & by_design), None),
        (IS_UDP & is_answer & large, "reflected"),
        (
            IS_UDP & (sport.is_in(_BUSY_SERVICES) | (dport.is_in(_BUSY_SERVICES) & ~large)),
            "service",
        ),
        (IS_UDP, "udp"),
    ]
    kind = pl.lit("other", pl.Enum(list(_KINDS)))
    for holds, name in reversed(first_that_holds):
        kind = pl.when(holds).then(pl.lit(name, pl.Enum(list(_KINDS)))).otherwise(kind)
    # Thousands of bare ACKs in one flow are the quiet half of a download.
    counted = ~IS_TCP | state_in("S0", "REJ", "S1") | (OPENED & ignored)
    packets = pl.when(counted).then(sent).otherwise(1).cast(pl.Float64)
    marked = flows.lazy().filter(is_unicast("dst")).with_columns(kind=kind, packets=packets)
    return marked.drop_nulls("kind").collect()


def _enough(unwanted: pl.DataFrame) -> pl.DataFrame:
    return often(unwanted, ["dst"], _FEWEST_PACKETS, pl.col("packets"))


def _without_scans(unwanted: pl.DataFrame) -> pl.DataFrame:
    """A few small packets to each of many ports are a scan, however fast."""
    pair = key_of(["src", "dst"])
    numbered = unwanted.with_row_index("row")
    small = pl.col("src_bytes") < _LARGE_ANSWER * pl.col("src_pkts").clip(1)
    probes = often(numbered, ["src", "dst"], FEWEST_PORTS).filter(
        small & (pl.col("kind") != "reflected"),
        pl.col("dport").n_unique().over(pair) >= FEWEST_PORTS,
        pl.col("packets").sum().over(key_of(CHANNEL)) < _MOST_TO_A_SCANNED_PORT,
    )
    return numbered.filter(~pl.col("row").is_in(probes["row"].implode()))


def _within(seconds: int) -> pl.Expr:
    """The packets of the seconds up to each flow, with a long flow's counted at their pace."""
    share = (seconds / pl.col("duration")).clip(upper_bound=1)
    return running_total(pl.col("packets") * share, seconds, *_TARGET)


def _fast_enough(unwanted: pl.DataFrame) -> pl.DataFrame:
    """The flows to targets that may be flooded, with the packets `in_ten` seconds and `in_one`."""
    target = key_of(_TARGET)
    many = pl.col("src").hash().n_unique().over(target) >= _MANY_SOURCES

    def reaches(column: str, limit: int) -> pl.Expr:
        of_many = pl.col("kind").replace_strict({n: k.many[limit] for n, k in _KINDS.items()})
        of_few = pl.col("kind").replace_strict({n: k.few[limit] for n, k in _KINDS.items()})
        return pl.col(column).max().over(target) >= pl.when(many).then(of_many).otherwise(of_few)

    paced = unwanted.with_columns(in_ten=_within(10), in_one=_within(1))
    return paced.filter(reaches("in_ten", 0) | reaches("in_one", 1))


def _at_its_height(flows: pl.DataFrame, kind: _Kind) -> pl.DataFrame:
    """The flows of the stretches in which the rate is a flood's."""
    for in_ten, in_one in (kind.many, kind.few):
        hot = (pl.col("in_ten") >= in_ten) | (pl.col("in_one") >= in_one)
        next_hot = pl.when(hot).then("ts").backward_fill()
        flood = flows.filter(next_hot - pl.col("ts") <= 10)
        if _has_many_sources(flood) and not main_sources(flood, pl.col("packets")):
            break
    return flood


def _has_many_sources(flood: pl.DataFrame) -> bool:
    # The first flows settle it as a rule, and counting millions of sources is slow.
    return any(some.n_unique() >= _MANY_SOURCES for some in (flood["src"][:1000], flood["src"]))


def _is_honest(
    flood: pl.DataFrame, flows: pl.DataFrame, victim: int, kind: str, scene: Scene
) -> bool:
    start, end = flood.select(extent()).row(0)
    few = not _has_many_sources(flood)
    if kind == "icmp":
        # Errors answer someone else's scan or flood.
        return few and bool(flood["sport"].is_in(_ICMP_ERRORS).all())
    if kind in ("syn", "stray"):
        # A busy server always has some connections that come to nothing.
        meanwhile = (start <= END) & (pl.col("ts") <= end)
        serving = among(pl.col("dst"), [victim]) & meanwhile & IS_TCP & ~NO_DATA
        served = flows.select(serving.sum()).item()
        return flood.select(pl.col("packets").sum() < served / 2).item() is True
    if few and _is_stream(flood):
        # A camera or a speed test is steered over a connection between the same two hosts.
        return scene.talked(victim, flood["src"].unique(), start, end)
    return False


def _is_stream(flood: pl.DataFrame) -> bool:
    return (
        flood.select((~IS_TCP & ~IS_ICMP & (pl.col("packets") >= STREAM_PACKETS)).all()).item()
        is True
    )


def _findings(flood: pl.DataFrame, victim: int, kind: str) -> Iterator[Finding]:
    ports = flood.filter(IS_TCP | IS_UDP)["dport"].unique()
    at_port = f" at port {ports[0]}" if len(ports) == 1 else ""
    what = _KINDS[kind].what + at_port
    senders = [] if kind == "reflected" else main_sources(flood, pl.col("packets"))
    for sender in senders:
        own = flood.filter(among(pl.col("src"), [sender["host"]]))
        packets, rate = round(sender["weight"]), round(own.select(_within(1).max()).item())
        yield SENT.found(
            sender | {"peers": [victim]},
            packets,
            address_text(victim),
            {STREAM: _is_stream(own)},
            packets=packets,
            what=what,
            rate=rate,
            series=(victim, kind),
        )
    if senders:
        return
    attack = flood.select(*extent(), pl.col("packets").sum(), rate=pl.col("in_one").max())
    count, packets = flood["src"].hash().n_unique(), round(attack["packets"].item())
    origin = "Those addresses are probably forged, or a botnet's, so they are not listed."
    # A reflector's refusals are too small to count as amplified answers.
    if kind == "reflected" or flood.select((IS_UDP & _FROM_AMPLIFIER).mean() > 0.5).item():
        origin = (
            f"Servers on port {flood['sport'].mode().sort()[0]} were sent questions in its name,"
            " so the attacker's own address is not known."
        )
    yield RECEIVED.found(
        attack.row(0, named=True) | {"host": victim},
        packets,
        f"{count:,} addresses" if count > 1 else address_text(flood["src"][0]),
        packets=packets,
        what=what,
        rate=round(attack["rate"].item()),
        origin=origin,
        series=kind,
    )
