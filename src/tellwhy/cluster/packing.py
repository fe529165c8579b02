"""What travels between a caller and its workers.

These pickles only ever pass from one of the user's own processes to another. Scanned bytes ride in
them as bytes.
"""

import functools
import gc
import hashlib
import io
import pickle
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

from tellwhy.core.errors import TellwhyError

FUNCTIONS_KEPT = 4
"""How many of the latest functions stay with the workers. A scan has three in use at once."""

_PACKAGE = Path(__file__).parent.parent


class Packed:
    """A function on its way to the workers. Each unpacks it once, and keeps what it loads."""

    def __init__(self, data: bytes, check: Callable[[], None] | None = None) -> None:
        """`check` raises an error in a worker that is unfit for it."""
        self._data, self._check = data, check
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Packed, (self._data, self._check)

    def call(self, items: bytes) -> bytes:
        """The packed answers for a packed list of items. A worker's threads take turns."""
        with self._turn:
            try:
                return pack(list(map(self._function, pickle.loads(items))))
            except FileNotFoundError as error:
                raise TellwhyError(f"A worker lacks the file {error.filename}.") from error

    @cached_property
    def _function(self) -> Any:
        if self._check:
            self._check()
        # Results hold no cycles, so frequent collections would only cost time.
        gc.set_threshold(50_000)
        try:
            return pickle.loads(self._data)
        except (ImportError, AttributeError) as error:
            raise TellwhyError(f"A worker lacks what this job needs: {error}.") from error


def pack(value: Any) -> bytes:
    """The value as bytes for `pickle.loads`."""
    stream = io.BytesIO()
    try:
        _Packer(stream).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise TellwhyError(f"This job cannot be sent to workers: {error}.") from error
    return stream.getvalue()


@cache
def edition() -> str:
    """The version, with a digest of the models and rules that ship with it, and Python's."""
    from importlib.metadata import version

    shipped = [*_PACKAGE.glob("models/*.tellwhy"), *_PACKAGE.glob("rules/builtin/*.yaml")]
    python = ".".join(map(str, sys.version_info[:2]))
    return f"{version('tellwhy')} ({digest_of(sorted(shipped))[:8]}) on Python {python}"


def digest_of(files: Iterable[Path]) -> str:
    """A digest of the names and contents of some files."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(ascii(path.name).encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An object's own cached function travels without its cache."""
        if isinstance(value, functools._lru_cache_wrapper) and not _is_importable(value):
            return _cached, (value.__wrapped__, value.cache_parameters()["maxsize"])
        return super().reducer_override(value)


def _is_importable(function: Any) -> bool:
    with suppress(AttributeError, ValueError):
        return pkgutil.resolve_name(f"{function.__module__}:{function.__qualname__}") is function
    return False


def _cached(function: Callable[..., Any], size: int | None) -> Callable[..., Any]:
    return lru_cache(size)(function)
