"""Replacing a file, so that a reader finds the whole of the old one or the whole of the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import BinaryIO


def replace_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """A `private` file is for its owner alone."""
    with replacing(path, private=private) as stream:
        stream.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """The same, for content that is written a piece at a time."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        # Only now, since Windows cannot rename an open file.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def discard_drafts(path: Path) -> None:
    """Remove what is left of `replacing` in a process that was killed."""
    for draft in path.parent.glob(f".{escape(path.name)}.{'[0-9a-f]' * 8}"):
        draft.unlink(missing_ok=True)
