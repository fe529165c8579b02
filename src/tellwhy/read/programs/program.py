"""What is known about one Windows program, whether from its file, an EMBER record or a table."""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

EXECUTABLE, WRITABLE = 0x20000000, 0x80000000
"""Bits of `Section.flags`."""


class Directory(IntEnum):
    """The tables that a program's header can point to, by their place in its list."""

    EXPORTS = 0
    IMPORTS = 1
    RESOURCES = 2
    CERTIFICATE = 4
    DEBUG = 6
    LOAD_CONFIGURATION = 10
    DELAYED_IMPORTS = 13
    DOTNET = 14


class Section(msgspec.Struct, gc=False):
    """One part of a program: what it may do, and where it lies in memory and in the file."""

    name: str
    virtual_size: int
    raw_size: int
    flags: int
    address: int = 0
    offset: int = 0

    @property
    def is_stored(self) -> bool:
        """At offset 0, a section is empty memory whatever size it states, as Watcom writes it."""
        return self.offset > 0 and self.raw_size > 0


class Ordinal(str):
    """A function that is known by its number alone, spelled as in an import hash: `ord17`."""

    __slots__ = ()


class Library(msgspec.Struct, gc=False):
    """A library and the functions taken from it."""

    name: str
    functions: Sequence[str]


class Appended(NamedTuple):
    """What follows the last section, apart from the signature. Windows does not load it."""

    size: int
    opened: str | None = None
    """What it is, if it is a file that is scanned as a child."""
    installer: str | None = None
    """The tool that built the program, if these are an installer's files."""


class Program(msgspec.Struct, gc=False):
    """None, like an absent column, is unknown: a row of a table has columns and nothing else."""

    columns: Mapping[str, float]
    """Under the names of the published tables."""
    sections: Sequence[Section] | None = None
    entropies: Sequence[float] = ()
    """Of each section."""
    entry_section: Section | None = None
    """Where `AddressOfEntryPoint` lies, if that is known and lies in any."""
    libraries: Sequence[Library] | None = None
    delayed_libraries: Sequence[Library] = ()
    directories: Collection[Directory] | None = None
    appended: Appended | None = None
    description: Mapping[str, str] = {}
    """Its version strings, such as `CompanyName`."""
