"""From whatever the user names or passes to a model under test."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tellwhy.core.errors import TellwhyError
from tellwhy.core.extras import require_extra
from tellwhy.core.scores import Floats
from tellwhy.language.repair import repair
from tellwhy.learn.hub import names_a_model
from tellwhy.learn.model import Model
from tellwhy.learn.text_networks.choices import extra_for
from tellwhy.learn.text_networks.encoder import network_of
from tellwhy.robust.functions import (
    FunctionTarget,
    PipelineTarget,
    imported,
    repair_all,
    repairing_pipeline,
)
from tellwhy.robust.scanned import ScannedTarget
from tellwhy.robust.target import Cell, Query, Target
from tellwhy.workbench.fitted import FittedModel, load_model
from tellwhy.workbench.items import ARTIFACT_KINDS

_REFERENCE = re.compile(r"(?:[\w.]+|.+\.py):[\w.]+")


def open_target(model: Any) -> Target:
    """A shipped name, a file, `module:function`, a Hugging Face name or folder, or an object."""
    if isinstance(model, str | os.PathLike):
        return _named(str(model))
    return _of_object(model, getattr(model, "__name__", type(model).__name__))


def _named(name: str) -> Target:
    if name in ARTIFACT_KINDS or Path(name).is_file():
        return _our_own(load_model(name), name)
    if _REFERENCE.fullmatch(name):
        return _of_object(imported(name), name)
    if not names_a_model(name):
        raise TellwhyError(
            f"There is no model {name}: give text, mail, a model file, module:function, or a"
            " Hugging Face folder or owner/name."
        )
    require_extra(f"The Hugging Face model {name}", "transformers")
    from tellwhy.robust.transformer import open_transformer

    return open_transformer(name)


def _of_object(model: Any, name: str) -> Target:
    if isinstance(model, Target):
        return model
    if isinstance(model, Model | FittedModel):
        return _our_own(load_model(model) if isinstance(model, Model) else model, name)
    if _is_estimator(model):
        return PipelineTarget(model, name)
    if not callable(model):
        raise TellwhyError(f"{name} is no model: give a function from texts to probabilities.")
    return FunctionTarget(model, name)


def _our_own(fitted: FittedModel, name: str) -> Target:
    network = network_of(fitted.model)
    if network is None:
        return ScannedTarget(fitted, name)
    require_extra(f"The model {name}", extra_for(network.architecture))
    from tellwhy.robust.network import NetworkTarget

    return NetworkTarget(fitted, name)


def _is_estimator(model: Any) -> bool:
    return hasattr(model, "predict_proba") or hasattr(model, "decision_function")


class RepairedTarget(Target):
    """Any model under test behind repair. Called with texts, it gives their probabilities."""

    def __init__(self, inner: Target) -> None:
        self._inner, self.name = inner, f"{inner.name} with repair"
        self.classes, self.flags_any_threat = inner.classes, inner.flags_any_threat

    def __call__(self, texts: Iterable[str]) -> Floats:
        return self.probabilities([Query(self.wording(text), text) for text in texts])

    def wording(self, cell: Cell) -> str:
        return self._inner.wording(cell)

    def is_cut_short(self, text: str) -> bool:
        return self._inner.is_cut_short(text)

    def probabilities(self, queries: Sequence[Query]) -> Floats:
        return self._inner.probabilities([Query(repair(text).text, cell) for text, cell in queries])


def with_repair(model: Any) -> Any:
    """The same model, reading each text after its disguises are undone.

    A scikit-learn estimator gives a pipeline, and a function gives a function that returns what it
    returned. Whatever else `audit` takes gives a function from texts to probabilities.
    """
    if _is_estimator(model):
        return repairing_pipeline(model)
    if callable(model):

        def repaired(texts: str | Iterable[str], *arguments: Any, **options: Any) -> Any:
            plain = repair(texts).text if isinstance(texts, str) else repair_all(texts)
            return model(plain, *arguments, **options)

        return repaired
    return RepairedTarget(open_target(model))
