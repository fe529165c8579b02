"""Starts `tellwhy serve`, rspamd and SpamAssassin, each with its state in a folder of the run."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.clients import Address, connect
from benchmarks.timing import Failed, cpu_seconds_once_idle
from tests.serve.server import Server, wait_until

# rspamd fetches lists and asks DNS however it is set up, so it runs where there is no network.
OFFLINE = ("unshare", "--net", "--map-root-user")

_NETWORK_MODULES = (
    *("arc", "asn", "bimi", "dkim", "dmarc", "fuzzy_check", "greylist", "mx_check", "ratelimit"),
    *("rbl", "replies", "reputation", "rspamd_update", "spf", "surbl", "url_redirector"),
)
_RSPAMD = """
.include "$CONFDIR/common.conf"
options {
  .include "$CONFDIR/options.inc"
  .include(priority=1, duplicate=merge) "$LOCAL_CONFDIR/local.d/options.inc"
}
logging { type = "console"; level = "error"; }
worker "normal" { bind_socket = "$RUNDIR/http"; count = 1; }
worker "rspamd_proxy" {
  bind_socket = "$RUNDIR/milter"; count = 1; milter = yes; timeout = 120s;
  upstream "local" { default = yes; self_scan = yes; }
}
"""


class Listening(NamedTuple):
    pid: int
    addresses: dict[str, Address]
    """By protocol."""


@contextmanager
def tellwhy(folder: Path) -> Iterator[Listening]:
    (folder / "settings.toml").write_text("[server]\nmax_megabytes = 1024\n")
    with Server(folder, folder / "log") as server:
        yield Listening(server.process.pid, {"http": server.port, "milter": server.milter_port})


@contextmanager
def rspamd(folder: Path) -> Iterator[Listening]:
    """Its stock rules, with one worker. Given no Redis, it leaves Bayes out."""
    local = folder / "local.d"
    local.mkdir()
    for module in _NETWORK_MODULES:
        (local / f"{module}.conf").write_text("enabled = false;\n")
    (local / "options.inc").write_text('dns { nameserver = ["127.0.0.1"]; timeout = 0.001s; }\n')
    (folder / "rspamd.conf").write_text(_RSPAMD)
    places = {"LOCAL_CONFDIR": folder, "RUNDIR": folder, "DBDIR": folder.parent}
    command = [*OFFLINE, "rspamd", "--no-fork", "--insecure", "-c", folder / "rspamd.conf"]
    command += [f"--var={name}={path}" for name, path in places.items()]
    # Its first start compiles its rules, which are kept for the job's later starts.
    if not any(folder.parent.glob("*.hs")):
        with _daemon(command, folder, "milter") as compiling:
            cpu_seconds_once_idle(compiling.pid, quiet_seconds=3)
    with _daemon(command, folder, "http", "milter") as listening:
        yield listening


@contextmanager
def spamd(folder: Path) -> Iterator[Listening]:
    """Its stock rules, with one child that is never replaced, and no Bayes."""
    command = ["spamd", "--local", "--nouser-config", "--syslog=stderr", "--cf=use_bayes 0"]
    command += [f"--socketpath={folder}/spamc", "--max-children=1", "--max-conn-per-child=1000000"]
    command += ["--username=nobody"] if os.geteuid() == 0 else []
    with _daemon(command, folder, "spamc") as listening:
        yield listening


@contextmanager
def _daemon(command: Sequence, folder: Path, *protocols: str) -> Iterator[Listening]:
    def listens() -> bool:
        if process.poll() is not None:
            raise Failed(f"it did not start: {(folder / 'log').read_text()}")
        with suppress(OSError), connect(folder / protocols[-1]):
            return True
        return False

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        wait_until(listens, "a peer to start")
        yield Listening(process.pid, {name: folder / name for name in protocols})
    finally:
        process.terminate()
        process.wait()
