"""What processes cost, ours and the peers' alike, with all their descendants. For Linux."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

TELLWHY = (sys.executable, "-m", "tellwhy")

_IDLE_SHARE = 0.1
_STAND_BETWEEN = (sys.executable, "-S", str(Path(__file__).with_name("reaper.py")))


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


class Failed(Exception):
    """A run did not do its work, so it has no time."""


def run(
    command: Sequence[str | Path],
    *,
    stdin: Path | None = None,
    stdout: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Cost:
    """Run a command to its end. Status 1 and 2 are verdicts of `scan`; a crash is an error."""
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        (stdout or Path(os.devnull)).open("wb") as sink,
        tempfile.TemporaryFile() as log,
        tempfile.NamedTemporaryFile() as report,
    ):
        words = [*_STAND_BETWEEN, report.name, *command]
        reaper = subprocess.Popen(words, stdin=source, stdout=sink, stderr=log, env=environment)
        together = _weigh_until_exit(reaper)
        log.seek(0)
        said = log.read().decode(errors="replace")
        if reaper.returncode not in (0, 1, 2) or "Traceback" in said or "Error: " in said:
            raise Failed(f"status {reaper.returncode}: {said.strip()}")
        cpu, wall, largest = map(float, report.read().split())
    return Cost(cpu, wall, max(largest, together))


def _weigh_until_exit(reaper: subprocess.Popen) -> float:
    """The most that the peaks of its descendants add up to, of those that were alive together."""
    peaks, groups, pause = dict[int, float](), set[frozenset[int]](), 0.02
    while reaper.poll() is None:
        # A child shows its parent's memory until it has started, so its last reading is kept.
        alive = _peaks(family([reaper.pid])[1:])
        peaks |= alive
        groups.add(frozenset(alive))
        with suppress(subprocess.TimeoutExpired):
            reaper.wait(pause := min(pause * 1.2, 0.5))
    return max((sum(peaks[pid] for pid in group) for group in groups), default=0.0)


def family(pids: Iterable[int]) -> list[psutil.Process]:
    """These processes, each followed by its descendants."""
    return [p for pid in pids for p in (psutil.Process(pid), *psutil.Process(pid).children(True))]


def cpu_seconds(pids: Iterable[int]) -> float:
    """What running processes have used so far, with their living and dead descendants."""
    total, clock = 0.0, ctypes.c_int()
    for process in family(pids):
        with suppress(OSError, psutil.NoSuchProcess):
            # psutil's own figure moves in steps of 10 ms, which is too coarse for a short job.
            if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0:
                dead = process.cpu_times()
                total += time.clock_gettime(clock.value) + dead.children_user + dead.children_system
    return total


def cpu_seconds_once_idle(pid: int, quiet_seconds: float = 0.1) -> float:
    """A process that has answered may still be recording or compiling."""
    spent = cpu_seconds([pid])
    while True:
        time.sleep(quiet_seconds)
        before, spent = spent, cpu_seconds([pid])
        if spent - before < quiet_seconds * _IDLE_SHARE:
            return spent


def peak_megabytes(pids: Iterable[int]) -> float:
    """The peaks of running processes and their living descendants, added up."""
    return sum(_peaks(family(pids)).values())


def _peaks(processes: Iterable[psutil.Process]) -> dict[int, float]:
    peaks = {}
    for process in processes:
        with suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if kilobytes := re.search(r"VmHWM:\s*(\d+)", status):
                peaks[process.pid] = int(kilobytes[1]) / 1024
    return peaks
