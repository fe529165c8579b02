"""The functions that a program takes from libraries, and how many it offers to others."""

import hashlib
import string
import struct
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal

import numpy as np
import ordlookup

from tellwhy.read.programs.image import Image
from tellwhy.read.programs.program import Directory, Library, Ordinal

MAX_IMPORTS = 65_536
MAX_LIBRARIES = 4096

_HINT_BYTES = 2
_PEFILE_ENTRIES = 8193
_IN_PEFILE_NAMES = f"{string.ascii_letters}{string.digits}_.?@$()<>".encode()
_IMPORT_DESCRIPTOR = struct.Struct("<I8x2I")
_DELAY_DESCRIPTOR = struct.Struct("<2I8xI12x")
_RELATIVE_ADDRESSES = 1
_EXPORT_DIRECTORY = struct.Struct("<20x3I4xI")
_DAMAGED_IMPORTS = "the program's list of imported functions is damaged"


class ImportReader:
    """Reads import tables within one budget, however their entries overlap or repeat."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._thunk_type: Literal["Q", "I"] = "Q" if image.is_64_bit else "I"
        self._thunk_size = struct.calcsize(self._thunk_type)
        self._by_ordinal = 1 << (8 * self._thunk_size - 1)
        self._imports_left = self._limit = min(MAX_IMPORTS, len(image.data) // self._thunk_size)

    def at_start(self) -> list[Library]:
        """The libraries that Windows loads with the program."""
        libraries = []
        for lookup, name, addresses in self._descriptors(Directory.IMPORTS, _IMPORT_DESCRIPTOR):
            if not name or not addresses:  # Windows stops here, though the rest is not zero.
                break
            libraries.append(self._library(name, self._thunks(lookup) or self._thunks(addresses)))
        return [library for library in libraries if library.functions]

    def delayed(self) -> list[Library]:
        """The libraries that are loaded when first used."""
        libraries = []
        for form, name, lookup in self._descriptors(Directory.DELAYED_IMPORTS, _DELAY_DESCRIPTOR):
            # Visual C++ 6 wrote addresses that include the program's own.
            base = self._image.header["ImageBase"]
            base = base if form != _RELATIVE_ADDRESSES and name >= base else 0
            # Packed programs fill this table in later.
            if form <= _RELATIVE_ADDRESSES and self._image.read(name - base, 1):
                libraries.append(self._library(name, self._thunks(lookup - base), base))
        return libraries

    def _descriptors(self, directory: Directory, entry: struct.Struct) -> Iterator[tuple[int, ...]]:
        address, _ = self._image.directories[directory]
        table = self._table(address, entry.size, MAX_LIBRARIES + 1)
        for index, fields in enumerate(takewhile(any, entry.iter_unpack(table))):
            if index == MAX_LIBRARIES:
                self._image.report(f"past the limit of {MAX_LIBRARIES:,} imported libraries")
                return
            yield fields

    def _table(self, address: int, entry_size: int, most: int) -> memoryview:
        table = self._image.read(address, most * entry_size if address else 0)
        return table[: len(table) - len(table) % entry_size]

    def _thunks(self, address: int) -> list[int]:
        table = self._table(address, self._thunk_size, self._imports_left + 1)
        thunks = list(takewhile(bool, table.cast(self._thunk_type)))
        if len(thunks) > self._imports_left:
            self._image.report(f"past the limit of {self._limit:,} imports for its size")
            thunks.pop()
        self._imports_left -= len(thunks)
        return thunks

    def _library(self, name_address: int, thunks: list[int], base: int = 0) -> Library:
        by_ordinal, to_name = self._by_ordinal, _HINT_BYTES - base
        named = [thunk + to_name for thunk in thunks if thunk < by_ordinal]
        spelled, *names = self._image.strings([name_address - base, *named])
        library = spelled.decode(errors="replace")
        odd_letters = b"".join(names).translate(None, _IN_PEFILE_NAMES).decode("latin-1")
        is_readable = odd_letters.isascii() and (library + odd_letters).isprintable()
        if not (is_readable and library and all(names)):
            self._image.report(_DAMAGED_IMPORTS)
        if odd_letters:  # Such as Delphi's `%`. Published counts and hashes leave these names out.
            names = [b"" if name.translate(None, _IN_PEFILE_NAMES) else name for name in names]
        functions = list(map(bytes.decode, names))
        if len(named) < len(thunks):
            in_turn = iter(functions)
            functions = [
                next(in_turn) if thunk < by_ordinal else numbered_function(library, thunk & 0xFFFF)
                for thunk in thunks
            ]
        return Library(library, list(filter(None, functions)))


def numbered_function(library: str, ordinal: int) -> str:
    """A function imported by number. For a few libraries, whose numbers are fixed, its name."""
    name: bytes | None = ordlookup.ordLookup(library.encode(), ordinal)
    return name.decode() if name else Ordinal(f"ord{ordinal}")


def as_far_as_pefile_reads(libraries: Sequence[Library]) -> list[Library]:
    """The imports that published counts and import hashes cover, which is all of up to about 4,000.

    pefile reads two tables for each library, each with an entry that ends it, and then gives up.
    """
    listed = []
    left = _PEFILE_ENTRIES
    for library in libraries:
        if left <= 0:
            break
        listed.append(Library(library.name, library.functions[:left]))
        left -= 2 * (len(library.functions) + 1)
    return listed


def import_hash(libraries: Sequence[Library]) -> str | None:
    """Mandiant's imphash, which programs built from the same source tend to share."""
    entries = []
    for library in as_far_as_pefile_reads(libraries):
        stem, _, extension = library.name.lower().rpartition(".")
        prefix = stem if stem and extension in ("dll", "ocx", "sys") else library.name
        entries.append(f"{prefix}." + f",{prefix}.".join(library.functions))
    listing = ",".join(entries).lower().encode()
    return hashlib.md5(listing, usedforsecurity=False).hexdigest() if entries else None


def count_exports(image: Image) -> int:
    """The functions offered: each name once, and each function that has only a number."""
    address, _ = image.directories[Directory.EXPORTS]
    directory = image.read(address, _EXPORT_DIRECTORY.size)
    if not address or len(directory) < _EXPORT_DIRECTORY.size:
        return 0
    function_count, name_count, functions_at, ordinals_at = _EXPORT_DIRECTORY.unpack(directory)
    # Names refer to functions by a 16-bit number, so there cannot be more of either.
    functions = image.read(functions_at, 4 * min(function_count, 0x10000))
    ordinals = image.read(ordinals_at, 2 * min(name_count, 0x10000))
    in_use = np.frombuffer(functions, "<u4", len(functions) // 4) != 0
    names = np.bincount(np.frombuffer(ordinals, "<u2", len(ordinals) // 2), minlength=len(in_use))
    if len(names) > len(in_use):
        image.report("the program's list of exported functions is damaged")
        return 0
    return int(np.maximum(names, 1) @ in_use)
