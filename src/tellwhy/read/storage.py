"""Where inputs and outputs are kept: on disk, or in S3-compatible storage."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO, Literal, Protocol

import msgspec


class Entry(msgspec.Struct, frozen=True, gc=False):
    """A file, a folder or a pipe, as it was when it was found. It can be sent to a worker."""

    storage: "Storage"
    path: str
    """As it is shown."""
    address: str
    """The same, in a form that does not depend on the process or its working folder."""
    type: Literal["file", "folder", "pipe"]
    size: int = 0
    version: str = ""
    """Changes when the content does."""
    folder: str | None = None
    """The path of the folder that listed it."""
    problem: str | None = None
    """Why it cannot be opened."""
    data: bytes | None = None
    """Its content, once it has been fetched."""

    @property
    def is_unfetched(self) -> bool:
        return self.data is None and self.type == "file" and not self.problem

    @property
    def name(self) -> str:
        return os.path.basename(self.path.removesuffix("/"))  # noqa: PTH119


class Storage(Protocol):
    """Trouble with one file is an `OSError`, and trouble with all of them a `TellwhyError`."""

    def find(self, path: str) -> Entry | None: ...

    def real(self, path: str) -> str:
        """The one spelling of a path, which need not exist."""

    def listing(self, folder: Entry) -> Iterator[Entry]:
        """What a folder holds, in the order of the names."""

    def open(self, file: Entry) -> AbstractContextManager[BinaryIO]: ...

    def read(self, file: Entry, start: int, end: int) -> bytes: ...

    def fetch(self, files: Sequence[Entry]) -> Iterable[bytes | None]:
        """The content of each, or None where opening it will tell what is wrong."""

    def writing(self, path: str) -> AbstractContextManager[BinaryIO]:
        """A file that takes the path only once it is whole."""

    def discard_drafts(self, path: str) -> None:
        """Remove what is left of `writing` in a process that was killed."""

    def remove(self, path: str) -> None:
        """Delete a file, and its folder if that leaves it empty."""


def fetched(files: Sequence[Entry]) -> list[Entry]:
    """The same files, of one storage, with the content of each that can be read."""
    wanted = [n for n, file in enumerate(files) if file.is_unfetched]
    result = list(files)
    if wanted:
        contents = files[0].storage.fetch([files[n] for n in wanted])
        for n, data in zip(wanted, contents, strict=True):
            result[n] = msgspec.structs.replace(files[n], data=data)
    return result


def without_data(file: Entry) -> Entry:
    return msgspec.structs.replace(file, data=None)
