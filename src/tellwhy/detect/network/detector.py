"""The detectors of a capture or a sensor's logs, and of the hosts in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from tellwhy.core.artifact import Artifact
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.mapping import Mapper
from tellwhy.core.result import Result
from tellwhy.core.signal import Batch
from tellwhy.detect.detector import Detector
from tellwhy.detect.network import phrases
from tellwhy.detect.network.baseline import find_departures
from tellwhy.detect.network.beacons import SIGNS, find_beacons
from tellwhy.detect.network.exhaustion import find_connection_floods, find_slow_requests
from tellwhy.detect.network.floods import find_floods
from tellwhy.detect.network.generated import FEWEST_DOMAINS, find_generated_domains
from tellwhy.detect.network.guessing import TRIES, find_guessing, find_refused_logins
from tellwhy.detect.network.hosts import SIGNALS, Finding, Host, describe_host, timeline_of, whole
from tellwhy.detect.network.listed import find_listed
from tellwhy.detect.network.lookups import distinct_lookups
from tellwhy.detect.network.scans import find_scans
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.threat_lists import has_lists
from tellwhy.detect.network.trained import find_flagged
from tellwhy.detect.network.traits import END, often
from tellwhy.detect.network.tunnels import find_oversized_queries, find_tunnels
from tellwhy.detect.network.uploads import find_uploads
from tellwhy.read.network.addresses import address_text
from tellwhy.read.network.traffic import Traffic

FEWEST_FLOWS_TO_SHARE = 2_000_000
"""With fewer, starting workers and sending them the flows takes longer than the search."""

_FEWEST_REPEATS = 10

Search = Callable[[pl.DataFrame, Scene], Iterator[Finding]]


class _Share(NamedTuple):
    search: Search
    flows: pl.DataFrame

    def __reduce__(self) -> tuple[Any, ...]:
        """Compressed, since several are on their way to workers at once."""
        return _unpacked, (self.search, self.flows.write_ipc(None, compression="lz4").getvalue())


def _unpacked(search: Search, flows: bytes) -> _Share:
    return _Share(search, pl.read_ipc(flows))


def candidate_hosts(artifact: Artifact, knowledge: Knowledge) -> Iterator[Artifact]:
    """The hosts about which anything was found, those with most to answer for first."""
    scene = Scene(artifact.content, knowledge)
    found: dict[int, list[Finding]] = defaultdict(list)
    for finding in _findings(scene):
        found[finding.host].append(finding)
    scene.note_what_is_set_aside()
    for address in sorted(found, key=lambda a: (-max(f.value for f in found[a]), a)):
        name = address_text(address)
        yield Artifact("traffic_host", name, _host(found[address]), f"{artifact.source}#{name}")


def _findings(scene: Scene) -> Iterator[Finding]:
    """Large traffic is searched a few hosts at a time, by whichever workers there are."""
    shares = (
        _Share(search, flows)
        for search, host in ((_of_sources, "src"), (_of_targets, "dst"))
        for flows in scene.shares(host)
    )
    is_large = scene.traffic.flows.height >= FEWEST_FLOWS_TO_SHARE
    mapper: Mapper = scene.knowledge.mapper if is_large else map
    yield from chain.from_iterable(mapper(partial(_search, scene), shares))
    yield from _of_the_whole(scene)


def _search(scene: Scene, share: _Share) -> list[Finding]:
    return list(share.search(share.flows, scene))


def _of_sources(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    yield from find_uploads(flows, scene)
    yield from find_oversized_queries(flows, scene)
    # The other behaviours are repetitive, and a flood leaves millions of sources of one flow.
    if (repeated := often(flows, ["src"], _FEWEST_REPEATS)).height:
        for find in (find_scans, find_guessing, find_connection_floods, find_beacons):
            yield from find(repeated, scene)


def _of_targets(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    yield from find_floods(flows, scene)
    yield from find_slow_requests(flows, scene)


def _of_the_whole(scene: Scene) -> Iterator[Finding]:
    yield from find_refused_logins(scene)
    if scene.traffic.queries.height:
        lookups = distinct_lookups(scene, FEWEST_DOMAINS)
        yield from find_tunnels(lookups, scene)
        yield from find_generated_domains(lookups, scene)
    if has_lists(scene.knowledge):
        yield from find_listed(scene)
    if baseline := scene.knowledge.baseline("traffic"):
        yield from find_departures(scene, baseline)
    if model := scene.knowledge.model("traffic"):
        yield from find_flagged(scene, model)


def _host(findings: list[Finding]) -> Host:
    """A host's findings, without those that only retell another."""
    findings = whole(findings)
    # Floods, scans and guessing are all repetitive, and so can pass for the milder behaviours.
    for milder, categories in ((TRIES, ["dos"]), (SIGNS, ["dos", "scan", "brute_force"])):
        explained = {peer for f in findings if f.category in categories for peer in f.peers}
        findings = [f for f in findings if f.behaviour is not milder or not f.peers <= explained]
    return Host(sorted(findings, key=lambda finding: (-finding.value, finding.start, finding.whom)))


def _describe_traffic(batch: Batch, row: int, result: Result) -> None:
    artifact = batch.artifacts[row]
    traffic: Traffic = artifact.content
    spans = [traffic.flows.select(pl.col("ts").min(), end=END.max())]
    spans += [
        t.select(pl.col("ts").min(), end=pl.col("ts").max())
        for t in (traffic.queries, traffic.logins)
    ]
    start, end = pl.concat(spans).select(pl.col("ts").min(), pl.col("end").max()).row(0)
    made = {"flows": traffic.flows.height, "dns_queries": traffic.queries.height}
    result.details = {
        "read": {**traffic.read, **made},
        "from": phrases.instant(start),
        "to": phrases.instant(end),
        "left_out": {**traffic.lost, **traffic.left_out, **traffic.set_aside} or "nothing",
    }
    result.timeline = timeline_of(result)


TRAFFIC = Detector("traffic", (), "anomaly", parts=candidate_hosts, annotate=_describe_traffic)
HOST = Detector("host", SIGNALS, "anomaly", standalone=True, annotate=describe_host)
