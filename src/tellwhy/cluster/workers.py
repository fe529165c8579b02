"""`tellwhy.Workers`: the one way in which work is shared out."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Protocol, Self, TypeVar

from tellwhy.cluster.packing import FUNCTIONS_KEPT, pack
from tellwhy.core.errors import TellwhyError
from tellwhy.core.extras import require_extra
from tellwhy.read.storage import Entry

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_CALLS_AHEAD_PER_WORKER = 3


class Pool(Protocol):
    """Processes that call packed functions on packed lists of items, and outlive one another."""

    shares: int
    """How many calls of a list each worker gets. More even out the work, and each has a cost."""

    @property
    def size(self) -> int: ...

    def sees(self, entries: Sequence[Entry]) -> bool:
        """Whether the workers can read these files of the caller's for themselves."""

    def share(self, function: bytes) -> Any:
        """A handle for a function, which is then sent to each worker once."""

    def submit(self, handle: Any, items: bytes) -> Any:
        """Start a call."""

    def answer(self, call: Any) -> bytes:
        """Wait for a call to end."""

    def drop(self, call: Any) -> None:
        """Spare the workers a call, unless it has begun."""

    def close(self) -> None:
        """Drop whatever is unfinished."""


class Workers:
    """`jobs` local processes, or the Dask cluster whose scheduler is at the address `cluster`.

    >>> with Workers(jobs=4) as workers:
    ...     tellwhy.train("flows.csv", "label", select="hho", mapper=workers.map)
    """

    def __init__(self, jobs: int = 1, cluster: str | None = None) -> None:
        if jobs < 1:
            raise TellwhyError("jobs must be at least 1.")
        if jobs > 1 and cluster is not None:
            raise TellwhyError("Give --jobs or --cluster, not both.")
        self._pool = _open_pool(jobs, cluster)
        self._shared: deque[tuple[object, Any]] = deque(maxlen=FUNCTIONS_KEPT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker does its share itself."""
        return Workers, ()

    def __deepcopy__(self, memo: object) -> Self:
        """scikit-learn copies an estimator's settings, and the copy has the same workers."""
        return self

    @property
    def are_many(self) -> bool:
        """Whether there is any process but this one."""
        return self._pool is not None

    def see(self, entries: Sequence[Entry]) -> bool:
        """Whether they can read these files of the caller's for themselves."""
        return not self._pool or self._pool.sees(entries)

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """As the built-in: lazy, and in order. The function is sent once, so it must not change.

        A list is dealt out in a few calls for each worker, and a stream an item to a call.
        """
        if not self._pool:
            return map(function, items)
        most_calls = self._pool.size * self._pool.shares or 1
        per_call = math.ceil(len(items) / most_calls) if isinstance(items, Sequence) else 1
        return self._map(self._pool, function, iter(items), per_call)

    def _map(
        self, pool: Pool, function: Callable[[Item], Answer], items: Iterator[Item], per_call: int
    ) -> Iterator[Answer]:
        first = list(islice(items, 2))
        if len(first) < 2:  # One item is done sooner here than it is sent.
            yield from map(function, first)
            return
        handle, calls, items = self._handle(pool, function), deque[Any](), chain(first, items)
        try:
            while share := list(islice(items, per_call)):
                calls.append(pool.submit(handle, pack(share)))
                if len(calls) > pool.size * _CALLS_AHEAD_PER_WORKER:
                    yield from pickle.loads(pool.answer(calls.popleft()))
            while calls:
                yield from pickle.loads(pool.answer(calls.popleft()))
        finally:  # A search may stop at the first answer that it likes.
            for call in calls:
                pool.drop(call)

    def _handle(self, pool: Pool, function: Callable[[Any], Any]) -> Any:
        for known, handle in self._shared:
            if known is function:
                return handle
        self._shared.append((function, handle := pool.share(pack(function))))
        return handle


def _open_pool(jobs: int, cluster: str | None) -> Pool | None:
    if cluster is not None:
        require_extra("--cluster", "cluster")
        from tellwhy.cluster.dask_pool import DaskPool

        return DaskPool(cluster)
    if jobs > 1:
        from tellwhy.cluster.local_pool import LocalPool

        return LocalPool(jobs)
    return None
