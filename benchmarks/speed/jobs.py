"""The table: every job with its input and usual size, its interfaces, its peers and its targets."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import clients, prepare, servers, work
from benchmarks.speed import interfaces as by
from benchmarks.speed.inputs import Input, Sources, files, messages, streams, tables
from benchmarks.speed.interfaces import CLI, HTTP, MILTER, PEER, PYTHON, SCAN, TELLWHY
from benchmarks.speed.needs import library, program
from benchmarks.speed.ways import LARGE, ONE, SIZES, USUAL, Call, Command, Served, Way

_MODEL = "{folder}/model.tellwhy"
_TEXTATTACK_BUGS = "swap,delete,space,lookalike"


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


def _captures(name: str, input: Input, usual: int) -> Job:
    fields = "-e frame.time_epoch -e ip.src -e ip.dst -e tcp.dstport -e udp.dstport"
    nfstream = Command("nfstream", f"{{python}} -m {PEER}nfstream_flows {{input}}", json.loads)
    tshark = Command("tshark", f"tshark -n -r {{input}} -T fields {fields}", work.lines)
    peers = [
        nfstream.as_peer(library("nfstream"), [LARGE]),
        tshark.as_peer(program("tshark"), [LARGE]),
    ]
    targets = [Target(CLI, peer.name, 10) for peer in peers]
    # Memory follows the flows, which grow with the capture.
    return Job(
        name, input, usual, "packets", [*by.scans(), *peers], targets, 100, flat_memory=False
    )


JOBS = [
    Job(
        "mail",
        messages.MAIL,
        250,
        "messages",
        [
            *by.scans(),
            by.http(name="HTTP, 16 clients", at_once=16),
            by.milter(),
            by.milter("milter, 16 clients", 16),
            by.rspamd("rspamd", "http"),
            by.rspamd("rspamd, 16 clients", "http", 16),
            by.rspamd("rspamd's milter", "milter"),
            by.rspamd("rspamd's milter, 16 clients", "milter", 16),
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
            Command(CLI, SCAN, work.results_and_checksum),
            by.shared("--jobs 2", "--jobs 2"),
            by.clustered("cluster of one", 1),
            by.clustered("cluster of two", 2),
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
            *by.scans("url"),
            by.script("scikit-learn", "hashed_links {folder}/weights.npy", "scikit-learn"),
        ],
        [Target(CLI, "scikit-learn", 3, size) for size in (USUAL, LARGE)],
        prepare=prepare.link_weights,
    ),
    Job("texts", messages.TEXTS, 2000, "messages", by.scans("text")),
    # Thirty messages do not fill one batch, so it is for `mailbox` to show that mail streams.
    *(
        Job(kind, input, 30, "attachments", [*by.scans(), by.milter()], flat_memory=False)
        for kind, input in files.ATTACHMENTS.items()
    ),
    Job(
        "programs",
        files.PROGRAMS,
        85,
        "programs",
        [
            *by.scans(),
            by.script("pefile", "pefile_load", "pefile"),
            by.script("pefile and the features", "pefile_features", "pefile", [LARGE]),
        ],
        [Target(CLI, "pefile", 4), Target(CLI, "pefile and the features", 4)],
    ),
    _captures("capture", streams.ORDINARY_CAPTURE, 100_000),
    _captures("attack-capture", streams.ATTACK_CAPTURE, 70_000),
    Job("zeek", streams.ZEEK, 20_000, "flows", by.scans(), fewest=100, flat_memory=False),
    Job("syslog", streams.SYSLOG, 10_000, "records", by.scans(), fewest=100),
    Job("auditd", streams.AUDITD, 10_000, "records", by.scans(), fewest=100),
    Job("windows", streams.WINDOWS, 5000, "events", by.scans(), fewest=100),
    Job("evtx", streams.EVTX, 3000, "events", by.scans(), fewest=100),
    Job(
        "train",
        tables.TABLE,
        10_000,
        "rows",
        [
            by.command(f"train {{input}} --label label --out {_MODEL}", work.trained),
            by.call("train"),
        ],
        fewest=200,
        flat_memory=False,
    ),
    Job(
        "select",
        tables.TABLE,
        3000,
        "rows",
        [
            by.command(f"train {{input}} --label label --select hho --out {_MODEL}", work.trained),
            by.call("select"),
            Call("mealpy", f"{PEER}mealpy_hawks").as_peer(library("mealpy"), SIZES[1:]),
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
            Command(CLI, f"{TELLWHY}predict {_MODEL} {{input}} --format jsonl", work.lines),
            by.call(f"predict {_MODEL}"),
        ],
        flat_memory=False,
        prepare=prepare.table_model,
    ),
    Job(
        "explain",
        tables.TABLE,
        5000,
        "rows",
        [by.command(f"explain {_MODEL} {{input}}", work.explained), by.call(f"explain {_MODEL}")],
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
            by.call(f"tree_values {_MODEL}"),
            Call("shap", f"{PEER}shap_trees {_MODEL}").as_peer(library("shap"), SIZES[1:]),
        ],
        [Target(PYTHON, "shap", 5, size) for size in (USUAL, LARGE)],
        flat_memory=False,
        prepare=prepare.table_model,
    ),
    Job("audit", messages.LABELLED_TEXTS, 60, "texts", by.audits("text"), flat_memory=False),
    Job(
        "audit-network",
        messages.SENTENCES,
        5,
        "texts",
        [
            *by.audits("{folder}/network", _TEXTATTACK_BUGS),
            Call("TextAttack", f"{PEER}textattack_bugs {{folder}}").as_peer(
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
            by.command(
                f"harden text {{input}} --text text --encoder none --out {_MODEL}", work.hardened
            ),
            by.call("harden text"),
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
                TELLWHY + "adapt --legitimate {input}/inbox.mbox --unwanted {input}/junk.mbox",
                work.reported(rb"Read ([\d,]+) legitimate and ([\d,]+) unwanted"),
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
        [Command(CLI, TELLWHY + "feeds import {input}", work.reported(rb"Imported \D*([\d,]+)"))],
        flat_memory=False,
    ),
]
