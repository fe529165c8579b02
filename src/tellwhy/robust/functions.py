"""Models under test that are Python objects: functions and scikit-learn pipelines."""

import pkgutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.scores import Floats
from tellwhy.language.repair import repair
from tellwhy.learn.predictors.links import as_probabilities
from tellwhy.robust.target import Example, Query, Target
from tellwhy.robust.words import Word

_SUM_TOLERANCE = 0.02


def repair_all(texts: Iterable[str]) -> list[str]:
    """Each text with its disguises undone."""
    return [repair(text).text for text in texts]


class FunctionTarget(Target):
    """A function from a list of texts to a row of probabilities for each, or one of a threat."""

    def __init__(self, function: Callable[[list[str]], Any], name: str) -> None:
        self._function, self.name = function, name

    def probabilities(self, queries: Sequence[Query]) -> Floats:
        try:
            answer = self._function([query.text for query in queries])
        except Exception as error:  # the user's own code, which may raise anything
            cause = " ".join(str(error).split()).rstrip(".")
            raise TellwhyError(f"{self.name} raised {type(error).__name__}: {cause}.") from error
        return self._checked(answer, len(queries))

    def _checked(self, answer: Any, count: int) -> Floats:
        wanted = f"the shape ({count},) or ({count}, classes)"
        try:
            values = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer, float)
        except (TypeError, ValueError) as error:
            raise TellwhyError(
                f"{self.name} must return probabilities in {wanted}, but it returned another"
                f" kind of {type(answer).__name__}."
            ) from error
        if values.ndim not in (1, 2) or len(values) != count or not values.size:
            raise TellwhyError(
                f"{self.name} returned the shape {values.shape} for {count} texts, not {wanted}."
            )
        if values.size == count:
            values = np.column_stack([1 - values.ravel(), values.ravel()])
        if not ((values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=_SUM_TOLERANCE)):
            raise TellwhyError(
                f"{self.name} must return probabilities, which lie between 0 and 1 and add up to"
                " 1 for each text."
            )
        return values


class PipelineTarget(FunctionTarget):
    """A fitted scikit-learn classifier that takes texts."""

    def __init__(self, pipeline: Any, name: str) -> None:
        if not hasattr(pipeline, "classes_"):
            raise TellwhyError(f"{name} has not been fitted.")
        super().__init__(self._predict, name)
        self._pipeline = pipeline
        self.classes = [str(label) for label in pipeline.classes_]
        steps = [step for _, step in getattr(pipeline, "steps", ())]
        # Behind a step that rewrites the text, the weights no longer tell what a change would do.
        if (
            len(steps) == 2
            and hasattr(steps[1], "coef_")
            and hasattr(steps[1], "decision_function")
        ):
            self.effects_from = "weights"

    def _predict(self, texts: list[str]) -> Any:
        if hasattr(self._pipeline, "predict_proba"):
            return self._pipeline.predict_proba(texts)
        scores = self._pipeline.decision_function(texts)
        return as_probabilities(scores.reshape(len(texts), -1), "logit")

    def effects(self, examples: Sequence[Example], words: Sequence[list[Word]]) -> list[Floats]:
        alone = list(dict.fromkeys(word.text for own in words for word in own))
        scores = self._pipeline.decision_function(["", *alone])
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        pushes = dict(zip(alone, scores[1:] - scores[0], strict=True))
        return [
            np.array([pushes[word.text][example.label] for word in own])
            for example, own in zip(examples, words, strict=True)
        ]

    def retrained(self, clean: Sequence[Example], attacked: Sequence[Example], seed: int) -> Self:
        from sklearn.base import clone

        if not hasattr(self._pipeline, "get_params"):
            return super().retrained(clean, attacked, seed)
        examples = [*clean, *attacked]
        labels = np.asarray(self._pipeline.classes_)[[example.label for example in examples]]
        pipeline = repairing_pipeline(clone(self._pipeline))
        return type(self)(pipeline.fit([one.query.text for one in examples], labels), self.name)

    @property
    def model(self) -> Any:
        return self._pipeline


def repairing_pipeline(estimator: Any) -> Any:
    """A scikit-learn pipeline that repairs each text before the estimator reads it."""
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    return Pipeline([("repair", FunctionTransformer(repair_all)), ("model", estimator)])


def imported(reference: str) -> Any:
    """The object that `module:name` or `file.py:name` refers to. The working folder is searched."""
    place, _, name = reference.rpartition(":")
    folder, module = Path.cwd(), place
    if place.endswith(".py"):
        folder, module = Path(place).resolve().parent, Path(place).stem
    sys.path.insert(0, str(folder))
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise TellwhyError(f"Cannot import {reference}: {str(error).rstrip('.')}.") from error
