"""How often the offender is named in attack captures, and anyone is in benign ones.

python -m benchmarks.accuracy.traffic DATA_DIR [--development]
"""

from dataclasses import replace
from pathlib import Path

import click

from benchmarks.accuracy.traffic_captures import Capture, read_captures
from benchmarks.arguments import FOLDER
from tellwhy import Scanner
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Result
from tellwhy.detect.network.baseline import learn_traffic
from tellwhy.detect.network.scene import Scene
from tellwhy.scanner.tree import TreeScanner


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--development", is_flag=True, help="Score the captures that were tuned on instead.")
def main(data: Path, development: bool) -> None:
    scanner, named, benign, departures = Scanner(), [], [], []
    for capture in read_captures(data):
        if capture.set_aside == development:
            continue
        (result,) = scanner.judge([capture.artifact()])
        if capture.stratum == "benign":
            benign.append(result.verdict)
            departures.append(baseline_alarms(capture, scanner.knowledge))
        elif capture.stratum != "unlabelled":
            named.append(names_an_offender(result, capture))
        right = (
            ""
            if capture.stratum in ("benign", "unlabelled")
            else "named"
            if named[-1]
            else "MISSED"
        )
        found = ", ".join(sorted({b for host in result.children for b in behaviours(host)}))
        print(
            f"{capture.name:26} {capture.stratum:12} {result.verdict:11}"
            f" {len(result.children):3} hosts {right:7}{found}"
        )
    print(
        f"\nOffender named with the right behaviour: {sum(named)} of {len(named)} attack captures"
    )
    for verdict in ("malicious", "suspicious"):
        print(f"Benign captures with a {verdict} host: {benign.count(verdict)} of {len(benign)}")
    alarms, hosts = map(sum, zip(*departures, strict=True))
    print(f"Benign hosts that depart from a baseline of their own past: {alarms} of {hosts}")


def baseline_alarms(capture: Capture, knowledge: Knowledge) -> tuple[int, int]:
    """Learn from the first three quarters of the flows; how many of the rest's hosts depart."""
    flows, no_queries = capture.flows.sort("ts"), capture.queries.clear()
    past, later = (
        replace(capture, flows=part, queries=no_queries).artifact()
        for part in (flows[: len(flows) * 3 // 4], flows[len(flows) * 3 // 4 :])
    )
    baseline, _ = learn_traffic([past], knowledge, false_alarms=0.01)
    (result,) = TreeScanner(replace(knowledge, baseline=lambda name: baseline)).judge([later])
    alarms = sum("anomaly" in behaviours(host) for host in result.children)
    return alarms, len(Scene(later.content, knowledge).own_hosts())


def names_an_offender(result: Result, capture: Capture) -> bool:
    """Whether a labelled offender is listed, with a behaviour that it is labelled with."""
    offenders = capture.offenders()
    return any(
        host.name in offenders.get(category, ())
        for host in result.children
        for category in behaviours(host)
    )


def behaviours(host: Result) -> list[str]:
    return (host.details or {})["behaviours"]


if __name__ == "__main__":
    main()
