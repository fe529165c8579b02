"""The source code of Office macros, as [MS-OVBA] stores it."""

import re
import struct
from collections.abc import Iterator, Mapping

from tellwhy.core.errors import Unreadable
from tellwhy.read.documents.document import Code, Reading

MAX_SOURCE_MB = 8
_CHUNK = 4096
_VERSION, _STREAM_NAME, _SOURCE_OFFSET = 0x09, 0x32, 0x31
_RECORD = struct.Struct("<HI")
_USUAL_START = re.compile(rb"\x01..\x00Attribut", re.DOTALL)
_BOOKKEEPING = ("dir", "_vba_project", "__srp_")
_TRIGGER = re.compile(
    r"\b(?:Sub|Function)[\s_]++(Auto_?(?:Open|Close|Exec|Exit|New)|DocumentOpen"
    r"|(?:Document|Workbook)_(?:Open|Close|BeforeClose|New|Activate)"
    r"|\w{1,60}_(?:Painted|Layout))\b",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"(?<![^\r\n])[ \t]*+(?:Attribute |Option |'|Rem )[^\r\n]*+")


def add_macro(reading: Reading, source_code: str) -> None:
    """Note a module, unless it is one of the empty ones that every sheet and document has."""
    if code := _BOILERPLATE.sub("", source_code).strip():
        trigger = _TRIGGER.search(code)
        reading.add_macro(Code(code, trigger[1] if trigger else ""))


def module_sources(streams: Mapping[str, bytes]) -> Iterator[str]:
    """The code of each module, given the streams of a VBA storage by their lower-case names."""
    room = MAX_SOURCE_MB << 20
    offsets = dict(_source_offsets(decompress(streams.get("dir", b""), room)))
    for name, data in streams.items():
        if name in offsets:
            code = decompress(data[offsets[name] :], room)
        elif start := _USUAL_START.search(data):
            # Projects are damaged on purpose, in ways that Office forgives.
            code = decompress(data[start.start() :], room)
        elif name.startswith(_BOOKKEEPING):
            continue
        else:
            code = data
        room -= len(code)
        yield code.decode("cp1252", "replace")


def _source_offsets(directory: bytes) -> Iterator[tuple[str, int]]:
    at, name = 0, ""
    while at + _RECORD.size <= len(directory):
        record, size = _RECORD.unpack_from(directory, at)
        size += 2 * (record == _VERSION)  # This one record understates its size.
        at += _RECORD.size + size
        if record == _STREAM_NAME:
            name = directory[at - size : at].decode("utf-16-le", "replace").lower()
        elif record == _SOURCE_OFFSET:
            yield name, int.from_bytes(directory[at - size : at], "little")


def decompress(data: bytes, room: int) -> bytes:
    out, at = bytearray(), 1
    while at + 2 < len(data):
        header = int.from_bytes(data[at : at + 2], "little")
        end = at + 3 + (header & 0x0FFF)
        out += _expand(data[at + 2 : end]) if header & 0x8000 else data[at + 2 : end]
        if len(out) > room:
            raise Unreadable(f"its macros are longer than the limit of {MAX_SOURCE_MB} MB")
        at = end
    return bytes(out)


def _expand(chunk: bytes) -> bytearray:
    """Each flag byte says which of the next eight tokens copy earlier output."""
    out, at = bytearray(), 0
    while at < len(chunk) and len(out) < _CHUNK:
        flags = chunk[at]
        at += 1
        for bit in range(8):
            if not flags >> bit & 1:
                out += chunk[at : at + 1]
                at += 1
            elif at + 1 < len(chunk):
                token = chunk[at] | chunk[at + 1] << 8
                length_bits = 16 - max((len(out) - 1).bit_length(), 4)
                distance, length = (token >> length_bits) + 1, token % (1 << length_bits) + 3
                out += (out[-distance:] * (length // distance + 1))[:length]
                at += 2
    return out
