"""Inputs for the parsers of attachments that a mutated file seldom reaches.

Checksums and compression guard what lies in an Office file, so its parts are mutated and then
packed. The reader of PDF objects runs in the worker process, where no coverage is seen.
"""

import io
import zipfile
from contextlib import suppress

import pypdfium2

from tellwhy.core.errors import Unreadable
from tellwhy.read.documents import ole_streams
from tellwhy.read.documents.pdf_actions import actions
from tests.attachments import containers
from tests.attachments.samples import ORDINARY, TRICKS

Seeds = dict[str, bytes]

_FILES = {name: content for name, (content, _, _) in TRICKS.items()} | ORDINARY
_NEXT_PART = b"\n--part "
_LONGEST_NAME, _LONGEST_STREAM, _MOST_PARTS = 31, 4095, 10


def check_pdf_objects(_: str, data: bytes) -> None:
    with suppress(Unreadable):
        list(actions(data))


def pdf_objects() -> Seeds:
    seeds = {}
    for name in (name for name in _FILES if name.endswith(".pdf")):
        pypdfium2.PdfDocument(_FILES[name]).save(saved := io.BytesIO())
        seeds[name] = saved.getvalue()
    return {name: data for name, data in seeds.items() if len(data) < 2000}


def as_package(data: bytes) -> bytes:
    return containers.zip_of(_parts(data), zipfile.ZIP_STORED)


def package_parts() -> Seeds:
    packages = {n: zipfile.ZipFile(io.BytesIO(d)) for n, d in _FILES.items() if d[:2] == b"PK"}
    return {
        name: _joined({part: package.read(part) for part in package.namelist()})
        for name, package in packages.items()
    }


def as_compound_file(data: bytes) -> bytes:
    streams = {name[:_LONGEST_NAME]: part[:_LONGEST_STREAM] for name, part in _parts(data).items()}
    return containers.compound_file(streams or {"a": b"a"})


def compound_streams() -> Seeds:
    return {
        name: _joined(dict(ole_streams.streams(data)))
        for name, data in _FILES.items()
        if name.endswith((".doc", ".xls", ".ppt")) and data.startswith(b"\xd0\xcf")
    }


def udf_descriptors() -> Seeds:
    return {"a.iso": containers.udf_descriptors("a.txt", b"Hello")}


def _joined(parts: dict[str, bytes]) -> bytes:
    return _NEXT_PART.join(b"%b\n%b" % (name.encode(), data) for name, data in parts.items())


def _parts(data: bytes) -> dict[str, bytes]:
    pieces = (piece.partition(b"\n") for piece in data.split(_NEXT_PART)[:_MOST_PARTS])
    named = ((name[:100].replace(b"\0", b"").decode("latin-1"), part) for name, _, part in pieces)
    return {name: part for name, part in named if name and part}
