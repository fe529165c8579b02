"""The ways of getting a job done, and how each is timed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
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
from benchmarks.timing import Cost, Failed, cpu_seconds, cpu_seconds_once_idle, peak_megabytes, run

ONE, WARM_UP, USUAL, LARGE = "one", "warm-up", "usual", "ten times"
SIZES = (ONE, USUAL, LARGE)

_MOST_RUNS = 5
_SECONDS_OF_REPEATS = 0.7


class Batch(NamedTuple):
    count: int
    path: Path

    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]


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
class Way(ABC):
    name: str
    sizes: Sequence[str] = field(default=SIZES, kw_only=True)
    needs: Need | None = field(default=None, kw_only=True)
    is_peer: bool = field(default=False, kw_only=True)

    @abstractmethod
    def time(self, place: Place) -> Iterator[Timing]:
        """The size, the cost and the work of each run."""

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
        batch, home, printed = place.batches[size], place.new_folder(), place.folder / "printed"
        words = place.words(self.template, input=batch.path, **values)
        piped = batch.files()[0] if self.piped else None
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


Running = tuple[int, Callable[[Batch], Work]]
"""A process, and how to hand it a batch."""


@dataclass(frozen=True)
class Resident(Way):
    """A process that stays loaded. One item counts its start; the other sizes follow a warm-up."""

    @abstractmethod
    def started(self, place: Place) -> AbstractContextManager[Running]:
        """Start the process, and stop it afterwards."""

    def time(self, place: Place) -> Iterator[Timing]:
        spent, since = 0.0, time.perf_counter()
        with self.started(place) as (pid, hand_over):
            for size, batch in place.batches.items():
                if size == WARM_UP or size in self.sizes:
                    work = hand_over(batch)
                    wall = time.perf_counter() - since
                    before, spent = spent, cpu_seconds_once_idle(pid)
                    if size != WARM_UP:
                        yield size, Cost(spent - before, wall, peak_megabytes([pid])), work
                    since = time.perf_counter()


@dataclass(frozen=True)
class Call(Resident):
    """A module that answers as `resident.answer_each` does."""

    template: str

    @contextmanager
    def started(self, place: Place) -> Iterator[Running]:
        def hand_over(batch: Batch) -> Work:
            os.write(process.stdin.fileno(), b"%b\n" % bytes(batch.path))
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
        def hand_over(batch: Batch) -> Work:
            items = [file.read_bytes() for file in batch.files()]
            client = partial(self.client, listening.addresses[self.protocol])
            return clients.send_all(client, items, self.at_once)

        with self.server(place.new_folder()) as listening:
            yield listening.pid, hand_over


def _environment(home: Path) -> dict[str, str]:
    return os.environ | {"TELLWHY_HOME": str(home)}
