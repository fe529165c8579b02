"""Tries corrections of the mail model on lessons that they were not fitted on."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.correction import Examples, correction_of, fit_correction, with_correction
from tellwhy.learn.model import Model, Thresholds
from tellwhy.learn.splits import folds
from tellwhy.rules.decision import THRESHOLDS_WITHOUT_MODEL
from tellwhy.site.history import Sorted
from tellwhy.site.home import Home
from tellwhy.site.lessons import WORDING, Lessons, Rows, Rulings

FOLDS = 4
_MOST_UPSET = 0.1


class Trial:
    """Each fold of the lessons is held back in turn, from the model and from the history.

    A method's `hidden` folds are held back too, for what must be set without them.
    """

    def __init__(
        self, home: Home, lessons: Lessons, start: Model, history: Mapping[str, Sorted]
    ) -> None:
        self.lessons, self._start, self._history = lessons, start, history
        self.everything = np.arange(len(lessons.unwanted))
        self._log_odds, self.thresholds = self.scores_of(start)
        self._weights = correction_of(start, WORDING)
        self._anchors = home.shipped("anchors")
        above, learned = self._log_odds - self.thresholds.suspicious, lessons.learned_by(start)
        self._examples = Examples(lessons.words, lessons.unwanted, above, lessons.groups, learned)
        found = folds(lessons.unwanted.astype(np.intp), lessons.groups, FOLDS, seed=0)
        self.folds: list[Rows] = [held_back for _, held_back in found]
        self.rulings = cache(self._rulings)
        self._log_odds_without = cache(self._fit_without)

    def log_odds(self, fold: int, *hidden: int) -> Floats:
        """Of a fold's lessons, under a correction that is fitted on the others."""
        return self._log_odds_without(frozenset({fold, *hidden}))[self.folds[fold]]

    def flagged(self, thresholds: Callable[[int], Thresholds]) -> NDArray[np.bool_]:
        """What a corrected model flags, given its thresholds for each fold."""
        return self._flagged(lambda fold: (self.log_odds(fold), thresholds(fold)))

    def scores_of(self, model: Model) -> tuple[Floats, Thresholds]:
        """A model's log-odds for every lesson, and its thresholds."""
        return self.lessons.log_odds(model), model.thresholds or THRESHOLDS_WITHOUT_MODEL

    def flagged_by(self, model: Model) -> NDArray[np.bool_]:
        """What a finished model flags, with the history that a corrected one is tried with."""
        log_odds, thresholds = self.scores_of(model)
        return self._flagged(lambda fold: (log_odds[self.folds[fold]], thresholds))

    def model(self) -> Model:
        """The model corrected on every lesson."""
        return with_correction(self._start, WORDING, self._fit(self.everything))

    def upsets(self, model: Model) -> bool:
        """Whether a corrected model has turned against plain mail of either label."""
        before, after = map(self._anchors.upset_by, (self._weights, correction_of(model, WORDING)))
        return bool(after > max(before, _MOST_UPSET))

    def _flagged(self, scores: Callable[[int], tuple[Floats, Thresholds]]) -> NDArray[np.bool_]:
        flagged = np.zeros(len(self.everything), np.bool_)
        for fold, rows in enumerate(self.folds):
            flagged[rows] = self.rulings(fold).decide(*scores(fold)).grades > 0
        return flagged

    def _rulings(self, fold: int, *hidden: int) -> Rulings:
        """The rules' view of a fold, when the history lacks it."""
        digests = {self.lessons.messages[row].digest for row in self._rows_of([fold, *hidden])}
        history = [message for digest, message in self._history.items() if digest not in digests]
        return self.lessons.rulings(self.folds[fold], history)

    def _fit_without(self, hidden: frozenset[int]) -> Floats:
        change = self._fit(np.setdiff1d(self.everything, self._rows_of(hidden))) - self._weights
        return np.asarray(self._log_odds + self.lessons.words @ change)

    def _rows_of(self, some: Iterable[int]) -> Rows:
        return np.concatenate([self.folds[fold] for fold in some])

    def _fit(self, rows: Rows) -> Floats:
        examples = Examples._make(column[rows] for column in self._examples)
        return fit_correction(examples, self._weights, self._anchors)
