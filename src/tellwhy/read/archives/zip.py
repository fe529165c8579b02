"""Zip archives, and the many formats that are one inside."""

import bz2
import copy
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, cast

from tellwhy.core.errors import Unreadable
from tellwhy.read.archives.decompress import lzma_filter, lzma_stream
from tellwhy.read.archives.limits import MAX_LISTING_BYTES, TOO_MANY_LISTED
from tellwhy.read.archives.members import Member, extents, skipping

_ENCRYPTED, _LZMA_END_MARK, _UTF8_NAME = 0x001, 0x002, 0x800
_FIELD, _UNICODE_PATH = struct.Struct("<2H"), 0x7075


def members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(cast("IO[bytes]", _ShortReads(stream)))
    entries = archive.infolist()
    # Of two zips joined end to end, some tools show the first and others the last.
    if (start := min((entry.header_offset for entry in entries), default=archive.start_dir)) > 4:
        yield Member("(data before the archive)", start, partial(extents, stream, [(0, start)]))
    for entry in entries:
        name = _name(entry)
        if entry.file_size or not name.endswith(("/", "\\")):
            opener = partial(_open, archive, entry)
            yield Member(name, entry.file_size, opener, bool(entry.flag_bits & _ENCRYPTED))


def _name(entry: zipfile.ZipInfo) -> str:
    """The name under which a member is shown and opened."""
    if entry.flag_bits & _UTF8_NAME:
        return entry.filename
    stored = entry.orig_filename.encode("cp437")
    # A field may give the name again in UTF-8. Unpackers prefer it, and it need not agree.
    checked = b"\1" + zlib.crc32(stored).to_bytes(4, "little")
    for kind, value in _extra_fields(entry.extra):
        if kind == _UNICODE_PATH and value.startswith(checked):
            stored = value.removeprefix(checked) or stored
    with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
        return stored.partition(b"\0")[0].decode()
    return entry.filename


def _extra_fields(extra: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + _FIELD.size <= len(extra):
        kind, size = _FIELD.unpack_from(extra, at)
        at += _FIELD.size + size
        yield kind, extra[at - size : at]


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    method = entry.compress_type
    asked = copy.copy(entry)
    if method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        asked.file_size += 1  # zipfile would stop at a size that is understated to hide the rest.
        return archive.open(asked)
    if method not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        name = zipfile.compressor_names.get(method, method)  # type: ignore[attr-defined]
        raise Unreadable(f"it is packed by a zip method that is not supported ({name})")
    # zipfile would inflate a whole chunk of these two at once, which can be gigabytes.
    asked.compress_type, asked.file_size = zipfile.ZIP_STORED, entry.compress_size
    del asked.CRC
    packed = archive.open(asked)
    if method == zipfile.ZIP_BZIP2:
        return bz2.BZ2File(packed)
    unpacked = lzma_stream(packed, lzma_filter(lzma.FILTER_LZMA1, packed.read(9)[4:]))
    if entry.flag_bits & _LZMA_END_MARK:
        return unpacked
    return extents(skipping(unpacked), [(0, entry.file_size)])


class _ShortReads:
    """Refuses an outsize table of contents, which zipfile would read and parse in one piece."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._read = stream.read
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = MAX_LISTING_BYTES) -> bytes:
        if size > MAX_LISTING_BYTES:
            raise Unreadable(TOO_MANY_LISTED)
        return self._read(size)
