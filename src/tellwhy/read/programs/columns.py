"""The columns of the published PE feature tables, and how each is computed from a program."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from tellwhy.read.programs.program import Library, Ordinal, Section

PUBLISHED = (
    "Machine", "SizeOfOptionalHeader", "Characteristics", "MajorLinkerVersion",
    "MinorLinkerVersion", "SizeOfCode", "SizeOfInitializedData", "SizeOfUninitializedData",
    "AddressOfEntryPoint", "BaseOfCode", "BaseOfData", "ImageBase", "SectionAlignment",
    "FileAlignment", "MajorOperatingSystemVersion", "MinorOperatingSystemVersion",
    "MajorImageVersion", "MinorImageVersion", "MajorSubsystemVersion", "MinorSubsystemVersion",
    "SizeOfImage", "SizeOfHeaders", "CheckSum", "Subsystem", "DllCharacteristics",
    "SizeOfStackReserve", "SizeOfStackCommit", "SizeOfHeapReserve", "SizeOfHeapCommit",
    "LoaderFlags", "NumberOfRvaAndSizes", "SectionsNb", "SectionsMeanEntropy", "SectionsMinEntropy",
    "SectionsMaxEntropy", "SectionsMeanRawsize", "SectionsMinRawsize", "SectionMaxRawsize",
    "SectionsMeanVirtualsize", "SectionsMinVirtualsize", "SectionMaxVirtualsize", "ImportsNbDLL",
    "ImportsNb", "ImportsNbOrdinal", "ExportNb", "ResourcesNb", "ResourcesMeanEntropy",
    "ResourcesMinEntropy", "ResourcesMaxEntropy", "ResourcesMeanSize", "ResourcesMinSize",
    "ResourcesMaxSize", "LoadConfigurationSize", "VersionInformationSize",
)  # fmt: skip
"""The 54 features of the Kaggle table, in its order."""

COLUMNS = (
    *PUBLISHED, "Magic", "NumberOfSections", "TimeDateStamp", "PointerToSymbolTable",
    "NumberOfSymbols", "Size",
)  # fmt: skip
"""With the file's size and the rest of its header, which other tables hold."""

Columns = dict[str, float]

_OTHER_NAMES = {
    "SectionsLength": "SectionsNb",
    "timestamp": "TimeDateStamp",
    "number_of_rvas_and_sizes": "NumberOfRvaAndSizes",
    "filesize": "Size",
}


def _plain(name: str) -> str:
    letters = re.sub("[^a-z0-9]", "", name.rpartition(".")[2].lower())
    return re.sub("^(section|resource|import|export)s+", r"\1", letters)


_USUAL_NAMES = {_plain(name): _OTHER_NAMES.get(name, name) for name in (*COLUMNS, *_OTHER_NAMES)}


@lru_cache(maxsize=1024)
def usual_name(name: str) -> str | None:
    """The column that another table means by `OPTIONAL_HEADER.SizeOfCode` or `sizeof_code`."""
    return _USUAL_NAMES.get(_plain(name))


def section_columns(sections: Sequence[Section], entropies: Sequence[float]) -> Columns:
    """The irregular plurals are those of the published tables."""
    raw_sizes = [section.raw_size for section in sections]
    virtual_sizes = [section.virtual_size for section in sections]
    return {
        "SectionsNb": len(sections),
        **_spread(entropies, "SectionsMeanEntropy", "SectionsMinEntropy", "SectionsMaxEntropy"),
        **_spread(raw_sizes, "SectionsMeanRawsize", "SectionsMinRawsize", "SectionMaxRawsize"),
        **_spread(
            virtual_sizes,
            "SectionsMeanVirtualsize",
            "SectionsMinVirtualsize",
            "SectionMaxVirtualsize",
        ),
    }


def import_columns(libraries: Sequence[Library]) -> Columns:
    kinds = list(map(type, chain.from_iterable(library.functions for library in libraries)))
    return {
        "ImportsNbDLL": len(libraries),
        "ImportsNb": len(kinds),
        "ImportsNbOrdinal": kinds.count(Ordinal),
    }


def resource_columns(sizes: Sequence[int], entropies: Sequence[float]) -> Columns:
    return {
        "ResourcesNb": len(sizes),
        **_spread(entropies, "ResourcesMeanEntropy", "ResourcesMinEntropy", "ResourcesMaxEntropy"),
        **_spread(sizes, "ResourcesMeanSize", "ResourcesMinSize", "ResourcesMaxSize"),
    }


def _spread(values: Sequence[float], mean: str, least: str, most: str) -> Columns:
    values = values or [0]
    return {mean: sum(values) / len(values), least: min(values), most: max(values)}
