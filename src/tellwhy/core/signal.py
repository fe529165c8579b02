"""Signals: each fact that can weigh on a verdict, declared once.

Models, rules, reasons and the reference docs all read these declarations.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack

import msgspec
import numpy as np

from tellwhy.core.artifact import Artifact
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Category

View = TypeVar("View")
Item = TypeVar("Item")

Column = Any
"""One value for each artifact: a NumPy array (NaN is unknown), or a sequence of strings."""


class Sighting(msgspec.Struct, gc=False):
    """What a signal saw in one item."""

    evidence: str
    value: float
    slots: dict[str, Any]
    """Fills the braces of the signal's sentence. `marks`, if given, are the words to mark."""


Rows = Iterator[tuple[int, Sighting]]
"""The rows of a batch in which a signal saw something, with what it saw."""


def seen(evidence: str = "", value: float = 1.0, **slots: Any) -> Sighting:
    """The answer of a signal that found something. One that found nothing answers None."""
    return Sighting(evidence, value, slots)


UNKNOWN = seen(value=math.nan)
"""The answer of a signal that cannot tell, as when the headers are missing."""


class Batch:
    """Artifacts of one kind, with the views of them that their signals have asked for."""

    def __init__(self, artifacts: Sequence[Artifact], knowledge: Knowledge) -> None:
        self.artifacts = artifacts
        self.knowledge = knowledge
        self._views: dict[Callable[[Batch], Any], Any] = {}

    def view(self, gather: Callable[["Batch"], View]) -> View:
        """`gather(self)`, worked out once however many signals share it.

        A view must not hold the batch: that cycle would keep all its artifacts in memory.
        """
        if gather not in self._views:
            self._views[gather] = gather(self)
        view: View = self._views[gather]
        return view


def artifacts_of(batch: Batch) -> Sequence[Artifact]:
    """The plainest view, for signals that need no preparation."""
    return batch.artifacts


@dataclass(frozen=True)
class Signal:
    """How one fact is measured, and how it is put into words."""

    id: str
    text: str
    """The sentence for a sighting; for wording, the sentence when it weighs against the item."""
    form: Literal["number", "words", "characters", "field"]
    measure: Callable[[Batch], Column]
    observe: Callable[[Batch, int], Sighting | None]
    otherwise: str = ""
    """The sentence for a value of 0; for wording, the sentence when it speaks for the item."""
    direction: int = 1
    """1 if more can only be worse, -1 if only better, 0 if either. Fitted trees obey it."""
    category: Category | None = None
    learned: bool = True
    """Whether models are trained on it. Rules can name any signal."""


class Options(TypedDict, total=False):
    """The optional fields of `Signal`."""

    otherwise: str
    direction: int
    category: Category | None
    learned: bool


class Signals(Generic[View]):
    """Declares the signals that are measured on one view of a batch."""

    def __init__(self, gather: Callable[[Batch], View]) -> None:
        self._gather = gather
        self._declared: list[Signal] = []

    def __iter__(self) -> Iterator[Signal]:
        return iter(self._declared)

    def each(
        self: "Signals[Sequence[Item]]", id: str, text: str, **options: Unpack[Options]
    ) -> Callable[[Callable[[Item], Sighting | None]], Callable[[Item], Sighting | None]]:
        """Decorate a function from one item to what it saw there."""

        def declare(look: Callable[[Item], Sighting | None]) -> Callable[[Item], Sighting | None]:
            gather = self._gather

            def measure(batch: Batch) -> Column:
                values = [
                    0.0 if (s := look(one)) is None else s.value for one in batch.view(gather)
                ]
                return np.array(values, np.float64)

            def observe(batch: Batch, row: int) -> Sighting | None:
                return look(batch.view(gather)[row])

            self._declared.append(Signal(id, text, "number", measure, observe, **options))
            return look

        return declare

    def rare(
        self, id: str, text: str, **options: Unpack[Options]
    ) -> Callable[[Callable[[View], Rows]], Callable[[View], Rows]]:
        """Decorate a search of a whole batch, which yields the few rows where it saw something."""

        def declare(search: Callable[[View], Rows]) -> Callable[[View], Rows]:
            def sightings(batch: Batch) -> dict[int, Sighting]:
                return dict(search(batch.view(self._gather)))

            def measure(batch: Batch) -> Column:
                column = np.zeros(len(batch.artifacts))
                for row, sighting in batch.view(sightings).items():
                    column[row] = sighting.value
                return column

            def observe(batch: Batch, row: int) -> Sighting | None:
                return batch.view(sightings).get(row)

            self._declared.append(Signal(id, text, "number", measure, observe, **options))
            return search

        return declare

    def column(
        self,
        id: str,
        text: str,
        measure: Callable[[View], Column],
        observe: Callable[[View, int], Sighting | None],
        **options: Unpack[Options],
    ) -> None:
        """Declare numbers measured for a whole batch. `observe` runs only for explained rows."""
        gather = self._gather
        self._declared.append(
            Signal(
                id,
                text,
                "number",
                lambda batch: np.asarray(measure(batch.view(gather)), dtype=np.float64),
                lambda batch, row: observe(batch.view(gather), row),
                **options,
            )
        )

    def text(
        self,
        id: str,
        text: str,
        form: Literal["words", "characters", "field"],
        extract: Callable[[View], Sequence[str]],
        **options: Unpack[Options],
    ) -> None:
        """Declare text: for a model of its words or characters, or a `field` for rules alone."""

        def column(batch: Batch) -> Sequence[str]:
            return extract(batch.view(self._gather))

        options.setdefault("learned", form != "field")
        self._declared.append(
            Signal(
                id,
                text,
                form,
                lambda batch: batch.view(column),
                lambda batch, row: seen(batch.view(column)[row][:200]),
                **options,
            )
        )
