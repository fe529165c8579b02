"""The secret that opens the API and the review page."""

import os
import secrets
from pathlib import Path

from tellwhy.core.drafts import create_once
from tellwhy.core.errors import TellwhyError
from tellwhy.read.saved_text import as_text

VARIABLE = "TELLWHY_TOKEN"
FILE_NAME = "token"


def site_token(folder: Path) -> str:
    """`TELLWHY_TOKEN`, or else the one in the site's folder, which is made if there is none."""
    if given := os.environ.get(VARIABLE, "").strip():
        return given
    path = folder / FILE_NAME
    try:
        create_once(path, lambda draft: draft.write_text(f"{secrets.token_urlsafe(32)}\n"))
        token = as_text(path.read_bytes()).strip()
    except OSError as error:
        raise TellwhyError(f"Cannot keep the token in {path}: {error.strerror}.") from error
    if not token:
        raise TellwhyError(f"{path} is empty. Delete it, and a new token is made.")
    return token
