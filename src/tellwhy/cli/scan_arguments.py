"""What `tellwhy scan` is pointed at."""

from collections.abc import Sequence

from tellwhy.cli.output import note
from tellwhy.core.errors import TellwhyError
from tellwhy.read.disk import STANDARD_INPUT
from tellwhy.read.folders import walk
from tellwhy.read.inputs import Found, find, storage_of
from tellwhy.read.storage import Entry


def find_arguments(typed: Sequence[str], kind: str | None) -> list[Found]:
    """A wrong argument is named at once and left out, and the others are still scanned."""
    found = []
    for name in typed:
        try:
            found.append(STANDARD_INPUT if name == "-" else find(name, kind, storage_of(name)))
        except TellwhyError as error:
            note(f"Error: {error}")
    return found


def size_of(inputs: Sequence[Found]) -> int | None:
    """How much there is to read, unless some of it is piped or compressed."""
    size = 0
    for entry in walk(found for found in inputs if isinstance(found, Entry)):
        if entry.type == "pipe" or entry.path.endswith(".gz"):
            return None
        size += entry.size
    return size or None
