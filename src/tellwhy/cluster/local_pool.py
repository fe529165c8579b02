"""Workers that are processes on this machine.

Each is a fresh Python with pipes of its own. The standard pools share one pipe among all workers,
so that a worker which is killed breaks the others' calls, or leaves the caller waiting for ever.
"""

import os
import pickle
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue

from tellwhy.cluster.packing import FUNCTIONS_KEPT, Packed
from tellwhy.core.errors import TellwhyError
from tellwhy.core.processes import start_worker
from tellwhy.read.storage import Entry

_TRIES = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


class LocalPool:
    """A process starts when first needed. One that dies is replaced, and its call repeated."""

    shares = 16

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._workers = [_Worker() for _ in range(size)]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def sees(self, entries: Sequence[Entry]) -> bool:
        return True

    def share(self, function: bytes) -> Packed:
        return Packed(function)

    def submit(self, handle: Packed, items: bytes) -> Future[bytes]:
        return self._threads.submit(self._call, handle, items)

    def answer(self, call: Future[bytes]) -> bytes:
        return call.result()

    def drop(self, call: Future[bytes]) -> None:
        call.cancel()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.dismiss()
        self._threads.shutdown()
        for worker in self._workers:
            worker.end()

    def _call(self, function: Packed, items: bytes) -> bytes:
        worker = self._idle.get()
        try:
            return worker.call(function, items)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._functions: deque[Packed] = deque(maxlen=FUNCTIONS_KEPT)
        """Those that the process holds, in its order."""
        self._starting, self._is_dismissed = threading.Lock(), False

    def call(self, function: Packed, items: bytes) -> bytes:
        for _ in range(_TRIES):
            try:
                answer = self._ask(self._running(), function, items)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.end()
                continue
            if isinstance(answer, BaseException):
                raise answer
            return answer
        raise TellwhyError("One task killed several worker processes. Try fewer --jobs.")

    def dismiss(self) -> None:
        """Stop the process for good, from any thread."""
        with self._starting:
            self._is_dismissed = True
            if self._process:
                self._process.kill()

    def end(self) -> None:
        with self._starting:
            process, self._process = self._process, None
        self._functions.clear()
        if process:
            # Leaving the block closes its pipes, and waits for it.
            with suppress(OSError), process:
                process.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._is_dismissed:
                raise TellwhyError("The workers have been closed.")
            self._process = self._process or start_worker(
                "tellwhy.cluster.local_worker:serve", env=_ONE_THREAD | os.environ
            )
            return self._process

    def _ask(
        self, process: subprocess.Popen[bytes], function: Packed, items: bytes
    ) -> bytes | BaseException:
        assert process.stdin and process.stdout
        if function in self._functions:
            pickle.dump((self._functions.index(function), items), process.stdin)
        else:
            self._functions.append(function)
            pickle.dump((function, items), process.stdin)
        process.stdin.flush()
        answer: bytes | BaseException = pickle.load(process.stdout)
        return answer
