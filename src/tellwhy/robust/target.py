"""What the audit and hardening ask of a model under test."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from tellwhy.core.errors import TellwhyError
from tellwhy.core.scores import Floats
from tellwhy.robust.words import Word

Cell = str | bytes
"""What a row of the data holds: a text, or a whole raw message."""


class Query(NamedTuple):
    """A wording to classify, and the cell whose wording it replaces."""

    text: str
    cell: Cell


class Example(NamedTuple):
    """A query with its class."""

    query: Query
    label: int


class Target:
    """A model under test. A subclass gives `probabilities`, and whatever else it can."""

    name: str
    classes: list[str] | None = None
    """The names of its outputs, where it has any."""
    flags_any_threat = False
    """Whether every label but `benign` and `legitimate` means its second class."""
    patience = 150
    """How many queries in a row may bring nothing before a row is given up."""
    effects_from = "queries"
    can_estimate = False
    can_save = False

    def wording(self, cell: Cell) -> str:
        """The part of a cell that can be attacked. Raises `Unreadable`."""
        return cell if isinstance(cell, str) else cell.decode(errors="replace")

    def probabilities(self, queries: Sequence[Query]) -> Floats:
        """An array of shape (queries, classes)."""
        raise NotImplementedError

    def estimates(self, queries: Sequence[Query]) -> Floats:
        """Nearly the `probabilities`, for less work. They steer a search, and decide nothing."""
        raise NotImplementedError

    def effects(self, examples: Sequence[Example], words: Sequence[list[Word]]) -> list[Floats]:
        """How much each word holds up its example's class. Needed unless `effects_from` queries."""
        raise NotImplementedError

    def is_cut_short(self, text: str) -> bool:
        """Whether the model reads only a part of this text."""
        return False

    def retrained(self, clean: Sequence[Example], attacked: Sequence[Example], seed: int) -> Self:
        """A model that has also learned the attacked examples, with repair in front of it."""
        raise TellwhyError(
            f"{self.name} cannot be retrained; put tellwhy.with_repair in front of it instead."
        )

    def tested_on(self, checksum: int) -> set[int] | None:
        """If it was trained on texts with this checksum, the rows that were kept from it."""
        return None

    @property
    def model(self) -> Any:
        """The model itself, as Python code would use it."""
        raise NotImplementedError

    def save(self, path: Path) -> None:
        """Write a retrained model. Needed if it `can_save`."""
        raise NotImplementedError
