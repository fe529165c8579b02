"""Byte ranges of a stored file, which any process can read for itself."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from tellwhy.core.errors import TellwhyError
from tellwhy.core.limits import FILE_BYTES, MEGABYTE
from tellwhy.read.storage import Entry

FindCut = Callable[[bytes], int | None]
"""Gives a place in some bytes where an item surely starts, whatever lies around them."""

_BUFFER_BYTES = 4 * MEGABYTE
_PROBE_BYTES = 128 * 1024
_OVERLAP_BYTES = 4096
"""More than any `FindCut` needs to see around a cut."""


@dataclass(frozen=True)
class Span:
    """The bytes of one file from `start` to `end`."""

    file: Entry
    start: int
    end: int
    data: bytes | None = None
    """Those bytes, once they have been fetched."""

    @property
    def size(self) -> int:
        return self.end - self.start

    def read(self, start: int, size: int) -> bytes:
        """Up to `size` bytes, from a position in the file."""
        end = min(start + size, self.end)
        if self.data is not None:
            return self.data[start - self.start : end - self.start]
        data = self.file.storage.read(self.file, start, end) if start < end else b""
        if len(data) < end - start:
            raise TellwhyError(f"{self.file.path} was cut short while it was being read.")
        return data

    def fetched(self) -> "Span":
        """The same with its bytes, unless they are too many to hold."""
        if self.size > FILE_BYTES:
            return self
        try:
            return replace(self, data=self.read(self.start, self.size))
        except OSError as error:
            raise TellwhyError(f"Cannot read {self.file.path}: {error.strerror}.") from error

    def open(self) -> BinaryIO:
        if self.data is not None:
            return io.BytesIO(self.data)
        return io.BufferedReader(_Window(self), max(1, min(self.size, _BUFFER_BYTES)))

    def split(self, size: int, find_cut: FindCut) -> Iterator["Span"]:
        """Spans of whole items, each of a little over `size` bytes unless an item is larger."""
        start, probe = self.start, self.start + size
        while probe < self.end:
            found = find_cut(self.read(probe, _PROBE_BYTES))
            if found is None:
                probe += _PROBE_BYTES - _OVERLAP_BYTES
            else:
                yield self._part(start, probe + found)
                start, probe = probe + found, probe + found + size
        if start < self.end:
            yield self._part(start, self.end)

    def _part(self, start: int, end: int) -> "Span":
        data = None if self.data is None else self.read(start, end - start)
        return Span(self.file, start, end, data)


class _Window(io.RawIOBase):
    def __init__(self, span: Span) -> None:
        self._span, self._position = span, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._span.size)[whence])
        return self._position

    def readall(self) -> bytes:
        return self._take(self._span.size)

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, size: int) -> bytes:
        data = self._span.read(self._span.start + self._position, size)
        self._position += len(data)
        return data
