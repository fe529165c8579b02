"""`tellwhy.harden`"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress, quietly
from tellwhy.learn.splits import hold_out, number_alike
from tellwhy.robust.attack import attack
from tellwhy.robust.auditing import Audit, audit_rows
from tellwhy.robust.limits import ROUNDS, Limits
from tellwhy.robust.meaning import find_meaning
from tellwhy.robust.models import open_target
from tellwhy.robust.rows import Columns, Rows, read_rows
from tellwhy.robust.target import Example, Query, Target
from tellwhy.workbench.items import Data

_TEST_SHARE = 0.2
_FEWEST_ROWS = 10
_ROWS_A_ROUND = 2000
# Many quick attacks teach more than a few thorough ones.
_TRAINING_PATIENCE = 25
_TOLERATED_LOSS = 0.01


@dataclass(frozen=True)
class Hardened:
    """The new model, and the audits of the old and the new on rows that were set aside."""

    model: Any
    """Of the kind that was passed in, with repair in front of it."""
    before: Audit
    after: Audit
    summary: dict[str, Any]
    """What `tellwhy harden --format json` prints."""


def harden(
    model: Any,
    data: Data,
    *,
    text: str | None = None,
    label: str = "label",
    classes: Sequence[str] | None = None,
    test: Data | None = None,
    out: str | os.PathLike[str] | None = None,
    sample: int | None = None,
    rounds: int = ROUNDS,
    progress: Progress = quietly,
    **options: Any,
) -> Hardened:
    """Train a model on attacks against it. The model that is passed in stays as it is.

    The arguments are those of `tellwhy harden`, and `options` are the fields of `Limits`. A
    scikit-learn pipeline is fitted anew, so `data` should be all of its training data.
    """
    limits, columns = Limits(**options), Columns(text, label, classes)
    progress("Loading", 0, 0)
    original = open_target(model)
    if out and not original.can_save:
        raise TellwhyError(
            f"{original.name} cannot be written as a model file; from Python, tellwhy.harden"
            " retrains a pipeline and tellwhy.with_repair wraps a function."
        )
    rows = read_rows(data, columns, original, sample, limits.seed)
    if test is None:
        unseen = original.tested_on(rows.checksum)
        tested = rows.only(unseen or _set_aside(rows, limits.seed))
    else:
        unseen, tested = None, read_rows(test, columns, original, sample, limits.seed)
    test_keys = {_key(example) for example in tested.examples.values()}
    clean = [example for example in rows.examples.values() if _key(example) not in test_keys]
    if len(clean) < _FEWEST_ROWS or len({one.label for one in clean}) < 2 or not tested.examples:
        need = (
            f"Hardening needs at least {_FEWEST_ROWS} training rows of two classes, and other"
            " rows to test on."
        )
        raise TellwhyError(" ".join([need, *rows.warnings]))

    hardened, copies = train_against_attacks(original, clean, limits, rounds, progress)
    if out:
        hardened.save(Path(out))
    before, after = (audit_rows(one, tested, limits, progress) for one in (original, hardened))
    is_unseen = bool(unseen) or test is not None or original.flags_any_threat
    summary = {
        "before": before.summary,
        "after": after.summary,
        "training_rows": len(clean),
        "attacked_copies": copies,
        "test_rows": len(tested.examples),
        "warnings": rows.warnings + _doubts(before, after, is_unseen),
    }
    return Hardened(hardened.model, before, after, summary)


def train_against_attacks(
    original: Target, clean: Sequence[Example], limits: Limits, rounds: int, progress: Progress
) -> tuple[Target, int]:
    """Attack the model and retrain it on all attacks so far, in turn. Also counts the attacks."""
    random = Random(limits.seed)
    # The encoder would take most of the time, and what it lets through is among these anyway.
    meaning = replace(find_meaning(limits), encoder=None)
    patience = min(limits.patience or original.patience, _TRAINING_PATIENCE)
    attacked: list[Example] = []
    current = original.retrained(clean, attacked, limits.seed)
    for number in range(1, rounds + 1):
        chosen = _balanced_sample(clean, random)
        # Seeds of their own, so that the last audit cannot repeat an attack that was learned.
        fresh = replace(limits, patience=patience, seed=limits.seed + number)
        for done, attempt in enumerate(attack(current, enumerate(chosen), fresh, meaning), 1):
            progress(f"Round {number} of {rounds}", done, len(chosen))
            if attempt.changes:
                (_, cell), label = chosen[attempt.row]
                attacked.append(Example(Query(attempt.text, cell), label))
        current = original.retrained(clean, attacked, limits.seed)
    return current, len(attacked)


def _balanced_sample(examples: Sequence[Example], random: Random) -> list[Example]:
    """As many of each class as there are, up to an equal share of a round."""
    labels = sorted({example.label for example in examples})
    classes = [[one for one in examples if one.label == label] for label in labels]
    most = _ROWS_A_ROUND // len(classes)
    return [one for own in classes for one in random.sample(own, min(most, len(own)))]


def _key(example: Example) -> str:
    """What copies of a text share, whatever their numbers, punctuation and letter case."""
    text = example.query.text
    return "".join(filter(str.isalpha, text.casefold())) or text


def _set_aside(rows: Rows, seed: int) -> set[int]:
    examples = rows.examples.values()
    copies = number_alike(pl.Series([_key(example) for example in examples]))
    held = hold_out(np.array([example.label for example in examples]), copies, _TEST_SHARE, seed)
    return set(np.array(list(rows.examples))[held].tolist())


def _doubts(before: Audit, after: Audit, is_unseen: bool) -> list[str]:
    doubts = []
    if not is_unseen:
        doubts.append(
            "The test rows were kept from hardening, but the model may have met them when it was"
            " first trained. If so, give rows that are new to it with --test."
        )
    if (lost := before["clean_accuracy"] - after["clean_accuracy"]) > _TOLERATED_LOSS:
        doubts.append(f"Hardening cost {100 * lost:.1f} points of clean accuracy.")
    if after["success_rate"] >= before["success_rate"] > 0:
        doubts.append("Hardening did not help: the attacks succeed as often as before.")
    return doubts
