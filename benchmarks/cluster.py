"""A real Dask scheduler and workers, each a process of its own, on loopback alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

_START_SECONDS = 120
# Left to itself, Dask listens on every interface, and finds its own address by way of a public one.
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """For a `with` block. Its workers have a site folder of their own, in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.home = folder / "home"
        self.workers: list[subprocess.Popen[bytes]] = []
        self._folder = folder

    def __enter__(self) -> Self:
        found = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", found)
        deadline = time.monotonic() + _START_SECONDS
        while not (found.exists() and found.read_text().endswith("}")):
            if time.monotonic() > deadline or self.scheduler.poll() is not None:
                self.__exit__()
                raise RuntimeError(f"The scheduler did not start; see {self._folder}/dask.log")
            time.sleep(0.05)
        self.address: str = json.loads(found.read_text())["address"]
        return self

    def __exit__(self, *_: object) -> None:
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def grow_to(self, count: int) -> None:
        """Start workers until so many are alive, and wait for them."""
        from distributed import Client

        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            options = ("--no-nanny", "--nthreads", "1", "--memory-limit", "0")
            self.workers.append(self._start("worker", self.address, *options))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, _START_SECONDS)

    def _start(self, role: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *arguments]
        settings = {
            "TELLWHY_HOME": str(self.home),
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false",
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
        }
        with (self._folder / "dask.log").open("ab") as log:
            return subprocess.Popen(
                command, cwd=self._folder, env=os.environ | settings, stdout=log, stderr=log
            )
