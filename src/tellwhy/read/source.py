"""What a reader is given, and how it declares the formats that it reads."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import BinaryIO

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.mapping import Mapper

HEAD_BYTES = 64 * 1024
"""How much of a file its recogniser sees. A disk image's mark lies past 32 KiB."""
NAMELESS = "-"
"""The name of what was piped in, or given as bytes."""


@dataclass(frozen=True)
class Format:
    """A format, as its family's `recognise(head, name)` answers."""

    name: str
    kind: str
    """The kind of the `unscanned` result, should reading fail."""
    reader: str
    """`module:function`, imported when first needed. It takes a `Source` and yields artifacts.
    A format that is known but never opened has none."""
    many: bool = False
    """The file is a collection, such as a mailbox, and each artifact is an item of its own."""
    together: bool = False
    """The files of a folder that share this reader are one item. The reader takes an iterable of
    sources, each open only until the next is asked for."""


@dataclass
class Budget:
    """What the parts of one top-level item may still use."""

    parts: int = limits.PARTS
    size: int = limits.UNPACKED_BYTES
    seconds: float = limits.WORKER_SECONDS

    def spend(self, size: int, parts: int = 1) -> None:
        """Count what is unpacked, or raise `Unreadable` naming the limit that it passes."""
        self.parts -= parts
        if self.parts < 0:
            raise Unreadable(limits.TOO_MANY_PARTS)
        if size > self.size:
            megabytes = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise Unreadable(f"past the limit of {megabytes} MB unpacked from one item")
        self.size -= size


@dataclass
class Source:
    """An open input, at its start."""

    name: str
    """The file's own name. It may lie about the content."""
    location: str
    """Where it was found: `inbox.mbox#12/invoice.zip`."""
    stream: BinaryIO
    """Cannot seek when it comes from a pipe or from gzip."""
    head: bytes
    read_artifacts: Callable[["Source"], Iterable[Artifact]]
    """Recognises and reads any source, so that a reader need not know the other readers."""
    data: bytes | None = None
    """The whole content, where it is already in memory."""
    depth: int = 0
    budget: Budget = field(default_factory=Budget)
    damage: list[str] = field(default_factory=list)
    """Filled when the stream ends early. The caller of the reader reports it."""
    packed: bytes | None = None
    """The gzip data that the content came out of, where that is in memory."""
    mapper: Mapper = map
    """Shares out any parsing that a reader can cut into independent batches."""

    def read_all(self) -> bytes:
        """The whole content, or `Unreadable` if it is too large to hold."""
        if self.data is None:
            data = self.stream.read(limits.FILE_BYTES + 1)
            if len(data) > limits.FILE_BYTES:
                megabytes = limits.FILE_BYTES // limits.MEGABYTE
                raise Unreadable(f"larger than the limit of {megabytes} MB for one file")
            self.data = data
        return self.data

    def seekable(self) -> BinaryIO:
        """The stream, or its content in memory if it comes from a pipe or from gzip."""
        return self.stream if self.stream.seekable() else io.BytesIO(self.read_all())

    @property
    def size(self) -> int | None:
        """Of the content, unless that shows only once it has been read."""
        if self.data is not None:
            return len(self.data)
        if not self.stream.seekable():
            return None
        position, size = self.stream.tell(), self.stream.seek(0, io.SEEK_END)
        self.stream.seek(position)
        return size

    def child(self, name: str, data: bytes) -> "Source":
        """A part of this source. Raises `Unreadable` if it passes a limit."""
        if self.depth >= limits.NESTING:
            raise Unreadable(limits.TOO_DEEP)
        self.budget.spend(len(data))
        return self._holding(name, f"{self.location}/{name}", data, self.depth + 1, self.budget)

    def read_child(self, name: str, data: bytes) -> list[Artifact]:
        """The artifacts in a part of this source. Trouble becomes an artifact with an error."""
        try:
            return list(self.read_artifacts(self.child(name, data)))
        except Unreadable as cause:
            return [Artifact("file", name, source=f"{self.location}/{name}", error=str(cause))]

    def item(self, name: str, location: str, data: bytes) -> "Source":
        """One member of a collection. At the top level, each has a budget of its own."""
        return self._holding(
            name, location, data, self.depth, self.budget if self.depth else Budget()
        )

    def _holding(
        self, name: str, location: str, data: bytes, depth: int, budget: Budget
    ) -> "Source":
        head = data[:HEAD_BYTES]
        return Source(
            name, location, io.BytesIO(data), head, self.read_artifacts, data, depth, budget
        )
