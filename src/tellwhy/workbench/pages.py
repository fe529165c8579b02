"""Saving a report."""

import os
from pathlib import Path

from tellwhy.core.drafts import replace_file
from tellwhy.core.errors import TellwhyError


def write_page(path: str | os.PathLike[str], page: str) -> None:
    """Write an HTML page. An interrupted write leaves the earlier file whole."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        replace_file(Path(path), page.encode(errors="replace"))
    except OSError as error:
        raise TellwhyError(f"Cannot write the report to {path}: {error.strerror}.") from error
