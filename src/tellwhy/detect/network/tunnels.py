"""DNS tunnels: data travels in ever-new names under one domain, and in the answers to them."""

from collections.abc import Iterator

import polars as pl

from tellwhy.detect.network import phrases, spelling
from tellwhy.detect.network.hosts import Behaviour, Finding
from tellwhy.detect.network.lookups import without_relays
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.traits import IS_UDP, extent, is_unicast, often
from tellwhy.read.network.addresses import among

LETTERS = Behaviour(
    "tunnel.letters",
    "It looked up {names:,} different names under {whom} {when}, with {letters:,} letters of"
    " changing text in them{types}. One was {example}.",
    "dns_tunnel",
    "tunnelled through DNS to {whom}",
)
OVERSIZED = Behaviour(
    "tunnel.oversized_queries",
    "It sent {whom} {count:,} DNS queries of about {size} each {when}; a real one is under 80"
    " bytes. The log has no names, so the domain is unknown.",
    "dns_tunnel",
    "sent oversized DNS queries to {whom}",
)

FEWEST_NAMES = 15
_ROOMY_TYPES = {5: "CNAME", 10: "NULL", 15: "MX", 16: "TXT", 25: "KEY", 33: "SRV", 65399: "PRIVATE"}
# Block-lists are asked about a reversed address or a whole domain, and services by a fixed label.
_HONEST_QUESTION = (
    r"^(?:\d{1,3}\.){3}\d{1,3}(?:\.|$)|^(?:[0-9a-f]\.){16}|(?:^|\.)_[a-z]{3,}(?:\.|$)"
    r"|[a-z0-9]\.(?:com|net|org|info|biz|ru|de|uk|cn|io)(?:\.|$)"
)
# Security products and measurement services that put hashes or one-time labels in names.
_LOOKUP_SERVICES = """
    sophosxl.net sophosxl.com mcafee.com trellix.com trendmicro.com eset.com e5.sk avast.com
    kaspersky.com kaspersky-labs.com f-secure.com bitdefender.net senderbase.org spamhaus.org
    spamhaus.net surbl.org uribl.com cymru.com barracudabrts.com barracudacentral.org
    mailshell.net sonicwall.com webcfs00.com zvelo.com spameatingmonkey.net msbl.org abusix.zone
    cedexis-radar.net footprintdns.com dotnxdomain.net online-metrix.net nflxvideo.net nflxso.net
    akamaihd.net ampproject.net googlesyndication.com plex.direct
""".split()
_OVERSIZED_QUERY = 90
_FEWEST_OVERSIZED = 30


def find_tunnels(lookups: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """The domains under which a host's names carry data."""
    keys = ("src", "domain")
    names = lookups.filter(
        ~pl.col("prefix").str.contains(_HONEST_QUESTION), ~pl.col("domain").is_in(_LOOKUP_SERVICES)
    )
    names = often(names, keys, FEWEST_NAMES)
    if names.is_empty():
        return
    # A content network's long names lead somewhere: the host goes on to connect to the answer.
    answers = scene.traffic.answers.filter(pl.col("name").is_in(names["query"].implode()))
    reached = scene.traffic.flows.lazy().filter(
        among(pl.col("dst"), answers["dst"]), pl.col("dport") != 53
    )
    visited = answers.join(reached.select("dst").unique().collect(), on="dst")["name"]
    roomy = pl.col("qtype").is_in(list(_ROOMY_TYPES))
    domains = names.group_by(keys).agg(
        pl.col("start").min(),
        pl.col("end").max(),
        names=pl.len(),
        letters=pl.col("prefix").str.split(".").explode().unique().str.len_chars().sum(),
        roomy=roomy.mean(),
        types=pl.col("qtype").filter(roomy).unique().sort(),
        visited=pl.col("query").is_in(visited.implode()).mean(),
        example=pl.col("query").get(pl.len() // 2),
        servers=pl.col("dst").unique(),
    )
    count, each = pl.col("names"), pl.col("letters") / pl.col("names")
    by_length = (each >= 30) | ((count >= 50) & (each >= 16)) | ((count >= 500) & (each >= 8))
    by_type = (count >= 30) & (pl.col("roomy") >= 0.5) & (each >= 5)
    domains = domains.filter(by_length | by_type, pl.col("visited") < 0.5)
    popular = pl.Series(scene.popularity(domains["domain"].to_list()) > 0)
    domains = domains.filter(~popular | ((each >= 80) & (count >= 100)))
    for tunnel in without_relays(domains, "domain").with_columns(host="src").to_dicts():
        types = phrases.listed([_ROOMY_TYPES[code] for code in tunnel["types"]] or [""])
        yield LETTERS.found(
            tunnel | {"peers": tunnel["servers"]},
            tunnel["letters"],
            tunnel["domain"],
            names=tunnel["names"],
            letters=tunnel["letters"],
            types=f", asking for {types} records, which have room for data"
            if tunnel["roomy"] >= 0.5
            else "",
            example=_shortened(tunnel["example"]),
        )


def find_oversized_queries(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """Tunnels in a log of flows alone, where only the size of the questions shows."""
    to_dns = flows.filter(IS_UDP, pl.col("dport") == 53, is_unicast("dst"), ~scene.allowed("dst"))
    named = pl.col("src").is_in(scene.traffic.queries["src"].unique().implode())
    packets = pl.col("src_pkts")
    large = pl.col("src_bytes") >= _OVERSIZED_QUERY * packets
    pairs = (
        to_dns.filter(~named, packets > 0)
        .group_by("dst", host="src")
        .agg(
            pl.col("ts").filter(large).min().alias("start"),
            extent()[1],
            count=packets.filter(large).sum(),
            bytes=pl.col("src_bytes").filter(large).sum(),
            total=packets.sum(),
        )
    )
    count = pl.col("count")
    for pair in pairs.filter(count >= _FEWEST_OVERSIZED, count >= 0.3 * pl.col("total")).to_dicts():
        whom, size = spelling.addresses([pair["dst"]]), phrases.size(pair["bytes"] / pair["count"])
        yield OVERSIZED.found(pair, pair["count"], whom, count=pair["count"], size=size)


def _shortened(name: str) -> str:
    return name if len(name) <= 70 else f"{name[:40]}…{name[-25:]}"
