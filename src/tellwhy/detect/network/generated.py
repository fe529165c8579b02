"""Generated domain names: malware tries many, of which its owner has registered few."""

from collections.abc import Iterator

import polars as pl

from tellwhy.core.times import HOUR
from tellwhy.detect.network import phrases
from tellwhy.detect.network.hosts import Behaviour, Finding
from tellwhy.detect.network.lookups import without_relays
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.traits import running_count
from tellwhy.learn.model import Model

DOMAINS = Behaviour(
    "generated.domains",
    "It looked up {count:,} unknown domains {when}, such as {whom}; {odd:,} are spelled as a"
    " program would make them up, and {missing:,} do not exist. Malware seeks its server this way.",
    "malware",
    "looked up generated domains, such as {whom}",
)

FEWEST_DOMAINS = 10
_ADDRESS_TYPES = [0, 1, 28, 32, 65]


def spelling_of(domain: pl.Expr) -> pl.Expr:
    """What the model reads of a registered domain: the part that its owner chose."""
    return domain.str.extract(r"^([^.]*)")


def find_generated_domains(lookups: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """The hosts that look up many unknown domains which are oddly spelled, or do not exist."""
    # A mail server asks about every domain that spam names, but not for its address.
    asked = lookups.filter(
        pl.col("qtype").is_in(_ADDRESS_TYPES),
        pl.col("domain").str.contains(r"^[a-z0-9-]+\.[a-z.]+$"),
        # Hosting services make up the names of their tenants, and those exist.
        (pl.col("platform") == "") | pl.col("missing"),
    )
    domains = asked.group_by("src", "domain").agg(
        pl.col("dst").first(),
        pl.col("answered").any(),
        pl.col("end").max(),
        ts=pl.col("start").min(),
        missing=pl.col("missing").any() & ~pl.col("answered").any(),
    )
    domains = domains.filter(pl.len().over("src") >= FEWEST_DOMAINS).sort("ts", "domain")
    if domains.is_empty():
        return
    domains = domains.with_columns(total=pl.len().over("src"))
    domains = domains.filter(scene.popularity(domains["domain"].to_list()) == 0)
    if domains.is_empty():
        return
    domains = domains.with_columns(odd=_looks_generated(domains, scene.knowledge.model("domains")))
    odd, missing = pl.col("odd"), pl.col("missing")
    suspects = domains.filter(odd | missing).with_columns(recent=running_count(HOUR, "src"))
    hosts = suspects.group_by("src").agg(
        pl.col("recent", "end", "total").max(),
        pl.col("odd", "missing").sum(),
        start=pl.col("ts").min(),
        count=pl.len(),
        odd_and_dead=(odd & ~pl.col("answered")).sum(),
        examples=pl.col("domain").sort_by(~odd, maintain_order=True).head(3),
        servers=pl.col("dst").unique(),
    )
    # Typing errors and dead links give a few failures, and more for a resolver of many people.
    total = pl.col("total")
    made_up = pl.col("odd_and_dead") >= (0.02 * total).clip(FEWEST_DOMAINS)
    # Names that are made of real words show only by failing, and sinkholed ones only by spelling.
    many = pl.max_horizontal("odd", "missing") >= (0.3 * total).clip(3 * FEWEST_DOMAINS)
    hosts = hosts.filter(made_up | many, pl.col("recent") >= FEWEST_DOMAINS)
    for host in without_relays(hosts).with_columns(host="src").to_dicts():
        numbers = {name: host[name] for name in ("count", "odd", "missing")}
        yield DOMAINS.found(host, host["count"], phrases.listed(host["examples"]), **numbers)


def _looks_generated(domains: pl.DataFrame, model: Model) -> pl.Series:
    spellings = domains.select(spelling_of(pl.col("domain"))).to_series().to_list()
    return pl.Series(model.threat_log_odds(model.encode({"spelling": spellings})) >= 0)
