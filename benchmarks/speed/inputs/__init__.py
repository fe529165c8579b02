"""What the jobs are timed on: distinct items, dealt into batches that share none of them."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

GENERATED = "generated"


class Sources(NamedTuple):
    """Where real inputs are to be found."""

    data: Path | None = None
    files: Sequence[Path] = ()


@dataclass(frozen=True)
class Input:
    """A kind of item: real ones where there are enough, and otherwise generated."""

    generate: Callable[[random.Random], Iterable]
    write: Callable[[Path, list], Path]
    """Puts a batch into a folder, and answers the path to hand over."""
    real: Callable[[Sources], Iterable] = lambda sources: ()
    about_real: str = ""
    weight: Callable[[Any], Any] | None = len
    """What an item's cost goes by. None for a stream, whose order must be kept."""

    def draw(self, sources: Sources, counts: Sequence[int]) -> tuple[list[list], str]:
        """Batches of so many items, and where they came from."""
        total = sum(counts)
        items, origin = list(islice(self.real(sources), total)), self.about_real
        if len(items) < total:
            items, origin = list(islice(self.generate(random.Random(0)), total)), GENERATED
        if self.weight is None:
            return [items[a:b] for a, b in pairwise([0, *accumulate(counts)])], origin
        return deal(sorted(items, key=self.weight), counts), origin


def deal(ranked: Sequence, counts: Sequence[int]) -> list[list]:
    """Give each batch the same mix of light and heavy items, so that their times compare."""
    turns = sorted(
        ((n + 0.5) / count, batch) for batch, count in enumerate(counts) for n in range(count)
    )
    batches: list[list] = [[] for _ in counts]
    for item, (_, batch) in zip(ranked, turns, strict=True):
        batches[batch].append(item)
    for items in batches:
        random.Random(0).shuffle(items)
    return batches
