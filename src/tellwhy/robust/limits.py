"""What an attack may do to a text, so that it still means the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.core.errors import TellwhyError
from tellwhy.robust.bugs import Bug

MAX_CHARACTERS = 20_000
"""Longer texts are counted, and not attacked."""

ROUNDS = 4
"""How often `harden` attacks and trains, unless it is told."""

SYNONYM_SOURCES = ("auto", "wordnet", "encoder", "none")


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each field is an option of `tellwhy audit`; `docs/robustness.md` describes them."""

    max_changed: float = 0.2
    min_similarity: float = 0.8
    queries: int = 1000
    patience: int | None = None
    bugs: Sequence[str] = tuple(Bug)
    synonyms: str = "auto"
    encoder: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 < self.max_changed <= 1 and 0 <= self.min_similarity <= 1):
            raise TellwhyError("max_changed and min_similarity are shares, between 0 and 1.")
        if self.queries < 1 or (self.patience is not None and self.patience < 1):
            raise TellwhyError("queries and patience must be at least 1.")
        if not self.bugs or not set(self.bugs) <= set(Bug):
            raise TellwhyError(f"bugs must name some of {', '.join(Bug)}.")
        if self.synonyms not in SYNONYM_SOURCES:
            raise TellwhyError(f"synonyms must be one of {', '.join(SYNONYM_SOURCES)}.")

    def most_changes(self, words: int) -> int:
        """How many of so many words may change. A very short text still gets one."""
        return max(1, int(words * self.max_changed + 1e-9))
