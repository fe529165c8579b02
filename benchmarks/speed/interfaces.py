"""The ways that several jobs share: our four interfaces, and the common forms of a peer."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks.speed import clients, servers, work
from benchmarks.speed.needs import library, program
from benchmarks.speed.ways import LARGE, SIZES, Call, Command, OnCluster, Served, Way

CLI, PYTHON, HTTP, MILTER = "command line", "Python", "HTTP", "milter"

TELLWHY = "{python} -m tellwhy "
PEER = "benchmarks.speed.peers."
SCAN = TELLWHY + "scan {input} --format jsonl"
_RSPAMD = program("rspamd", *servers.OFFLINE, "rspamd", "--version")
_DASK = library("distributed", "install the extra `cluster`")


def command(arguments: str, count: Callable) -> Command:
    template = f"{TELLWHY}{arguments} --format json"
    return Command(CLI, template, lambda printed: count(json.loads(printed)))


def call(arguments: str) -> Call:
    return Call(PYTHON, f"benchmarks.speed.calls {arguments}")


def http(route: str = "/v1/scan", name: str = HTTP, at_once: int = 1) -> Served:
    client = partial(clients.over_http, route=route, count=work.results)
    return Served(name, servers.tellwhy, "http", client, at_once)


def milter(name: str = MILTER, at_once: int = 1) -> Served:
    return Served(name, servers.tellwhy, "milter", clients.over_milter, at_once)


def rspamd(name: str, protocol: str, at_once: int = 1) -> Way:
    check = partial(clients.over_http, route="/checkv2", count=clients.scored_by_rspamd)
    client = check if protocol == "http" else clients.over_milter
    return Served(name, servers.rspamd, protocol, client, at_once).as_peer(_RSPAMD, [LARGE])


def script(name: str, words: str, needs: str, sizes: Sequence[str] = SIZES) -> Way:
    """A peer in `peers/` that prints a line for each item."""
    way = Command(name, f"{{python}} -m {PEER}{words} {{input}}", work.lines)
    return way.as_peer(library(needs), sizes)


def scans(kind: str = "") -> list[Way]:
    """The three interfaces that take anything. With a kind, each line is an item."""
    option, route = (f" --kind {kind}", f"/v1/batch?kind={kind}") if kind else ("", "/v1/scan")
    return [Command(CLI, SCAN + option, work.results), call(f"scan {kind}"), http(route)]


def audits(model: str, bugs: str = "") -> list[Way]:
    arguments = f"audit {model} {{input}} --text text --encoder none"
    return [
        command(arguments + (f" --bugs {bugs}" if bugs else ""), work.audited),
        call(f"audit {model} {bugs}"),
    ]


def shared(name: str, options: str) -> Command:
    return Command(name, f"{SCAN} {options}", work.results_and_checksum, sizes=[LARGE])


def clustered(name: str, workers: int) -> OnCluster:
    template = SCAN + " --cluster {cluster}"
    return OnCluster(name, template, work.results_and_checksum, workers, sizes=[LARGE], needs=_DASK)
