"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the name of a step, how much of it is done, and out of how much: 0 if unknown."""

StepProgress = Callable[[int, int], None]
"""The same within one step, whose name the caller knows."""


def quietly(step: str, done: int, total: int) -> None:
    """Show no progress."""
