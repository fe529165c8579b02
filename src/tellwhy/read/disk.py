"""This machine's files."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from tellwhy.core.drafts import discard_drafts, replacing
from tellwhy.read.formats import cause_of
from tellwhy.read.source import NAMELESS
from tellwhy.read.storage import Entry

# Paths are strings here: a `Path` for each of a million small files would show in a scan's time.
# ruff: noqa: PTH106, PTH108, PTH110, PTH114, PTH116, PTH118, PTH120, PTH123, PTH208


class Disk:
    def find(self, path: str) -> Entry | None:
        if not os.path.lexists(path):
            return None
        address = str(Path(path).absolute())
        target = os.path.realpath(address) if os.path.islink(address) else address
        # Such as /dev/stdin, which would mean another file to another process.
        if target.startswith("/dev/fd/") or not os.path.exists(target):
            return Entry(self, path, address, "pipe")
        return self._entry(path, target)

    def real(self, path: str) -> str:
        return os.path.realpath(path)

    def listing(self, folder: Entry) -> Iterator[Entry]:
        path, address = os.path.join(folder.path, ""), os.path.join(folder.address, "")
        for name in sorted(os.listdir(address)):
            yield self._entry(path + name, address + name, folder.path)

    def _entry(self, path: str, address: str, folder: str | None = None) -> Entry:
        try:
            status = os.stat(address)
        except OSError as error:
            return Entry(self, path, address, "file", folder=folder, problem=cause_of(error))
        if stat.S_ISREG(status.st_mode):
            # The mode is part of it, since a file that could not be read may be readable now.
            version = f"{status.st_mtime_ns} {status.st_mode}"
            return Entry(self, path, address, "file", status.st_size, version, folder)
        if stat.S_ISDIR(status.st_mode):
            return Entry(self, path, address, "folder", folder=folder)
        if folder is None:
            return Entry(self, path, address, "pipe")
        # A pipe that nobody named would wait for ever.
        return Entry(self, path, address, "file", folder=folder, problem="not a regular file")

    def open(self, file: Entry) -> AbstractContextManager[BinaryIO]:
        return nullcontext(sys.stdin.buffer) if file == STANDARD_INPUT else open(file.address, "rb")

    def read(self, file: Entry, start: int, end: int) -> bytes:
        with self.open(file) as stream:
            stream.seek(start)
            return stream.read(end - start)

    def fetch(self, files: Sequence[Entry]) -> Iterator[bytes | None]:
        for file in files:
            try:
                with open(file.address, "rb", buffering=0) as stream:
                    data = stream.read(file.size + 1)
            except OSError:
                yield None
            else:
                yield data if len(data) == file.size else None

    def writing(self, path: str) -> AbstractContextManager[BinaryIO]:
        return replacing(Path(self.real(path)))

    def discard_drafts(self, path: str) -> None:
        discard_drafts(Path(self.real(path)))

    def remove(self, path: str) -> None:
        os.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))

    def __reduce__(self) -> str:
        return "DISK"


DISK = Disk()
STANDARD_INPUT = Entry(DISK, NAMELESS, NAMELESS, "pipe")
