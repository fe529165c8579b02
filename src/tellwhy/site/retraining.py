"""Corrects the mail model in use with the decisions that it has not learned yet."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from sqlalchemy import bindparam, select

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.scanner.tree import TreeScanner
from tellwhy.site.figures import Figures, Outcome
from tellwhy.site.history import Sorted, decided_mail, learn_senders, noted, was_decided
from tellwhy.site.home import Home
from tellwhy.site.lessons import Lessons, Rows, measure
from tellwhy.site.own_model import install
from tellwhy.site.priority import priority
from tellwhy.site.store.database import Store
from tellwhy.site.store.decisions import requeue
from tellwhy.site.store.kept import matching
from tellwhy.site.store.tables import decisions, messages, queue
from tellwhy.site.trial import FOLDS, Trial

FEWEST_NEW = 10
_LATEST_DECISIONS = 10_000
_MOST_REORDERED = 2_000


def retrain(home: Home, store: Store) -> Outcome:
    """Replace the mail model if a corrected one is no worse on the mail held back from it."""
    learn_senders(home, store)
    scanner = TreeScanner(home.knowledge(), home.rules())
    current, history = scanner.knowledge.model("mail"), noted(store)
    lessons = _lessons(store, scanner, history)
    new = ~lessons.learned_by(current)
    _require(int(new.sum()))
    if len(set(lessons.groups[new])) < FOLDS:
        raise TellwhyError(f"Testing a model takes new decisions on {FOLDS} unlike messages.")
    trial = Trial(home, lessons, current, history)
    was_flagged, flagged = trial.flagged_by(current), trial.flagged(lambda _: trial.thresholds)

    def figures(rows: Rows) -> list[Figures]:
        return [Figures.of(flags[rows], lessons.unwanted[rows]) for flags in (was_flagged, flagged)]

    def is_worse(rows: Rows) -> bool:
        budget = scanner.knowledge.settings.false_alarm_budget
        before, after = figures(rows)
        return after.cost(budget) > before.cost(budget)

    model = trial.model()
    # The queue holds little plain mail, so its decisions alone would pass a model that flags all.
    for is_at_fault, fault in (
        (is_worse(new), "did worse on held-back decisions"),
        (is_worse(trial.everything), "went against earlier decisions"),
        (trial.upsets(model), "misjudged plain mail, as wrong decisions would teach it to"),
    ):
        if is_at_fault:
            return Outcome(False, f"The new model {fault}, so the old one stays.", *figures(new))
    learned = np.union1d(current.card.get("learned", lessons.keys()), lessons.keys())
    # A decision that is changed, and then changed back, is new each time.
    learned = np.setdiff1d(learned, lessons.keys() ^ np.uint64(1))
    install(home, dataclasses.replace(model, card={"learned": learned}))
    _reorder_queue(home, store)
    return Outcome(True, f"The model has learned {new.sum()} new decisions.", *figures(new))


def _lessons(store: Store, scanner: TreeScanner, history: dict[str, Sorted]) -> Lessons:
    models = [scanner.knowledge.model("mail")]
    lessons = {
        lesson.message.digest: lesson
        for unwanted in (False, True)
        for lesson in measure(scanner, models, _decided(store, unwanted), unwanted)
        # One message can be handed in twice, and decided both ways.
        if history.get(lesson.message.digest, lesson.message).unwanted == unwanted
    }
    _require(len(lessons))
    return Lessons([lessons[digest] for digest in sorted(lessons)], scanner)


def _require(new: int) -> None:
    if new < FEWEST_NEW:
        raise TellwhyError(f"Retraining takes {FEWEST_NEW} new decisions on mail; there are {new}.")


def _decided(store: Store, unwanted: bool) -> Iterator[Artifact]:
    latest = select(decisions.c.id).order_by(decisions.c.decided_at.desc()).limit(_LATEST_DECISIONS)
    has_label = messages.c.label == ("unwanted" if unwanted else "legitimate")
    kept = matching(store, was_decided() & messages.c.id.in_(latest) & has_label)
    return filter(None, map(decided_mail, kept))


def _reorder_queue(home: Home, store: Store) -> None:
    """What the old model was unsure of, the new one may know."""
    scanner = TreeScanner(home.knowledge(), home.rules())
    first = select(queue.c.newest).order_by(queue.c.priority.desc()).limit(_MOST_REORDERED)
    campaigns: list[str] = []

    def waiting() -> Iterator[Artifact]:
        for kept in matching(store, messages.c.id.in_(first) & (messages.c.kind == "mail")):
            campaigns.append(kept.row.campaign)
            yield kept.artifact()

    fresh = [priority(result) for batch in scanner.scan_batches(waiting()) for result in batch]
    if rows := [{"key": key, "fresh": value} for key, value in zip(campaigns, fresh, strict=True)]:
        update = messages.update().where(messages.c.campaign == bindparam("key"))
        with store.writing(durable=False) as connection:
            connection.execute(update.values(priority=bindparam("fresh")), rows)
            requeue(store, connection, campaigns)
