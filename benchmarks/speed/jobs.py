"""The table: every job with its input and usual size, its interfaces, its peers and its targets."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import clients, prepare, servers, work
from benchmarks.speed.inputs import Input, Sources, files, messages, streams, tables
from benchmarks.speed.needs import library, program
from benchmarks.speed.ways import LARGE, ONE, SIZES, USUAL, Call, Command, OnCluster, Served, Way


class Target(NamedTuple):
    """`ours` is to be so many times as fast as `theirs`, on the same batch."""

    ours: str
    theirs: str
    times: float
    size: str = LARGE
    clock: str = "cpu_seconds"


@dataclass(frozen=True)
class Job:
    name: str
    input: Input
    usual: int
    unit: str
    ways: Sequence[Way]
    targets: Sequence[Target] = ()
    fewest: int = 1
    """How many items stand for "one", where a single item is no job."""
    flat_memory: bool = True
    """Whether it streams, so that more input should take no more memory."""
    samples: bool = False
    """Whether it reads every item, but works on a sample of them."""
    prepare: Callable[[Path, Sources], None] = lambda folder, sources: None


CLI, PYTHON, HTTP, MILTER = "command line", "Python", "HTTP", "milter"

_TELLWHY = "{python} -m tellwhy "
_PEER = "benchmarks.speed.peers."
_SCAN = _TELLWHY + "scan {input} --format jsonl"
_MODEL = "{folder}/model.tellwhy"
_RSPAMD = program("rspamd", *servers.OFFLINE, "rspamd", "--version")
_DASK = library("distributed", "install the extra `cluster`")
_TEXTATTACK_BUGS = "swap,delete,space,lookalike"


def _command(arguments: str, count: Callable) -> Command:
    template = f"{_TELLWHY}{arguments} --format json"
    return Command(CLI, template, lambda printed: count(json.loads(printed)))


def _call(arguments: str) -> Call:
    return Call(PYTHON, f"benchmarks.speed.calls {arguments}")


def _http(route: str = "/v1/scan", name: str = HTTP, at_once: int = 1) -> Served:
    client = partial(clients.over_http, route=route, count=work.results)
    return Served(name, servers.tellwhy, "http", client, at_once)


def _milter(name: str = MILTER, at_once: int = 1) -> Served:
    return Served(name, servers.tellwhy, "milter", clients.over_milter, at_once)


def _rspamd(name: str, protocol: str, at_once: int = 1) -> Way:
    http = partial(clients.over_http, route="/checkv2", count=clients.scored_by_rspamd)
    client = http if protocol == "http" else clients.over_milter
    return Served(name, servers.rspamd, protocol, client, at_once).as_peer(_RSPAMD, [LARGE])


def _script(name: str, words: str, needs: str, sizes: Sequence[str] = SIZES) -> Way:
    """A peer in `peers/` that prints a line for each item."""
    command = Command(name, f"{{python}} -m {_PEER}{words} {{input}}", work.lines)
    return command.as_peer(library(needs), sizes)


def _scans(kind: str = "") -> list[Way]:
    """The three interfaces that take anything. With a kind, each line is an item."""
    option, route = (f" --kind {kind}", f"/v1/batch?kind={kind}") if kind else ("", "/v1/scan")
    return [Command(CLI, _SCAN + option, work.results), _call(f"scan {kind}"), _http(route)]


def _audits(model: str, bugs: str = "") -> list[Way]:
    arguments = f"audit {model} {{input}} --text text --encoder none"
    return [
        _command(arguments + (f" --bugs {bugs}" if bugs else ""), work.audited),
        _call(f"audit {model} {bugs}"),
    ]


def _reported(pattern: bytes) -> Callable[[bytes], work.Work]:
    """Counts by adding up the numbers that a pattern finds in a command's own report."""
    return lambda printed: {
        "done": sum(int(n.replace(b",", b"")) for n in re.search(pattern, printed).groups())
    }


def _shared(name: str, options: str) -> Command:
    return Command(name, f"{_SCAN} {options}", work.results_and_checksum, sizes=[LARGE])


def _clustered(name: str, workers: int) -> OnCluster:
    template = _SCAN + " --cluster {cluster}"
    return OnCluster(name, template, work.results_and_checksum, workers, sizes=[LARGE], needs=_DASK)


def _captures(name: str, input: Input, usual: int) -> Job:
    fields = "-e frame.time_epoch -e ip.src -e ip.dst -e tcp.dstport -e udp.dstport"
    nfstream = Command("nfstream", f"{{python}} -m {_PEER}nfstream_flows {{input}}", json.loads)
    tshark = Command("tshark", f"tshark -n -r {{input}} -T fields {fields}", work.lines)
    peers = [
        nfstream.as_peer(library("nfstream"), [LARGE]),
        tshark.as_peer(program("tshark"), [LARGE]),
    ]
    targets = [Target(CLI, peer.name, 10) for peer in peers]
    # Memory follows the flows, which grow with the capture.
    return Job(name, input, usual, "packets", [*_scans(), *peers], targets, 100, flat_memory=False)


JOBS = [
    Job(
        "mail",
        messages.MAIL,
        250,
        "messages",
        [
            *_scans(),
            _http(name="HTTP, 16 clients", at_once=16),
            _milter(),
            _milter("milter, 16 clients", 16),
            _rspamd("rspamd", "http"),
            _rspamd("rspamd, 16 clients", "http", 16),
            _rspamd("rspamd's milter", "milter"),
            _rspamd("rspamd's milter, 16 clients", "milter", 16),
            Served("spamd", servers.spamd, "spamc", clients.over_spamc).as_peer(
                program("spamd"), [USUAL]
            ),
            Command(
                "spamassassin -L",
                "spamassassin -L --nocreate-prefs",
                lambda printed: {"done": b"X-Spam-Status:" in printed},
                piped=True,
            ).as_peer(program("spamassassin"), [ONE]),
        ],
        [
            Target(PYTHON, "rspamd", 3),
            Target(CLI, "rspamd", 3),
            Target(PYTHON, "spamd", 50, USUAL),
            Target(CLI, "spamassassin -L", 2, ONE),
            Target(HTTP, "rspamd", 2),
            Target("HTTP, 16 clients", "rspamd, 16 clients", 2),
            Target(MILTER, "rspamd's milter", 2),
            Target("milter, 16 clients", "rspamd's milter, 16 clients", 2),
        ],
    ),
    Job(
        "mailbox",
        messages.MAILBOX,
        2250,
        "messages",
        [
            Command(CLI, _SCAN, work.results_and_checksum),
            _shared("--jobs 2", "--jobs 2"),
            _clustered("cluster of one", 1),
            _clustered("cluster of two", 2),
        ],
        [
            Target("--jobs 2", CLI, 1.8, clock="wall_seconds"),
            Target("cluster of two", "cluster of one", 1.8, clock="wall_seconds"),
        ],
    ),
    Job(
        "links",
        messages.LINKS,
        14_000,
        "links",
        [
            *_scans("url"),
            _script("scikit-learn", "hashed_links {folder}/weights.npy", "scikit-learn"),
        ],
        [Target(CLI, "scikit-learn", 3, size) for size in (USUAL, LARGE)],
        prepare=prepare.link_weights,
    ),
    Job("texts", messages.TEXTS, 2000, "messages", _scans("text")),
    # Thirty messages do not fill one batch, so it is for `mailbox` to show that mail streams.
    *(
        Job(kind, input, 30, "attachments", [*_scans(), _milter()], flat_memory=False)
        for kind, input in files.ATTACHMENTS.items()
    ),
    Job(
        "programs",
        files.PROGRAMS,
        85,
        "programs",
        [
            *_scans(),
            _script("pefile", "pefile_load", "pefile"),
            _script("pefile and the features", "pefile_features", "pefile", [LARGE]),
        ],
        [Target(CLI, "pefile", 4), Target(CLI, "pefile and the features", 4)],
    ),
    _captures("capture", streams.ORDINARY_CAPTURE, 100_000),
    _captures("attack-capture", streams.ATTACK_CAPTURE, 70_000),
    Job("zeek", streams.ZEEK, 20_000, "flows", _scans(), fewest=100, flat_memory=False),
    Job("syslog", streams.SYSLOG, 10_000, "records", _scans(), fewest=100),
    Job("auditd", streams.AUDITD, 10_000, "records", _scans(), fewest=100),
    Job("windows", streams.WINDOWS, 5000, "events", _scans(), fewest=100),
    Job("evtx", streams.EVTX, 3000, "events", _scans(), fewest=100),
    Job(
        "train",
        tables.TABLE,
        10_000,
        "rows",
        [_command(f"train {{input}} --label label --out {_MODEL}", work.trained), _call("train")],
        fewest=200,
        flat_memory=False,
    ),
    Job(
        "select",
        tables.TABLE,
        3000,
        "rows",
        [
            _command(f"train {{input}} --label label --select hho --out {_MODEL}", work.trained),
            _call("select"),
            Call("mealpy", f"{_PEER}mealpy_hawks").as_peer(library("mealpy"), SIZES[1:]),
        ],
        [Target(PYTHON, "mealpy", 20, size) for size in (USUAL, LARGE)],
        fewest=200,
        flat_memory=False,
    ),
    Job(
        "predict",
        tables.TABLE,
        5000,
        "rows",
        [
            Command(CLI, f"{_TELLWHY}predict {_MODEL} {{input}} --format jsonl", work.lines),
            _call(f"predict {_MODEL}"),
        ],
        flat_memory=False,
        prepare=prepare.table_model,
    ),
    Job(
        "explain",
        tables.TABLE,
        5000,
        "rows",
        [_command(f"explain {_MODEL} {{input}}", work.explained), _call(f"explain {_MODEL}")],
        flat_memory=False,
        samples=True,
        prepare=prepare.table_model,
    ),
    Job(
        "tree-shap",
        tables.TABLE,
        1000,
        "rows",
        [
            _call(f"tree_values {_MODEL}"),
            Call("shap", f"{_PEER}shap_trees {_MODEL}").as_peer(library("shap"), SIZES[1:]),
        ],
        [Target(PYTHON, "shap", 5, size) for size in (USUAL, LARGE)],
        flat_memory=False,
        prepare=prepare.table_model,
    ),
    Job("audit", messages.LABELLED_TEXTS, 60, "texts", _audits("text"), flat_memory=False),
    Job(
        "audit-network",
        messages.SENTENCES,
        5,
        "texts",
        [
            *_audits("{folder}/network", _TEXTATTACK_BUGS),
            Call("TextAttack", f"{_PEER}textattack_bugs {{folder}}").as_peer(
                library("textattack"), [LARGE]
            ),
        ],
        [Target(PYTHON, "TextAttack", 3)],
        flat_memory=False,
        prepare=prepare.attack_terms,
    ),
    Job(
        "harden",
        messages.LABELLED_TEXTS,
        30,
        "texts",
        [
            _command(
                f"harden text {{input}} --text text --encoder none --out {_MODEL}", work.hardened
            ),
            _call("harden text"),
        ],
        fewest=20,
        flat_memory=False,
    ),
    Job(
        "adapt",
        messages.SORTED_MAIL,
        300,
        "messages",
        [
            Command(
                CLI,
                _TELLWHY + "adapt --legitimate {input}/inbox.mbox --unwanted {input}/junk.mbox",
                _reported(rb"Read ([\d,]+) legitimate and ([\d,]+) unwanted"),
            )
        ],
        fewest=20,
        flat_memory=False,
    ),
    Job(
        "feeds",
        messages.FEED,
        10_000,
        "links",
        [Command(CLI, _TELLWHY + "feeds import {input}", _reported(rb"Imported \D*([\d,]+)"))],
        flat_memory=False,
    ),
]
