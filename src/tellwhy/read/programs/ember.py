"""EMBER's raw JSON Lines (2017, 2018 and 2024), read into what a PE file is read into.

The records name flags and constants as LIEF or pefile prints them. What a record lacks, such as
the resources, stays unknown.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.read.programs.columns import Columns, import_columns, section_columns, usual_name
from tellwhy.read.programs.program import EXECUTABLE, WRITABLE, Directory, Library, Program, Section
from tellwhy.read.programs.symbols import numbered_function

_CONSTANTS = {
    "Machine": {
        "I386": 0x14C, "R4000": 0x166, "SH3": 0x1A2, "SH4": 0x1A6, "ARM": 0x1C0, "THUMB": 0x1C2,
        "ARMNT": 0x1C4, "POWERPC": 0x1F0, "IA64": 0x200, "MIPS16": 0x266, "AMD64": 0x8664,
        "ARM64": 0xAA64,
    },
    "Subsystem": {
        "NATIVE": 1, "WINDOWS_GUI": 2, "WINDOWS_CUI": 3, "POSIX_CUI": 7, "WINDOWS_CE_GUI": 9,
        "EFI_APPLICATION": 10, "EFI_BOOT_SERVICE_DRIVER": 11, "EFI_RUNTIME_DRIVER": 12,
        "EFI_ROM": 13, "XBOX": 14, "WINDOWS_BOOT_APPLICATION": 16,
    },
    "Magic": {"PE32": 0x10B, "PE32_PLUS": 0x20B},
    "Characteristics": {
        "RELOCS_STRIPPED": 0x1, "EXECUTABLE_IMAGE": 0x2, "LINE_NUMS_STRIPPED": 0x4,
        "LOCAL_SYMS_STRIPPED": 0x8, "AGGRESSIVE_WS_TRIM": 0x10, "AGGRESIVE_WS_TRIM": 0x10,
        "LARGE_ADDRESS_AWARE": 0x20, "16BIT_MACHINE": 0x40, "BYTES_REVERSED_LO": 0x80,
        "32BIT_MACHINE": 0x100, "DEBUG_STRIPPED": 0x200, "REMOVABLE_RUN_FROM_SWAP": 0x400,
        "NET_RUN_FROM_SWAP": 0x800, "SYSTEM": 0x1000, "DLL": 0x2000, "UP_SYSTEM_ONLY": 0x4000,
        "BYTES_REVERSED_HI": 0x8000,
    },
    "DllCharacteristics": {
        "HIGH_ENTROPY_VA": 0x20, "DYNAMIC_BASE": 0x40, "FORCE_INTEGRITY": 0x80, "NX_COMPAT": 0x100,
        "NO_ISOLATION": 0x200, "NO_SEH": 0x400, "NO_BIND": 0x800, "APPCONTAINER": 0x1000,
        "WDM_DRIVER": 0x2000, "GUARD_CF": 0x4000, "TERMINAL_SERVER_AWARE": 0x8000,
    },
}  # fmt: skip
_PREFIX = re.compile("^(?:IMAGE_FILE_MACHINE_|IMAGE_SUBSYSTEM_|CHARA_|NEED_)")
_SECTION_FLAGS = {"MEM_EXECUTE": EXECUTABLE, "MEM_WRITE": WRITABLE}
_ORDINAL = re.compile(r"(?:[^:]*:)?ordinal(\d{1,5})")


class _Section(msgspec.Struct):
    name: str
    size: int
    vsize: int
    entropy: float
    props: list[str]


class _Sections(msgspec.Struct):
    entry: str = ""
    sections: list[_Section] = []


class _Header(msgspec.Struct):
    coff: dict[str, int | str | list[str]] = {}
    optional: dict[str, int | str | list[str]] = {}


class _Record(msgspec.Struct):
    general: dict[str, Any]
    header: _Header
    section: _Sections
    sha256: str = ""
    label: int = -1
    imports: dict[str, list[str]] = {}
    exports: list[str] = []
    datadirectories: list[dict[str, Any]] = []


_DECODER = msgspec.json.Decoder(_Record)


def is_ember(first_line: bytes) -> bool:
    """Whether a file with this first line holds EMBER's raw features."""
    try:
        _DECODER.decode(first_line)
    except msgspec.DecodeError:
        return False
    return True


def read_ember(lines: Iterable[bytes], location: str) -> Iterator[tuple[Artifact, bool | None]]:
    """Each record as a program, with whether it is malware, or None if EMBER left that open."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = _DECODER.decode(line)
        except msgspec.DecodeError as error:
            raise TellwhyError(
                f"Line {number} of {location} is no EMBER record: {error}."
            ) from error
        artifact = Artifact("program", record.sha256, _program(record), f"{location}#{number}")
        yield artifact, None if record.label < 0 else record.label > 0


def _program(record: _Record) -> Program:
    columns = _header_columns(record.header)
    if isinstance(size := record.general.get("size"), int):
        columns["Size"] = size
    if not record.section.sections:  # EMBER could not parse the file, and wrote zeros throughout
        return Program({name: columns[name] for name in columns.keys() & {"Size"}})
    if isinstance(size := record.general.get("vsize"), int):
        columns["SizeOfImage"] = size
    sections = [
        Section(s.name, s.vsize, s.size, sum(_SECTION_FLAGS.get(p, 0) for p in set(s.props)))
        for s in record.section.sections
    ]
    entropies = [abs(section.entropy) for section in record.section.sections]
    libraries = [
        Library(library, [_function(library, name) for name in names])
        for library, names in record.imports.items()
    ]
    columns.setdefault("NumberOfSections", len(sections))
    columns |= section_columns(sections, entropies) | import_columns(libraries)
    columns["ExportNb"] = len(record.exports)
    return Program(
        columns,
        sections,
        entropies,
        entry_section=next((s for s in sections if s.name == record.section.entry), None),
        libraries=libraries,
        directories=_directories(record),
    )


def _header_columns(header: _Header) -> Columns:
    columns: Columns = {}
    for field, value in (header.coff | header.optional).items():
        if not (column := usual_name(field)):
            continue
        if isinstance(value, int):
            columns[column] = value
        elif constants := _CONSTANTS.get(column):
            names = [value] if isinstance(value, str) else value
            columns[column] = sum({constants.get(_PREFIX.sub("", name), 0) for name in names})
    return columns


def _function(library: str, name: str) -> str:
    # The 2017 records leave a function that is imported by number without a name.
    ordinal = _ORDINAL.fullmatch(name or "ordinal0")
    return numbered_function(library if name else "", int(ordinal[1])) if ordinal else name


def _directories(record: _Record) -> list[Directory] | None:
    entries = [entry for entry in record.datadirectories if "name" in entry]
    if not entries:
        return None
    present = {place for place, entry in enumerate(entries) if entry.get("size")}
    return [directory for directory in Directory if directory in present]
