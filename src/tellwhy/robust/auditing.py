"""`tellwhy.audit`"""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tellwhy.core.drafts import save_file
from tellwhy.core.errors import TellwhyError
from tellwhy.core.mapping import Mapper
from tellwhy.core.progress import Progress, quietly
from tellwhy.report.audit_page import audit_page
from tellwhy.robust.attack import attack, margins_of
from tellwhy.robust.attempt import Attempt
from tellwhy.robust.figures import figures
from tellwhy.robust.journal import finished_rows, journal
from tellwhy.robust.limits import Limits
from tellwhy.robust.meaning import find_meaning
from tellwhy.robust.models import RepairedTarget, open_target
from tellwhy.robust.rows import SKIPPED, Columns, Rows, match_labels, read_rows
from tellwhy.robust.target import Example, Query, Target
from tellwhy.workbench.items import Data

_MOST_ROWS_IN_A_SHARE = 128

_Numbered = list[tuple[int, Example]]
_Attack = Callable[[_Numbered], Iterator[Attempt]]


@dataclass(frozen=True)
class Audit:
    """The figures, as `audit["success_rate"]`, and the attempt on each row."""

    summary: dict[str, Any]
    """What `tellwhy audit --format json` prints."""
    attempts: list[Attempt]

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write the figures, and the changes that worked, as one HTML page."""
        save_file(Path(path), audit_page(self.summary, self.attempts))


class AuditInterrupted(KeyboardInterrupt):
    """Ctrl-C during an audit. `audit` holds the rows that had finished."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit


def audit(
    model: Any,
    data: Data,
    *,
    text: str | None = None,
    label: str = "label",
    classes: Sequence[str] | None = None,
    sample: int | None = None,
    repair: bool = False,
    transfer: Any = None,
    save: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Progress = quietly,
    mapper: Mapper | None = None,
    **options: Any,
) -> Audit:
    """Measure how easily disguised wording fools a model, on the labelled texts of a path or frame.

    The arguments are those of `tellwhy audit`, and `options` are the fields of `Limits`. `model`
    and `transfer` may also be functions, scikit-learn pipelines or models from `tellwhy.train`.
    `mapper`, such as `Workers.map`, shares out the rows.
    """
    limits, columns = Limits(**options), Columns(text, label, classes)
    if resume and not save:
        raise TellwhyError("--resume goes on from the file that --save names, so give both.")
    progress("Loading", 0, 0)
    target = RepairedTarget(open_target(model)) if repair else open_target(model)
    rows = read_rows(data, columns, target, sample, limits.seed)
    second = None if transfer is None else _Second(open_target(transfer), target, rows, columns)
    done = audit_rows(target, rows, limits, progress, Path(save) if save else None, resume, mapper)
    if second:
        progress("Trying the second model", 0, 0)
        done.summary["transfer"] = second.transfer(done.attempts)
    return done


def audit_rows(
    target: Target,
    rows: Rows,
    limits: Limits,
    progress: Progress,
    save: Path | None = None,
    resume: bool = False,
    mapper: Mapper | None = None,
) -> Audit:
    """Attack every row. Each is added to the file `save` as it finishes."""
    meaning, started = find_meaning(limits), time.perf_counter()
    settings = {
        "model": target.name,
        "limits": asdict(replace(limits, patience=limits.patience or target.patience)),
        "ranked_by": target.effects_from,
        "synonyms": meaning.thesaurus.name if meaning.thesaurus else None,
        "similarity": meaning.encoder.name if meaning.encoder else "characters",
    }
    attempts = finished_rows(save, settings, rows) if save and resume else []
    cut_short = sum(target.is_cut_short(one.query.text) for one in rows.examples.values())

    def so_far() -> Audit:
        summary = {
            **figures(attempts),
            "seconds": time.perf_counter() - started,
            "rows": len(rows.examples) + rows.skipped.total(),
            "skipped": {cause: rows.skipped[cause] for cause in SKIPPED},
            "cut_short": cut_short,
            "interrupted": len(attempts) < len(rows.examples),
            "transfer": None,
            "warnings": rows.warnings,
        }
        return Audit(summary | settings, sorted(attempts, key=lambda attempt: attempt.row))

    finished = {attempt.row for attempt in attempts}
    waiting = [item for item in rows.examples.items() if item[0] not in finished]
    attack_rows = partial(attack, target, limits=limits, meaning=meaning)
    try:
        with journal(save, settings, resume=resume) as record:
            for attempt in (
                _shared_out(attack_rows, waiting, mapper) if mapper else attack_rows(waiting)
            ):
                attempt.label = rows.labels[attempt.row]
                attempts.append(attempt)
                record(attempt)
                progress("Attacking", len(attempts), len(rows.examples))
    except KeyboardInterrupt:
        raise AuditInterrupted(so_far()) from None
    return so_far()


def _shared_out(attack_rows: _Attack, rows: _Numbered, mapper: Mapper) -> Iterator[Attempt]:
    """Shares are small enough to go round, and large enough to ask the model in batches."""
    size = min(_MOST_ROWS_IN_A_SHARE, math.isqrt(4 * len(rows)) + 1)
    shares = (rows[start : start + size] for start in range(0, len(rows), size))
    return chain.from_iterable(mapper(partial(_finished, attack_rows), shares))


def _finished(attack_rows: _Attack, rows: _Numbered) -> list[Attempt]:
    return list(attack_rows(rows))


class _Second:
    """The model on which the successful attacks are tried again. Its labels are checked at once."""

    def __init__(self, target: Target, first: Target, rows: Rows, columns: Columns) -> None:
        self._target, self._rows = target, rows
        if target.flags_any_threat:
            self._output_of = rows.threats_of(first.classes or list(columns.classes or ()))
        else:
            probe = next(iter(rows.examples.values())).query
            named = columns if not target.classes else replace(columns, classes=None)
            self._output_of = match_labels(sorted(set(rows.labels.values())), target, probe, named)

    def transfer(self, attempts: Sequence[Attempt]) -> dict[str, Any]:
        """Of the attacks on rows that this model gets right, the share that fool it too."""
        fooled = [attempt for attempt in attempts if attempt.outcome == "fooled"]
        clean = margins_of(self._target, [self._example(one, one.original) for one in fooled])
        attacked = margins_of(self._target, [self._example(one, one.text) for one in fooled])
        tried, carried = int((clean >= 0).sum()), int(((clean >= 0) & (attacked < 0)).sum())
        rate = carried / tried if tried else None
        return {"model": self._target.name, "rate": rate, "tried": tried, "fooled": carried}

    def _example(self, attempt: Attempt, text: str) -> Example:
        cell = self._rows.examples[attempt.row].query.cell
        return Example(Query(text, cell), self._output_of[attempt.label])
