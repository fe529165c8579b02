"""One rule: when it fires, and what it does then."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from tellwhy.core.result import Category
from tellwhy.core.signal import Column

Mask = NDArray[np.bool_]

_ZERO = np.array(0.0)  # a plain 0 would be converted for each comparison, which doubles its time


class Test(msgspec.Struct, forbid_unknown_fields=True):
    """Bounds on a number, or phrases to find in a text, in any letter case. All must hold."""

    at_least: float | None = None
    at_most: float | None = None
    equals: str | list[str] | None = None
    contains: str | list[str] | None = None
    under: str | list[str] | None = None
    """Domains that the text is, or is a subdomain of."""

    @property
    def reads_text(self) -> bool:
        return any(phrases is not None for phrases in (self.equals, self.contains, self.under))

    def holds(self, column: Column) -> Mask:
        return reduce(and_, self._masks(column))

    def _masks(self, column: Column) -> Iterator[Mask]:
        if self.at_least is not None:
            yield column >= self.at_least
        if self.at_most is not None:
            yield column <= self.at_most
        if self.equals is not None:
            wanted = set(_folded(self.equals))
            yield np.array([text.casefold() in wanted for text in column])
        if self.contains is not None:
            phrases = _folded(self.contains)
            yield np.array([any(map(text.casefold().__contains__, phrases)) for text in column])
        if self.under is not None:
            endings = tuple(f".{domain.lstrip('*.')}" for domain in _folded(self.under))
            yield np.array([f".{text}".casefold().endswith(endings) for text in column])


Conditions = dict[str, bool | Test]
Example = str | dict[str, float | bool | str]
"""A real link, text or message to scan, or the values of the signals that the rule names."""


class Examples(msgspec.Struct, forbid_unknown_fields=True):
    """What `tellwhy rules test` tries the rule on."""

    match: list[Example] = []
    no_match: list[Example] = []


class Rule(msgspec.Struct, forbid_unknown_fields=True):
    """Fires when everything in `when` holds, and at least one thing in `any`."""

    id: str
    kind: str | list[str]
    """The kinds of artifact that it applies to; `any` stands for all that are or hold files."""
    when: Conditions = {}
    any: Conditions = {}
    weight: float | None = None
    floor: Literal["suspicious", "malicious"] | None = None
    ceiling: Literal["suspicious"] | None = None
    allow: bool = False
    category: Category | None = None
    text: str = ""
    """Its sentence. Without one, the sentence of the first signal that saw something is used."""
    examples: Examples = msgspec.field(default_factory=Examples)

    def __post_init__(self) -> None:
        if not self.when and not self.any:
            raise ValueError(f"rule {self.id} needs `when` or `any`")
        if sum(map(bool, (self.weight is not None, self.floor, self.ceiling, self.allow))) != 1:
            effects = "`weight`, `floor`, `ceiling` and `allow`"
            raise ValueError(f"rule {self.id} needs exactly one of {effects}")

    @property
    def kinds(self) -> list[str]:
        return [self.kind] if isinstance(self.kind, str) else self.kind

    @property
    def conditions(self) -> Conditions:
        return self.when | self.any

    @property
    def effect(self) -> str:
        """What it does, in a word or two."""
        if self.weight is not None:
            return f"weight {self.weight:+g}"
        if self.ceiling:
            return f"ceiling {self.ceiling}"
        return f"floor {self.floor}" if self.floor else "allow"

    def fires(self, columns: Mapping[str, Column]) -> Mask | None:
        """For each row, whether the rule fires. None if it fires for no row."""
        mask = None
        for id, test in self.when.items():
            held = _holds(columns[id], test)
            mask = held if mask is None else mask & held
            if not np.count_nonzero(mask):
                return None  # The other signals need not even be measured.
        if not self.any:
            return mask
        held = reduce(or_, [_holds(columns[id], test) for id, test in self.any.items()])
        mask = held if mask is None else mask & held
        return mask if np.count_nonzero(mask) else None

    def met(self, columns: Mapping[str, Column], row: int) -> list[str]:
        """The signals whose presence made the rule fire on one row."""
        return [
            id
            for id, test in self.conditions.items()
            if test is not False and _holds(columns[id][row : row + 1], test)[0]
        ]


def _holds(column: Column, test: bool | Test) -> Mask:
    if isinstance(test, Test):
        return test.holds(column)
    present = column > _ZERO if isinstance(column, np.ndarray) else np.array([*map(bool, column)])
    return present if test else ~present


def _folded(phrases: str | Sequence[str]) -> list[str]:
    return [phrase.casefold() for phrase in ([phrases] if isinstance(phrases, str) else phrases)]
