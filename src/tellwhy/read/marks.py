"""Recognises formats by their first bytes, and names those that are known but not opened."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Generic, TypeVar

from tellwhy.read.source import Format

Kind = TypeVar("Kind")


class Marks(Generic[Kind]):
    """Tries many marks in one match. A mark is a pattern without capturing groups."""

    def __init__(self, marks: Mapping[Kind, bytes]) -> None:
        self._formats, self._marks = list(marks), list(marks.values())

    @cached_property
    def _any(self) -> re.Pattern[bytes]:
        return re.compile(b"|".join(b"(%b)" % mark for mark in self._marks), re.DOTALL)

    def format_of(self, head: bytes) -> Kind | None:
        found = self._any.match(head)
        return self._formats[found.lastindex - 1] if found and found.lastindex else None


def unopened(name: str, kind: str) -> Format:
    """A format that could hide a threat, and so is `unscanned` by name."""
    return Format(name, kind, reader="")
