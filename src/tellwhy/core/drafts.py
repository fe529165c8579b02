"""Writing a file, so that a reader finds all of it or else what was there before."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path
from typing import BinaryIO

from tellwhy.core.errors import cannot_write


def save_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write or replace a file, or raise `TellwhyError`. A `private` one is for its owner alone."""
    try:
        with replacing(path, private=private) as stream:
            stream.write(content)
    except OSError as error:
        raise cannot_write(path, error) from error


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """The same for content that is written a piece at a time, but it raises `OSError`."""
    with _draft_of(path, private=private) as draft:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        # Only now, since Windows cannot rename an open file.
        draft.replace(path)


def create_once(path: Path, fill: Callable[[Path], object]) -> None:
    """Make a private file unless it is there. Of several that try at once, the first wins."""
    if not path.exists():
        with _draft_of(path, private=True) as draft:
            fill(draft)
            with suppress(FileExistsError):
                path.hardlink_to(draft)


def discard_drafts(path: Path) -> None:
    """Remove what is left of `replacing` in a process that was killed."""
    for draft in path.parent.glob(f".{escape(path.name)}.{'[0-9a-f]' * 8}"):
        draft.unlink(missing_ok=True)


@contextmanager
def _draft_of(path: Path, *, private: bool) -> Iterator[Path]:
    path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
