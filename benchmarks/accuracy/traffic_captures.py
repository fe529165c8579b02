"""The labelled captures, and the rule that sets some of them aside for the test."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tellwhy.core.artifact import Artifact
from tellwhy.read.inputs import read_input

CATEGORIES = {
    "scan": "scan",
    "flood": "dos",
    "brute-force": "brute_force",
    "beacon": "beacon",
    "c2": "beacon",
    "dns-tunnel": "dns_tunnel",
    "exfiltration": "exfiltration",
    "dga": "malware",
}


@dataclass(frozen=True)
class Capture:
    """One capture's flows and DNS queries, with their labels."""

    name: str
    stratum: str
    """Its first labelled behaviour, or `benign`, or `unlabelled`."""
    set_aside: bool
    flows: pl.DataFrame
    queries: pl.DataFrame

    def artifact(self) -> Artifact:
        """Both tables, read as `scan` reads them, and joined as one sensor's."""
        first, *others = [_read(table) for table in (self.flows, self.queries) if table.height]
        for other in others:
            first.content.queries = other.content.queries
        return first

    def offenders(self) -> dict[str, set[str]]:
        """The addresses that it is right to name, by category. For a flood, so is the victim."""
        columns = ("src", "dst", "behaviour")
        rows = pl.concat(
            t.filter(label="malicious").select(columns) for t in (self.flows, self.queries)
        )
        named: dict[str, set[str]] = {}
        for src, dst, behaviour in rows.unique().rows():
            if category := CATEGORIES.get(behaviour):
                named.setdefault(category, set()).update({src, dst} if category == "dos" else {src})
        return named


def read_captures(data: Path) -> list[Capture]:
    """Within each stratum, in the order of their names' SHA-256, every second one is set aside."""
    folder = data / "network"
    flows, queries = (pl.read_parquet(folder / f"{name}.parquet") for name in ("flows", "dns"))
    listing = pl.read_csv(folder / "captures.csv").unique("capture", keep="first").to_dicts()
    listing.sort(key=lambda row: hashlib.sha256(row["capture"].encode()).digest())
    captures: list[Capture] = []
    for row in listing:
        # Probes from the Internet reach every exposed host, so they make no capture an attack.
        attacks = [b for b in (row["behaviours"] or "").split() if b != "inbound-probe"]
        stratum = attacks[0] if attacks else "benign" if row["benign"] else "unlabelled"
        earlier = sum(capture.stratum == stratum for capture in captures)
        own = (table.filter(capture=row["capture"]) for table in (flows, queries))
        captures.append(Capture(row["capture"], stratum, earlier % 2 == 1, *own))
    return sorted(captures, key=lambda capture: (capture.stratum, capture.name))


def _read(table: pl.DataFrame) -> Artifact:
    file = io.BytesIO()
    table.drop("label", "behaviour").write_parquet(file)
    (artifact,) = read_input(file.getvalue())
    return artifact
