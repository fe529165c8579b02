"""What must be installed before a way can be timed, and where it is looked for."""

import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PEERS = Path(".peers")
"""Where `make bench-peers` puts an environment for each peer that cannot share ours."""


class Missing(Exception):
    """Something is not installed, so a way is reported as not measured."""


class Need(NamedTuple):
    name: str
    probe: tuple[str, ...]
    """A command that succeeds where it is installed, and prints its version first."""
    remedy: str

    def find(self, pythons: Mapping[str, str]) -> tuple[str, str]:
        """The Python to use with it, and its name and version."""
        own = PEERS / self.name / "bin" / "python"
        python = pythons.get(self.name, str(own) if own.exists() else sys.executable)
        words = [python if word == "{python}" else word for word in self.probe]
        try:
            printed = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            raise Missing(f"{self.name} is missing: {self.remedy}") from None
        version = re.search(r"\d+(\.\d+)+", printed)[0]
        return python, f"{self.name} {version}"


def library(name: str, remedy: str = "run `make bench-peers`") -> Need:
    code = f"from importlib.metadata import version; print(version({name!r}))"
    return Need(name, ("{python}", "-c", code), remedy)


def program(name: str, *probe: str) -> Need:
    return Need(name, probe or (name, "--version"), "install the system package")
