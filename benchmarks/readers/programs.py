"""Compares the 54 features and the import hash with pefile's, on a folder of PE files.

python -m benchmarks.readers.programs FOLDER
"""

import math
from pathlib import Path
from typing import Any

import click

import tellwhy
from benchmarks.arguments import FOLDER
from benchmarks.speed.peers.pefile_features import published_features
from benchmarks.speed.peers.pefile_load import load_selectively


def disagreements(path: Path) -> dict[str, tuple[Any, Any]]:
    """Our value and pefile's, wherever they differ."""
    details = tellwhy.scan(path).details or {}
    pe = load_selectively(path)
    theirs = published_features(pe)
    differing: dict[str, tuple[Any, Any]] = {
        name: (value, theirs[name])
        for name, value in details["features"].items()
        if not math.isclose(value, theirs[name], abs_tol=1e-9)
    }
    if details.get("imphash", "") != pe.get_imphash():
        differing["imphash"] = (details.get("imphash"), pe.get_imphash())
    return differing


@click.command(help=__doc__)
@click.argument("folder", type=FOLDER)
def main(folder: Path) -> None:
    found = {path: disagreements(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    for path, differing in found.items():
        if differing:
            print(path, differing)
    print(f"{sum(not differing for differing in found.values())} of {len(found)} files agree")


if __name__ == "__main__":
    main()
