"""pefile loads each program of the folder that is named, and computes nothing from it."""

import sys
from pathlib import Path
from typing import Any

import pefile

_TABLES = [
    pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{name}"]
    for name in ("IMPORT", "EXPORT", "RESOURCE", "LOAD_CONFIG")
]


def load_selectively(path: Path) -> Any:
    """The headers, and only those tables that the 54 features need."""
    pe = pefile.PE(path, fast_load=True)
    pe.parse_data_directories(_TABLES)
    return pe


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).iterdir()):
        print(file.name, len(load_selectively(file).sections))
