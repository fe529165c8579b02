"""The headers and section table of a PE file, and the map from memory addresses to its bytes.

Field names are those of Microsoft's "PE Format" specification, which pefile and the published
tables use too. Where the specification and Windows differ, addresses are resolved as Windows does.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from tellwhy.core.errors import Unreadable
from tellwhy.read.programs.program import Directory, Section

MAX_SECTIONS = 2048
MAGIC_32, MAGIC_64 = 0x10B, 0x20B

_HEADER_POINTER = 0x3C
_FILE_HEADER = struct.Struct("<4s2H3I2H")
_FILE_FIELDS = (
    "Machine", "NumberOfSections", "TimeDateStamp", "PointerToSymbolTable", "NumberOfSymbols",
    "SizeOfOptionalHeader", "Characteristics",
)  # fmt: skip
_OPTIONAL_FIELDS = (
    "Magic", "MajorLinkerVersion", "MinorLinkerVersion", "SizeOfCode", "SizeOfInitializedData",
    "SizeOfUninitializedData", "AddressOfEntryPoint", "BaseOfCode", "BaseOfData", "ImageBase",
    "SectionAlignment", "FileAlignment", "MajorOperatingSystemVersion",
    "MinorOperatingSystemVersion", "MajorImageVersion", "MinorImageVersion",
    "MajorSubsystemVersion", "MinorSubsystemVersion", "SizeOfImage", "SizeOfHeaders", "CheckSum",
    "Subsystem", "DllCharacteristics", "SizeOfStackReserve", "SizeOfStackCommit",
    "SizeOfHeapReserve", "SizeOfHeapCommit", "LoaderFlags", "NumberOfRvaAndSizes",
)  # fmt: skip
_OPTIONAL_HEADERS = {
    MAGIC_32: (struct.Struct("<H2B9I6H4x3I2H6I"), _OPTIONAL_FIELDS),
    MAGIC_64: (
        struct.Struct("<H2B5IQ2I6H4x3I2H4Q2I"),
        tuple(name for name in _OPTIONAL_FIELDS if name != "BaseOfData"),
    ),
}
_DIRECTORY = struct.Struct("<2I")
_DIRECTORY_COUNT = 16
_SECTION = struct.Struct("<8s4I12xI")
_PAGE, _SECTOR = 0x1000, 0x200
_ADDRESS_SPACE = 1 << 32
_LONGEST_STRING = 512


class _Mapping(NamedTuple):
    """Addresses from `start` up to `end`, whose bytes lie `shift` further on in the file."""

    start: int
    end: int
    shift: int


class Image:
    """A PE file whose headers could be read. `damage` gathers what else could not."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.view = memoryview(data)
        self.damage: list[str] = []
        try:
            self.header, self.directories, self.sections = _read_headers(data)
        except struct.error:
            raise Unreadable("the program is cut short inside its headers") from None
        self.is_64_bit = self.header["Magic"] == MAGIC_64
        self.sections.sort(key=attrgetter("address"))
        # With sections closer together than a page, the file is loaded just as it is stored.
        self._is_flat = self.header["SectionAlignment"] < _PAGE
        self._alignment = self.header["FileAlignment" if self._is_flat else "SectionAlignment"] or 1
        self._starts = [s.address - s.address % self._alignment for s in self.sections]
        # Whatever size it states, each part ends where the next one is loaded.
        first, *following = *self._starts, _ADDRESS_SPACE
        self._mappings = list(map(self._mapped, self.sections, self._starts, following))
        headers = len(data) if self._is_flat else _up(self.header["SizeOfHeaders"], _PAGE)
        self._headers = _Mapping(0, min(headers, first), 0)

    def section_bytes(self) -> list[memoryview]:
        """The bytes of each section as stored in the file, padding included."""
        return [
            self.view[start + shift : start + shift + section.raw_size]
            for section, (start, _, shift) in zip(self.sections, self._mappings, strict=True)
        ]

    def has(self, directory: Directory) -> bool:
        return all(self.directories[directory])

    def section_at(self, address: int) -> Section | None:
        """The section that holds an address once the program is loaded."""
        index = bisect_right(self._starts, address) - 1
        if index < 0:
            return None
        section = self.sections[index]
        size = _up(max(section.virtual_size, section.raw_size), self._alignment)
        return section if address - self._starts[index] < size else None

    def read(self, address: int, size: int) -> memoryview:
        """Up to `size` bytes at an address; none where memory is only filled in at run time."""
        _, end, shift = self._mapping_at(address)
        return self.view[address + shift : min(address + size, end) + shift]

    def strings(self, addresses: Iterable[int]) -> list[bytes]:
        """The text at each address, up to the zero that ends it."""
        data, found = self.data, []
        start = end = shift = 0
        for address in addresses:
            if not start <= address < end:
                start, end, shift = self._mapping_at(address)
            at, stop = address + shift, address + _LONGEST_STRING
            stop = (stop if stop < end else end) + shift
            zero = data.find(0, at, stop)
            found.append(data[at : stop if zero < 0 else zero])
        return found

    def report(self, problem: str) -> None:
        """Note, once, that a part of the program could not be read."""
        if problem not in self.damage:
            self.damage.append(problem)

    def _mapping_at(self, address: int) -> _Mapping:
        index = bisect_right(self._starts, address) - 1
        mapping = self._mappings[index] if index >= 0 else self._headers
        return mapping if 0 <= address < mapping.end else _Mapping(address, address, 0)

    def _mapped(self, section: Section, start: int, following: int) -> _Mapping:
        if self._is_flat and section.offset == section.address:
            return _Mapping(start, following, section.offset - start)
        # Windows loads whole sectors, which packers use to mislead other readers.
        offset = section.offset - section.offset % _SECTOR
        size = _up(section.offset + section.raw_size, _SECTOR) - offset if section.is_stored else 0
        return _Mapping(start, min(start + size, following), offset - start)


def _up(size: int, step: int) -> int:
    return size + -size % step


def _read_headers(data: bytes) -> tuple[dict[str, int], list[tuple[int, int]], list[Section]]:
    (start,) = struct.unpack_from("<I", data, _HEADER_POINTER)
    signature, *values = _FILE_HEADER.unpack_from(data, start)
    if signature != b"PE\0\0":
        raise Unreadable("it has no PE header, so it is damaged, or a DOS or 16-bit program")
    header = dict(zip(_FILE_FIELDS, values, strict=True), BaseOfData=0)

    start += _FILE_HEADER.size
    (magic,) = struct.unpack_from("<H", data, start)
    if magic not in _OPTIONAL_HEADERS:
        raise Unreadable(f"the program's header is damaged: it has the unknown type {magic:#x}")
    layout, names = _OPTIONAL_HEADERS[magic]
    header.update(zip(names, layout.unpack_from(data, start), strict=True))

    count = min(header["NumberOfRvaAndSizes"], _DIRECTORY_COUNT)
    directories = list(_DIRECTORY.iter_unpack(_take(data, start + layout.size, count, _DIRECTORY)))
    directories += [(0, 0)] * (_DIRECTORY_COUNT - count)

    if header["NumberOfSections"] > MAX_SECTIONS:
        raise Unreadable(f"the program has more than the limit of {MAX_SECTIONS:,} sections")
    start += header["SizeOfOptionalHeader"]
    table = _take(data, start, header["NumberOfSections"], _SECTION)
    sections = [
        Section(name.rstrip(b"\0").decode(errors="replace"), size, raw_size, flags, address, offset)
        for name, size, address, raw_size, offset, flags in _SECTION.iter_unpack(table)
        if address or flags
    ]
    return header, directories, sections


def _take(data: bytes, start: int, count: int, entry: struct.Struct) -> bytes:
    table: bytes = struct.unpack_from(f"{count * entry.size}s", data, start)[0]
    return table
