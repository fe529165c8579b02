"""Runs the searches of many rows together, so that the model is always asked in batches."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.scores import Floats
from tellwhy.robust.attempt import Attempt
from tellwhy.robust.limits import Limits
from tellwhy.robust.meaning import Meaning
from tellwhy.robust.search import Search
from tellwhy.robust.target import Example, Query, Target
from tellwhy.robust.words import split_words

_ROWS_AT_ONCE = 128
_QUERIES_AT_ONCE = 1024
_TINY = 1e-300
_CLOSE = 0.5
"""An estimated margin below this is asked of the model itself, so every success is a real one."""


@dataclass
class _Running:
    """One row's search, between two of its queries."""

    example: Example
    search: Generator[list[str], list[float], Attempt]
    wanted: list[str] | None = None
    known: dict[int, float] = field(default_factory=dict)
    """The margin of each text that it has asked about, by its hash."""

    def advance(self) -> None:
        """Start the search, or answer its query. Raises `StopIteration` with the attempt."""
        if self.wanted is None:
            self.wanted = next(self.search)
        else:
            self.wanted = self.search.send([self.known[hash(text)] for text in self.wanted])


def attack(
    target: Target, examples: Iterable[tuple[int, Example]], limits: Limits, meaning: Meaning
) -> Iterator[Attempt]:
    """The attempt on each numbered example, as it finishes.

    A row's attempt depends on no other row, so the rows may be divided among workers at will.
    """
    limits = replace(limits, patience=limits.patience or target.patience)
    waiting, running = iter(examples), list[_Running]()
    while True:
        while len(running) <= _ROWS_AT_ONCE // 2 and (new := list(islice(waiting, _ROWS_AT_ONCE))):
            running += yield from _begin(target, new, limits, meaning)
        if not running:
            return
        _answer(target, running)
        unfinished = []
        for row in running:
            try:
                row.advance()
                unfinished.append(row)
            except StopIteration as finished:
                yield finished.value
        running = unfinished


def margins_of(target: Target, examples: Sequence[Example], *, roughly: bool = False) -> Floats:
    """The log-odds of each example's class against its likeliest rival: negative if it is wrong."""
    margins, ask = np.empty(len(examples)), target.estimates if roughly else target.probabilities
    order = sorted(range(len(examples)), key=lambda at: len(examples[at].query.text))
    for start in range(0, len(order), _QUERIES_AT_ONCE):
        chosen = order[start : start + _QUERIES_AT_ONCE]
        logs = np.log(ask([examples[at].query for at in chosen]) + _TINY)
        labels = np.array([examples[at].label for at in chosen])
        if labels.max() >= logs.shape[1]:
            raise TellwhyError(f"{target.name} does not always return the same number of classes.")
        rows = np.arange(len(chosen))
        is_right = logs.argmax(axis=1) == labels
        own = logs[rows, labels]
        logs[rows, labels] = -np.inf
        gaps = own - logs.max(axis=1)
        # A tie goes to the first class, as it does when the model predicts.
        margins[chosen] = np.where(is_right, gaps, np.minimum(gaps, -_TINY))
    return margins


def _begin(
    target: Target, rows: list[tuple[int, Example]], limits: Limits, meaning: Meaning
) -> Generator[Attempt, None, list[_Running]]:
    """Yields the rows that the model gets wrong as they are, and starts a search on the others."""
    examples = [example for _, example in rows]
    words = [split_words(example.query.text) for example in examples]
    effects: Sequence[Floats | None] = [None] * len(rows)
    # First, since the pass that finds gradients may leave the answers in the target's cache.
    if target.effects_from != "queries":
        effects = target.effects(examples, words)
    running = []
    for at, margin in enumerate(_steering_margins(target, examples)):
        row, text = rows[at][0], examples[at].query.text
        if margin < 0:
            yield Attempt(row, "wrong", text, text, len(words[at]))
        else:
            search = Search(text, words[at], margin, limits, meaning)
            running.append(_Running(examples[at], search.run(row, effects[at])))
    return running


def _answer(target: Target, running: list[_Running]) -> None:
    asked = [
        (row, text)
        for row in running
        for text in dict.fromkeys(row.wanted or ())
        if hash(text) not in row.known
    ]
    examples = [
        Example(Query(text, row.example.query.cell), row.example.label) for row, text in asked
    ]
    for (row, text), margin in zip(asked, _steering_margins(target, examples), strict=True):
        row.known[hash(text)] = margin


def _steering_margins(target: Target, examples: Sequence[Example]) -> list[float]:
    """Estimates where the target has them, but the model's own answer wherever it may be wrong."""
    margins = margins_of(target, examples, roughly=target.can_estimate)
    if target.can_estimate:
        close = np.flatnonzero(margins < _CLOSE).tolist()
        margins[close] = margins_of(target, [examples[at] for at in close])
    return list(margins.tolist())
