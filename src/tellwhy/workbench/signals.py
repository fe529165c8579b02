"""Measuring artifacts for training, with the very code that `scan` runs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from tellwhy.api import Scanner
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.signal import Signal
from tellwhy.detect import detector_for
from tellwhy.detect.url.domains import registrable_domain
from tellwhy.learn.hashed import Hasher
from tellwhy.learn.metrics import Indices
from tellwhy.learn.ngrams import Ngrams
from tellwhy.learn.words import Words
from tellwhy.scanner.tree import batches


@dataclass(frozen=True)
class Measured:
    """The signals of those artifacts that could be read."""

    table: pl.DataFrame
    positions: Indices
    """Which of the artifacts given they are."""
    domains: pl.Series | None
    """For links, the domain of each."""
    warnings: list[str]


def hashers_of(kind: str) -> dict[str, Hasher]:
    """How each text signal of a kind is cut into pieces."""
    texts = [signal for signal in _learned(kind) if signal.form != "number"]
    return {signal.id: Words() if signal.form == "words" else Ngrams() for signal in texts}


def measure(
    artifacts: Iterable[Artifact],
    kind: str,
    total: int,
    progress: Progress,
    also: str | None = None,
) -> Measured:
    """Measure the artifacts of one kind. `total` is their number, or 0 if that is not known.

    `also` names a signal to measure beside those that models learn from.
    """
    scanner = Scanner()
    signals = [one for one in detector_for(kind).signals.values() if one.learned or one.id == also]
    frames, domains = [], []
    usable: list[bool] = []
    skipped: Counter[str] = Counter()
    for batch in batches(artifacts):
        progress("Measuring signals", len(usable), total)
        causes = [one.error or (one.kind != kind and f"not {kind} but {one.kind}") for one in batch]
        skipped.update(cause for cause in causes if cause)
        usable += [not cause for cause in causes]
        if readable := [one for one, cause in zip(batch, causes, strict=True) if not cause]:
            findings = scanner.measure(readable)
            frames.append(pl.DataFrame({signal.id: findings[signal.id] for signal in signals}))
            if kind == "url":
                domains += [registrable_domain(link.content.host) for link in readable]
    why = "; ".join(f"{cause} ({count:,})" for cause, count in skipped.most_common(3))
    if not frames:
        raise TellwhyError(f"Nothing in the data could be read as {kind}: {why or 'it is empty'}.")
    warning = f"{skipped.total():,} of {len(usable):,} items are left out: {why}."
    return Measured(
        pl.concat(frames),
        np.flatnonzero(usable),
        pl.Series("domain", domains) if domains else None,
        [warning] if skipped else [],
    )


def _learned(kind: str) -> list[Signal]:
    return [signal for signal in detector_for(kind).signals.values() if signal.learned]
