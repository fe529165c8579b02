"""The choices that one training run makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tellwhy.core.errors import TellwhyError

TABLE = "table"
"""The kind of a model that `scan` has no use for."""
KINDS = (TABLE, "mail", "url", "text", "program", "traffic")
EXPLANATIONS = ("shap", "lime", "rules", "permutation")
CHOICES = {
    "select": ("hho", "hill", "ga", "pso", "importance"),
    "search": ("random", "grid"),
    "scale": ("minmax", "zscore"),
    "balance": ("weights", "undersample"),
    "classes": ("two", "family", "all"),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each field is an option of `tellwhy train`; `docs/training.md` describes them."""

    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    search: str | None = None
    space: Mapping[str, Sequence[Any]] | None = None
    trials: int = 12
    select: str | None = None
    max_features: int | None = None
    budget: int = 600
    unknown_attacks: bool = False
    unknown_false_alarms: float = 0.03
    classes: str | None = None
    benign: str | None = None
    keep: Sequence[str] = ()
    scale: str | None = None
    balance: str | None = None
    drop_outliers: bool = False
    max_correlation: float = 0.999
    keep_duplicates: bool = False
    test_share: float = 0.2
    seed: int = 0

    @property
    def selection(self) -> str | None:
        """The method of selection. A cap on the features alone keeps the most important."""
        return self.select or ("importance" if self.max_features else None)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise TellwhyError(f"{name} must be one of {', '.join(choices)}.")
        for name in ("test_share", "unknown_false_alarms"):
            if not 0 < getattr(self, name) < 1:
                raise TellwhyError(f"{name} must lie between 0 and 1.")
        if self.seed < 0:
            raise TellwhyError("seed must not be negative.")
        if self.model in (None, "auto") and (self.settings or self.space):
            raise TellwhyError("Settings belong to one model, so name it with --model.")
