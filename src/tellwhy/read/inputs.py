"""What users point the scanner at: files, folders, streams, bytes and links."""

import io
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError, no_such_path
from tellwhy.core.extras import require_extra
from tellwhy.read import formats
from tellwhy.read.disk import DISK
from tellwhy.read.items import grouped, read_item, recognised, walk_in_runs
from tellwhy.read.lines import read_lines
from tellwhy.read.source import HEAD_BYTES, NAMELESS, Source
from tellwhy.read.storage import Entry, Storage
from tellwhy.read.streams import peeked

Input = str | os.PathLike[str] | bytes | bytearray | BinaryIO
Found = Entry | Artifact
"""What a name leads to: a file, a folder or a pipe, or else the link that it spells."""


def read_input(item: Input, kind: str | None = None) -> Iterable[Artifact]:
    """The artifacts in one input. With a `kind`, each line of it is one link or one message."""
    if isinstance(item, str | os.PathLike):
        return read_found(find(item, kind), kind)
    if isinstance(item, bytes | bytearray):
        source = in_memory(NAMELESS, NAMELESS, bytes(item))
    elif isinstance(item, io.TextIOBase) or not hasattr(item, "read"):
        raise TellwhyError("Give a path, a link, bytes, or a file that is open in binary mode.")
    else:
        head, stream = peeked(item)
        source = Source(NAMELESS, NAMELESS, stream, head, formats.read)
    return read_lines(source, kind) if kind else formats.read(source)


def in_memory(name: str, location: str, data: bytes) -> Source:
    """Bytes, as a source at the top level."""
    return Source(name, location, io.BytesIO(data), data[:HEAD_BYTES], formats.read, data)


def find(name: str | os.PathLike[str], kind: str | None, storage: Storage = DISK) -> Found:
    """What a name leads to, or `TellwhyError`."""
    path = os.fspath(name)
    if entry := storage.find(path):
        return entry
    if storage is not DISK:
        raise TellwhyError(f"There is nothing at {path}.")
    from tellwhy.read.links import has_scheme, link_artifact

    if isinstance(name, str) and (kind == "url" or has_scheme(name)):
        link = link_artifact(name)
        link.source = name
        return link
    raise TellwhyError(f"{no_such_path(path)} If it is a link, add --kind url.")


def read_found(found: Found, kind: str | None) -> Iterator[Artifact]:
    """The artifacts in what `find` gave."""
    if isinstance(found, Artifact):
        return iter([found])
    items = chain.from_iterable(map(partial(recognised, kind), walk_in_runs([found])))
    return chain.from_iterable(map(partial(read_item, kind), grouped(items)))


def storage_of(path: str) -> Storage:
    """Where a path that the user typed leads. Nothing scanned may come here: S3 is connected to."""
    if not path.lower().startswith("s3://"):
        return DISK
    require_extra("An s3:// path", "s3")
    from tellwhy.read.buckets import BUCKETS

    return BUCKETS
