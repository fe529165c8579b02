"""Making a file that several servers may try to make at the same moment."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def create_once(path: Path, fill: Callable[[Path], object]) -> None:
    """Unless it is there, it appears whole and private, and all get the first one's."""
    if path.exists():
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    draft.touch(0o600)
    try:
        fill(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)
    finally:
        draft.unlink()
