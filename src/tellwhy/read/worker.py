"""The one process in which native parsers meet untrusted files.

A crash, a hang or a hunger for memory there costs the item in hand: the process is ended, what it
had already found is kept, and the next item gets a new one. It guards against faults, and is no
sandbox. Messages are length-prefixed MessagePack, decoded into declared types.
"""

import atexit
import os
import pkgutil
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Generic, TypeVar

import msgspec

from tellwhy.core import limits
from tellwhy.core.errors import Unreadable
from tellwhy.core.processes import start_worker
from tellwhy.read.source import Budget

Part = TypeVar("Part")

MAX_SECONDS = 20
MAX_MEMORY_MB = 450
MAX_REPLY_MB = 200
_WATCH_INTERVAL = 0.02
_LENGTH = struct.Struct("<I")
# Without this, a service or a windowed program on Windows would open a console for the worker.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Outcome(msgspec.Struct, Generic[Part]):
    parts: list[Part]
    problem: str
    """Why the task stopped early; empty when it finished."""


def run(budget: Budget, task: str, part: type[Part], *arguments: Any) -> Outcome[Part]:
    """Gather what the generator function `task`, given as "module:name", yields in the worker.

    Tasks are named rather than passed, so that their libraries load in the worker alone.
    """
    global _worker
    if budget.seconds <= 0:
        limit = limits.WORKER_SECONDS
        return Outcome([], f"past the limit of {limit} seconds for the parts of one item")
    with _turn:
        if _worker is not None and not _worker.is_alive():
            _worker.close()
            _worker = None
        _worker = _worker or _Worker()
        start = time.monotonic()
        outcome = _worker.run(task, part, arguments)
        budget.seconds -= time.monotonic() - start
        return outcome


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The worker's side: answer requests until the parent goes away."""
    _send(replies, os.getpid())
    with suppress(EOFError):
        while True:
            task, arguments = msgspec.msgpack.decode(_receive(requests))
            _end_in(2 * MAX_SECONDS)
            _send(replies, (_perform(task, arguments, replies), None))
            _end_in(0)


def _end_in(seconds: int) -> None:
    """A parser that hangs must not outlive a parent that was killed. 0 calls that off."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def _perform(task: str, arguments: list[Any], replies: IO[bytes]) -> str:
    try:
        for part in pkgutil.resolve_name(task)(*arguments):
            _send(replies, (None, part))
    except Unreadable as error:
        return str(error)
    except MemoryError:
        return _too_hungry()
    except Exception as error:  # Whatever a parser raises on bad data costs only this item.
        return f"it is damaged ({str(error)[:200] or type(error).__name__})"
    return ""


def _too_hungry() -> str:
    return f"reading it needs more than the limit of {MAX_MEMORY_MB} MB of memory"


class _Worker:
    def __init__(self) -> None:
        self._process = start_worker(
            f"{__name__}:serve", stderr=subprocess.DEVNULL, creationflags=_NO_WINDOW
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._pid = 0
        self._stopped_for = ""
        self._deadline = 0.0
        self._busy, self._checking = threading.Event(), threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()
        atexit.register(self.close)

    def is_alive(self) -> bool:
        return not self._stopped_for and self._process.poll() is None

    def run(self, task: str, part: type[Part], arguments: tuple[Any, ...]) -> Outcome[Part]:
        parts: list[Part] = []
        try:
            with self._watched():
                # On Windows the process that we started may be only a launcher.
                self._pid = self._pid or msgspec.msgpack.decode(_receive(self._replies), type=int)
                _send(self._requests, (task, arguments))
                received = 0
                while received < MAX_REPLY_MB << 20:
                    message = _receive(self._replies)
                    problem, found = msgspec.msgpack.decode(message, type=_Reply)
                    if problem is not None:
                        return Outcome(parts, problem)
                    parts.append(msgspec.msgpack.decode(found, type=part))
                    received += len(message)
                self._stop(f"it unpacks to more than the limit of {MAX_REPLY_MB} MB")
        except (OSError, EOFError, msgspec.DecodeError):
            self._stop("it crashed the parser")
        except BaseException:  # An interrupt leaves replies in the pipe, unfit for the next item.
            self._stop("reading it was interrupted")
            raise
        return Outcome(parts, self._stopped_for)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self._deadline = time.monotonic() + MAX_SECONDS
        self._busy.set()
        try:
            yield
        finally:
            with self._checking:  # So that no verdict on this item falls on the next.
                self._busy.clear()

    def _watch(self) -> None:
        """Watching from outside works alike on every system; macOS ignores memory rlimits."""
        while self._busy.wait() and not self._stopped_for:
            time.sleep(_WATCH_INTERVAL)
            with self._checking:
                if not self._busy.is_set():
                    continue
                if time.monotonic() > self._deadline:
                    self._stop(f"reading it takes longer than the limit of {MAX_SECONDS} seconds")
                elif self._pid and _memory_mb(self._pid) > MAX_MEMORY_MB:
                    self._stop(_too_hungry())

    def _stop(self, cause: str) -> None:
        self._stopped_for = self._stopped_for or cause
        self._process.kill()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stop("it is no longer needed")
        self._busy.set()  # Lets the watching thread end.
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


_Reply = tuple[str | None, msgspec.Raw]


def _memory_mb(pid: int) -> int:
    import psutil

    try:
        return psutil.Process(pid).memory_info().rss >> 20
    except psutil.Error:
        return 0


def _send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(_LENGTH.pack(len(data)))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    if len(length := pipe.read(_LENGTH.size)) < _LENGTH.size:
        raise EOFError
    return pipe.read(_LENGTH.unpack(length)[0])


def _start_afresh() -> None:
    """A forked process must neither share nor end its parent's worker."""
    global _worker, _turn
    if _worker is not None:
        atexit.unregister(_worker.close)
    _worker, _turn = None, threading.Lock()


_worker: _Worker | None = None
_turn = threading.Lock()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)
