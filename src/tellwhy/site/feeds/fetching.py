"""The text of a feed, from a file or from an address that the user names."""

import bz2
import gzip
import http.client
import io
import re
import time
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tellwhy.core.errors import TellwhyError, no_such_path
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.saved_text import list_as_text

MOST_BYTES = 500 * MEGABYTE

_WAIT_SECONDS, _MOST_SECONDS = 30, 900
_FAILURES = (OSError, ValueError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile)


def is_address(source: str) -> bool:
    return re.match(r"(?i)https?://", source) is not None


def shown(source: str) -> str:
    """A source less the parts of an address where a key may be."""
    if not is_address(source):
        return source
    host, _, path = re.split("[?#]", source.partition("://")[2])[0].partition("/")
    return f"{host.rpartition('@')[2]}/{path.rstrip('/').rpartition('/')[2]}".rstrip("/")


def fetch(source: str) -> str:
    """The whole text, unpacked if it comes in gzip, bzip2 or zip."""
    try:
        data = _unpacked(_download(source) if is_address(source) else _read_file(Path(source)))
    except FileNotFoundError:
        raise no_such_path(source) from None
    except (*_FAILURES, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or str(getattr(error, "reason", error))
        if isinstance(error, http.client.InvalidURL):
            cause = "the address is not valid"
        raise TellwhyError(f"Cannot read {shown(source)}: {cause.rstrip('.')}.") from None
    text = list_as_text(data)
    if "\0" in text:
        raise TellwhyError(f"{shown(source)} is not text. Save it as CSV, JSON or plain lines.")
    return text


def _read_file(path: Path) -> bytes:
    with path.open("rb") as stream:
        return _whole(stream)


def _download(address: str) -> bytes:
    if urlsplit(address).username:
        raise ValueError("an address with a password is not supported; download it first")
    request = urllib.request.Request(address, headers={"User-Agent": "tellwhy"})
    with urllib.request.urlopen(request, timeout=_WAIT_SECONDS) as response:
        data = _whole(response)
        if getattr(response, "length", 0):
            raise ValueError("the download was cut short")
        return data


def _unpacked(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        return _whole(gzip.GzipFile(fileobj=io.BytesIO(data)))
    if re.match(rb"BZh\d1AY", data):
        return _whole(bz2.BZ2File(io.BytesIO(data)))
    if not data.startswith(b"PK\x03\x04"):
        return data
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise ValueError("it is a workbook or an archive of several files; save one list from it")
    return _whole(archive.open(names[0]))


def _whole(stream: Any) -> bytes:
    """Reads whatever has come, so that a download which trickles still meets its deadline."""
    data, deadline = io.BytesIO(), time.monotonic() + _MOST_SECONDS
    while chunk := stream.read1(MEGABYTE):
        data.write(chunk)
        if data.tell() > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES // MEGABYTE} MB")
        if time.monotonic() > deadline:
            raise ValueError(f"it takes longer than {_MOST_SECONDS // 60} minutes")
    return data.getvalue()
