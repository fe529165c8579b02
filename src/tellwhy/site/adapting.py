"""Fits the mail detector to a site, from mail that its people have sorted."""

import dataclasses
import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.scores import Floats
from tellwhy.detect import detector_for
from tellwhy.learn.detector_fit import with_thresholds
from tellwhy.learn.model import Model, Thresholds
from tellwhy.scanner.tree import TreeScanner
from tellwhy.site.figures import Figures, Outcome
from tellwhy.site.history import Sorted, learn_senders, mail_meant, note_senders, noted
from tellwhy.site.home import Home
from tellwhy.site.lessons import Lesson, Lessons, measure
from tellwhy.site.own_model import install
from tellwhy.site.store import audit
from tellwhy.site.store.database import Store
from tellwhy.site.trial import FOLDS, Trial

MOST_OF_A_LABEL = 5_000
"""The model learns from this many messages of each label. The history takes them all."""

_SHIPPED_BUDGET = 0.01
_MALICIOUS_SHARE = 0.1
_CONFIDENCE = 0.7
_FURTHEST_DOWN = 0.5
_NEAREST_MALICIOUS = 1.0


class Adaptation(NamedTuple):
    """What `adapt` learned, and how the detector did on held-back mail."""

    messages: list[Sorted]
    contradicted: int
    """The messages that were given under both labels, and so left out."""
    at_first: Figures | None
    """Without what these messages add to the history. The outcome's figures are with it."""
    outcome: Outcome | None
    """None if there was too little mail to test a model on."""


def adapt(
    home: Home, store: Store, legitimate: Iterable[Artifact], unwanted: Iterable[Artifact]
) -> Adaptation:
    """Learn the senders, and replace the mail model if an adapted one is no worse."""
    shipped = home.shipped("mail")
    scanner = TreeScanner(home.knowledge([shipped]), home.rules())
    models: tuple[Model, Model] = shipped, _model_in_use(home) or shipped
    good: dict[str, Sorted] = {}
    bad: dict[str, Sorted] = {}
    lures = (mail_meant(artifact, True) for artifact in unwanted)
    sample = _sample(measure(scanner, models, legitimate, False), good)
    sample += _sample(measure(scanner, models, lures, True), bad)
    contradicted = good.keys() & bad.keys()
    given = {digest: m for digest, m in (good | bad).items() if digest not in contradicted}
    if not given:
        cause = "is given as both legitimate and unwanted" if contradicted else "can be read"
        raise TellwhyError(
            f"Nothing was learned: {'all the' if contradicted else 'no'} mail {cause}."
        )

    learn_senders(home, store)
    sample = [lesson for lesson in sample if lesson.message.digest in given]
    lessons = Lessons(sample, scanner) if sample else None
    at_first = outcome = None
    if lessons and _can_be_tested(lessons):
        at_first, outcome = _adapt_model(home, lessons, *models, noted(store), given)
    note_senders(home, store, given.values())
    result = outcome.summary if outcome else "The model was kept."
    audit.log(store, audit.COMMAND_LINE, "adapted", f"{len(given)} messages. {result}")
    return Adaptation(list(given.values()), len(contradicted), at_first, outcome)


def _model_in_use(home: Home) -> Model | None:
    """None if it is damaged or an upgrade has outdated it. Adapting again is the cure for both."""
    try:
        model: Model = home.knowledge().model("mail")
    except TellwhyError:
        return None
    return model if set(model.columns) <= set(detector_for("mail").signals) else None


def _sample(lessons: Iterable[Lesson], seen: dict[str, Sorted]) -> list[Lesson]:
    """A random few that do not depend on the order. Each distinct message is added to `seen`."""

    def distinct() -> Iterator[Lesson]:
        for lesson in lessons:
            if seen.setdefault(lesson.message.digest, lesson.message) is lesson.message:
                yield lesson

    return heapq.nsmallest(MOST_OF_A_LABEL, distinct(), key=lambda lesson: lesson.message.digest)


def _can_be_tested(lessons: Lessons) -> bool:
    """Whether each label has a group for every fold."""
    good, bad = (set(lessons.groups[lessons.unwanted == label]) for label in (False, True))
    return min(len(good - bad), len(bad - good)) >= FOLDS


def _adapt_model(
    home: Home,
    lessons: Lessons,
    shipped: Model,
    current: Model,
    earlier: Mapping[str, Sorted],
    given: Mapping[str, Sorted],
) -> tuple[Figures, Outcome]:
    budget = home.settings().false_alarm_budget
    trial = Trial(home, lessons, shipped, {**earlier, **given})
    # A model that has learned this very mail cannot be tested on it.
    is_repeat = lessons.learned_by(current).mean() > 0.1
    rival, name = (shipped, "shipped model") if is_repeat else (current, "model in use")

    # Each fold meets thresholds that were set without it.
    flagged = trial.flagged(lambda fold: _thresholds(trial, budget, fold))
    before = Figures.of(trial.flagged_by(rival), lessons.unwanted)
    after = Figures.of(flagged, lessons.unwanted)
    without = [message for digest, message in earlier.items() if digest not in given]
    alone = lessons.rulings(trial.everything, without).decide(*trial.scores_of(rival))

    replaced = after.cost(budget) <= before.cost(budget)
    summary = f"The adapted model did worse than the {name}, so it was not put to use."
    if replaced:
        thresholds = _thresholds(trial, budget)
        model = with_thresholds(trial.model(), thresholds.suspicious, thresholds.malicious)
        install(home, dataclasses.replace(model, card={"learned": lessons.keys()}))
        summary = f"The adapted model did no worse than the {name}, and is now in use."
    return Figures.of(alone.grades > 0, lessons.unwanted), Outcome(replaced, summary, before, after)


def _thresholds(trial: Trial, budget: float, *hidden: int) -> Thresholds:
    """Set on the legitimate mail of the other folds, each scored by a fit that left it out."""
    usual, found = trial.thresholds, []
    for fold, rows in enumerate(trial.folds):
        if fold not in hidden:
            weighed = trial.rulings(fold, *hidden).weigh(trial.log_odds(fold, *hidden), usual)
            found.append(weighed[~trial.lessons.unwanted[rows]])
    scores = np.concatenate(found)
    # The site's own mail says little of mail that it has yet to receive.
    furthest = max(0.0, _FURTHEST_DOWN + math.log(budget / _SHIPPED_BUDGET))
    suspicious = max(_threshold(scores, budget, usual.suspicious), usual.suspicious - furthest)
    malicious = _threshold(scores, budget * _MALICIOUS_SHARE, usual.conviction)
    return Thresholds(suspicious, max(malicious, usual.conviction, suspicious + _NEAREST_MALICIOUS))


def _threshold(scores: Floats, budget: float, usual: float) -> float:
    """The lowest that is likely to keep the budget. Too few scores can only raise the usual one."""
    ranked = np.sort(scores)[::-1]
    chances_of_at_most = bdtr(np.arange(len(ranked)), len(ranked), budget)
    allowed = int(np.sum(chances_of_at_most < 1 - _CONFIDENCE)) - 1
    if allowed < 0:
        return max(usual, _just_above(ranked[min(1, len(ranked) - 1)])) if len(ranked) else usual
    return _just_above(ranked[allowed])


def _just_above(score: float) -> float:
    return float(score) + 1e-3
