"""The 54 published features of each program of the folder that is named, by way of pefile."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.speed.peers.pefile_load import load_selectively


def published_features(pe: Any) -> dict[str, float]:
    """All header fields, and the other features as the Kaggle table defines them."""
    sections = pe.sections
    libraries = getattr(pe, "DIRECTORY_ENTRY_IMPORT", [])
    functions = [function for library in libraries for function in library.imports]
    resources = [
        language.data.struct
        for kind in _entries(getattr(pe, "DIRECTORY_ENTRY_RESOURCE", None))
        for name in _entries(getattr(kind, "directory", None))
        for language in _entries(getattr(name, "directory", None))
    ]
    contents = [pe.get_data(resource.OffsetToData, resource.Size) for resource in resources]
    configuration = getattr(pe, "DIRECTORY_ENTRY_LOAD_CONFIG", None)
    return {
        "BaseOfData": 0,
        **vars(pe.FILE_HEADER),
        **vars(pe.OPTIONAL_HEADER),
        "SectionsNb": len(sections),
        **_spread("Sections{}Entropy", [section.get_entropy() for section in sections]),
        **_spread("Sections{}Rawsize", [section.SizeOfRawData for section in sections]),
        **_spread("Sections{}Virtualsize", [section.Misc_VirtualSize for section in sections]),
        "SectionMaxRawsize": max(section.SizeOfRawData for section in sections),
        "SectionMaxVirtualsize": max(section.Misc_VirtualSize for section in sections),
        "ImportsNbDLL": len(libraries),
        "ImportsNb": len(functions),
        "ImportsNbOrdinal": sum(function.name is None for function in functions),
        "ExportNb": len(getattr(getattr(pe, "DIRECTORY_ENTRY_EXPORT", None), "symbols", [])),
        "ResourcesNb": len(resources),
        **_spread("Resources{}Entropy", [sections[0].entropy_H(data) for data in contents]),
        **_spread("Resources{}Size", [resource.Size for resource in resources]),
        "LoadConfigurationSize": configuration.struct.Size if configuration else 0,
        "VersionInformationSize": _version_fields(pe),
    }


def _entries(directory: Any) -> list[Any]:
    return directory.entries if directory else []


def _spread(name: str, values: Sequence[float]) -> dict[str, float]:
    values = values or [0]
    measures = {"Mean": sum(values) / len(values), "Min": min(values), "Max": max(values)}
    return {name.format(measure): value for measure, value in measures.items()}


def _version_fields(pe: Any) -> int:
    keys: set[bytes] = set()
    for block in (getattr(pe, "FileInfo", None) or [[]])[0]:
        keys.update(key for table in getattr(block, "StringTable", []) for key in table.entries)
        keys.update(key for var in getattr(block, "Var", []) for key in getattr(var, "entry", {}))
    return len(keys) + 7 * hasattr(pe, "VS_FIXEDFILEINFO")


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).iterdir()):
        print(file.name, len(published_features(load_selectively(file))))
