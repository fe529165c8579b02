"""Workers that belong to a Dask cluster. This side listens on no port, and starts no dashboard."""

import math
import os
import pkgutil
import re
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

import psutil
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from tellwhy.cluster.packing import Packed, edition
from tellwhy.core.errors import TellwhyError
from tellwhy.read.storage import Entry

CONNECT_SECONDS = 10
WITHOUT_WORKERS_SECONDS = 60
_COUNT_SECONDS = 5

# Given no address Dask would start a cluster, and for `inproc://` it would probe a public one.
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class DaskPool:
    """The scheduler gives the calls of a worker that dies to the others."""

    shares = 2

    def __init__(self, address: str) -> None:
        if not _ADDRESS.fullmatch(address):
            raise TellwhyError(f"{address!r} is no scheduler's address, such as tcp://host:8786.")
        self._address = address
        try:
            self._client = Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except (OSError, RuntimeError, TypeError) as error:
            raise TellwhyError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
        self._counted_at = -math.inf
        self._seen: list[str] = []
        self._calls: dict[str, list[Any]] = {}
        """Those given to each worker that were unfinished when last looked at."""
        self._require_tellwhy()

    @property
    def size(self) -> int:
        """Counted again now and then, since workers come and go."""
        if time.monotonic() > self._counted_at + _COUNT_SECONDS:
            with self._connected():
                workers = self._client.nthreads()
            self._calls = {worker: self._calls.get(worker, []) for worker in workers}
            self._counted_at = time.monotonic()
        return len(self._calls)

    def sees(self, entries: Sequence[Entry]) -> bool:
        addresses = [entry.address for entry in entries if entry.type != "pipe"]
        with self._connected():
            views = self._client.run(_view_of, addresses, on_error="ignore")
        are_seen = bool(views) and list(views.values()) == [_view_of(addresses)] * self.size
        self._seen += addresses if are_seen else []
        return are_seen

    def share(self, function: bytes) -> Any:
        # Unlike scattered data, a task's result is made again if every worker that held it dies.
        return self._submit(Packed, function, partial(_check, edition(), self._seen))

    def submit(self, handle: Any, items: bytes) -> Any:
        """Left to itself, Dask would queue every call on the one worker that holds the function."""
        if not self.size:
            return self._submit(Packed.call, handle, items)
        for calls in self._calls.values():
            calls[:] = [call for call in calls if not call.done()]
        worker = min(self._calls, key=lambda worker: len(self._calls[worker]))
        call = self._submit(Packed.call, handle, items, workers=[worker], allow_other_workers=True)
        self._calls[worker].append(call)
        return call

    def answer(self, call: Any) -> bytes:
        with self._connected():
            while True:
                try:
                    answer: bytes = call.result(WITHOUT_WORKERS_SECONDS)
                except TimeoutError:
                    if call.done():
                        raise
                    if not self.size:
                        raise TellwhyError(f"{self._address} has no workers.") from None
                else:
                    return answer

    def drop(self, call: Any) -> None:
        call.release()

    def close(self) -> None:
        self._client.close()

    def _require_tellwhy(self) -> None:
        """A worker without it would die of its first task, and leave the caller waiting."""
        load = (pkgutil.resolve_name, "tellwhy.cluster.packing:edition")
        try:
            with self._connected():
                self._client.run_on_scheduler(*load)
                self._client.run(*load)
        except (ImportError, AttributeError) as error:
            self.close()
            raise TellwhyError(
                f"The cluster at {self._address} lacks tellwhy ({error})."
                " Install 'tellwhy[cluster,s3]' on the scheduler and on every worker."
            ) from error

    def _submit(self, *call: Any, **placing: Any) -> Any:
        with self._connected(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False, **placing)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise TellwhyError("One task killed several workers. Give them more memory.") from error
        except (CancelledError, CommClosedError, ClosedClientError) as error:
            raise TellwhyError(f"Lost the Dask scheduler at {self._address}.") from error


def _check(callers_edition: str, seen: list[str]) -> None:
    if edition() != callers_edition:
        raise TellwhyError(
            f"A worker has tellwhy {edition()}, but this is {callers_edition}."
            " Install the same on every machine."
        )
    # It may have joined since the others were asked.
    _view_of(seen)


def _view_of(addresses: list[str]) -> list[object]:
    """Equal in two processes only if they are the same user's, and have the same files there."""
    user, found = psutil.Process().username(), map(os.stat, addresses)
    return [user, *([each.st_ino, each.st_size, each.st_mtime_ns] for each in found)]
