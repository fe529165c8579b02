"""The ways of getting a job done, and how each is timed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.cluster import Cluster
from benchmarks.speed import clients
from benchmarks.speed.needs import Need
from benchmarks.speed.servers import Listening
from benchmarks.speed.work import Work
from benchmarks.timing import Cost, Failed, cpu_seconds, peak_megabytes, run

ONE, WARM_UP, USUAL, LARGE = "one", "warm-up", "usual", "ten times"
SIZES = (ONE, USUAL, LARGE)

_MOST_RUNS = 5
_SECONDS_OF_REPEATS = 0.7
_IDLE_SECONDS, _IDLE_SHARE = 0.1, 0.1


class Batch(NamedTuple):
    count: int
    path: Path


class Place(NamedTuple):
    """What a way is given: the job's folder and batches, and the Python to run under."""

    folder: Path
    batches: Mapping[str, Batch]
    python: str = sys.executable

    def words(self, template: str, **values: object) -> list[str]:
        known = {"python": self.python, "folder": self.folder, **values}
        return [word.format(**known) for word in template.split()]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))


Timing = tuple[str, Cost, Work]


@dataclass(frozen=True)
class Way:
    name: str
    sizes: Sequence[str] = field(default=SIZES, kw_only=True)
    needs: Need | None = field(default=None, kw_only=True)
    is_peer: bool = field(default=False, kw_only=True)

    def time(self, place: Place) -> Iterator[Timing]:
        raise NotImplementedError

    def as_peer(self, needs: Need | None = None, sizes: Sequence[str] = SIZES) -> "Way":
        return replace(self, is_peer=True, needs=needs, sizes=sizes)


@dataclass(frozen=True)
class Command(Way):
    """A whole process, from its start to its end, with a new site folder."""

    template: str
    count: Callable[[bytes], Work]
    piped: bool = field(default=False, kw_only=True)
    """Whether the batch's one file goes to standard input."""

    def time(self, place: Place) -> Iterator[Timing]:
        for size in self.sizes:
            # The first run of all may have to compile bytecode, or read it from the disk.
            runs = [self.once(place, size) for _ in range(2 if size == ONE else 1)]
            while (
                len(runs) < _MOST_RUNS
                and sum(c.wall_seconds for c, _ in runs) < _SECONDS_OF_REPEATS
            ):
                runs.append(self.once(place, size))
            yield size, *min(runs, key=lambda timed: timed[0])

    def once(self, place: Place, size: str, **values: str) -> tuple[Cost, Work]:
        path, home = place.batches[size].path, place.new_folder()
        words, printed = place.words(self.template, input=path, **values), place.folder / "printed"
        piped = min(path.iterdir()) if self.piped else None
        cost = run(words, stdin=piped, stdout=printed, environment=_environment(home))
        return cost, self.count(printed.read_bytes())


@dataclass(frozen=True)
class OnCluster(Command):
    """A command, and what a Dask cluster that is already in use spends on it."""

    workers: int

    def time(self, place: Place) -> Iterator[Timing]:
        with Cluster(place.new_folder()) as cluster:
            cluster.grow_to(self.workers)
            scheduler, workers = [cluster.scheduler.pid], [one.pid for one in cluster.workers]
            self.once(place, USUAL, cluster=cluster.address)
            before = cpu_seconds(scheduler), cpu_seconds(workers)
            caller, work = self.once(place, LARGE, cluster=cluster.address)
            spent = {
                "caller's CPU s": caller.cpu_seconds,
                "scheduler's CPU s": cpu_seconds(scheduler) - before[0],
                "workers' CPU s": cpu_seconds(workers) - before[1],
            }
            memory = caller.peak_megabytes + peak_megabytes(scheduler + workers)
        cost = Cost(sum(spent.values()), caller.wall_seconds, memory)
        yield LARGE, cost, work | {name: round(seconds, 2) for name, seconds in spent.items()}


Running = tuple[int, Callable[[Path], Work]]
"""A process, and how to hand it a batch."""


@dataclass(frozen=True)
class Resident(Way):
    """A process that stays loaded. One item counts its start; the other sizes follow a warm-up."""

    def started(self, place: Place) -> AbstractContextManager[Running]:
        raise NotImplementedError

    def time(self, place: Place) -> Iterator[Timing]:
        spent, since = 0.0, time.perf_counter()
        with self.started(place) as (pid, hand_over):
            for size, batch in place.batches.items():
                if size == WARM_UP or size in self.sizes:
                    work = hand_over(batch.path)
                    wall = time.perf_counter() - since
                    before, spent = spent, self.settled(pid)
                    if size != WARM_UP:
                        yield size, Cost(spent - before, wall, peak_megabytes([pid])), work
                    since = time.perf_counter()

    def settled(self, pid: int) -> float:
        """Its CPU time once it is idle, since it may still be compiling or recording."""
        spent = cpu_seconds([pid])
        while True:
            time.sleep(_IDLE_SECONDS)
            before, spent = spent, cpu_seconds([pid])
            if spent - before < _IDLE_SECONDS * _IDLE_SHARE:
                return spent


@dataclass(frozen=True)
class Call(Resident):
    """A module that answers as `resident.answer_each` does."""

    template: str

    @contextmanager
    def started(self, place: Place) -> Iterator[Running]:
        def hand_over(path: Path) -> Work:
            os.write(process.stdin.fileno(), b"%b\n" % bytes(path))
            if not (answer := process.stdout.readline()):
                raise Failed((home / "log").read_text())
            return json.loads(answer)

        home, pipes = place.new_folder(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        words = [place.python, "-m", *place.words(self.template)]
        with (
            (home / "log").open("wb") as log,
            subprocess.Popen(words, stderr=log, env=_environment(home), **pipes) as process,
        ):
            yield process.pid, hand_over


@dataclass(frozen=True)
class Served(Resident):
    """A server that is sent each file of a batch. Its clients' time is not counted."""

    server: Callable[[Path], AbstractContextManager[Listening]]
    protocol: str
    client: Callable
    at_once: int = 1

    @contextmanager
    def started(self, place: Place) -> Iterator[Running]:
        def hand_over(path: Path) -> Work:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            client = partial(self.client, listening.addresses[self.protocol])
            return clients.send_all(client, [file.read_bytes() for file in files], self.at_once)

        with self.server(place.new_folder()) as listening:
            yield listening.pid, hand_over


def _environment(home: Path) -> dict[str, str]:
    return os.environ | {"TELLWHY_HOME": str(home)}
