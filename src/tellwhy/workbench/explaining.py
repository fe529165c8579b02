"""`explain`: choosing the rows, and the method, for an account of a model."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.scores import Floats
from tellwhy.explain import account, words
from tellwhy.explain.account import Account
from tellwhy.explain.local import lime, shap_values
from tellwhy.learn.columns import feature_groups
from tellwhy.learn.labels import Labelling, written_labels
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model
from tellwhy.learn.recipe import EXPLANATIONS
from tellwhy.learn.text_networks.encoder import network_of
from tellwhy.workbench.predictions import Sample, Subjects
from tellwhy.workbench.scanned_rows import ScannedRows

_ROWS_FOR_SHAP = 500
_ROWS_FOR_LIME = 25
_TEXTS, _TEXTS_FOR_A_TRANSFORMER = 200, 25
_FEWEST_TO_COMPARE = 20


def explain(
    model: Model, subjects: Subjects, row: int | None, method: str, seed: int, progress: Progress
) -> Account:
    """An account of one row, or of the model over a sample of the rows."""
    if method not in EXPLANATIONS:
        raise TellwhyError(f"method must be one of {', '.join(EXPLANATIONS)}.")
    progress("Explaining", 0, 0)
    by_words = _by_words(model, subjects, method, seed, progress)
    if row is None:
        return (
            by_words(None)
            if by_words
            else _whole_model(model, subjects.sample(seed), method, seed, progress)
        )
    if method == "permutation":
        raise TellwhyError("Permutation importance is of the whole model, so leave out --row.")

    prediction, features, values = subjects.one(row)
    groups = feature_groups(model.encoders)
    if by_words:
        found = by_words(row)
    elif method == "rules":
        found = _rules(model, subjects.sample(seed), features[0])
    else:
        if method == "shap":
            shares = shap_values(model.predictor, features, feature_groups=groups)
        else:
            typical = _background(model, lambda: subjects.sample(seed))
            shares = lime(
                model.predictor, features, typical, feature_groups=groups, random_state=seed
            )
        sentences = {reason.id: reason.text for reason in prediction.reasons}
        found = account.of_row(
            model, shares, dict(zip(model.columns, values, strict=True)), sentences
        )
    return replace(
        found, row=row, label=prediction.label, score=prediction.score, verdict=prediction.verdict
    )


def _by_words(
    model: Model, subjects: Subjects, method: str, seed: int, progress: Progress
) -> Callable[[int | None], Account] | None:
    """A network has one column, so SHAP and LIME look at its words instead."""
    network = network_of(model)
    if not (network and isinstance(subjects, ScannedRows) and method in ("shap", "lime")):
        return None

    def of(row: int | None) -> Account:
        if row is not None:
            (text,) = subjects.texts(network.column, np.array([row]))
            return words.of_text(model, network, text, method, seed)
        most = _TEXTS_FOR_A_TRANSFORMER if network.architecture == "transformer" else _TEXTS
        rows = np.random.default_rng(seed).permutation(subjects.sampled(seed))[:most]
        texts = subjects.texts(network.column, rows)
        return words.of_texts(model, network, texts, method, seed, partial(progress, "Explaining"))

    return of


def _whole_model(
    model: Model, sample: Sample, method: str, seed: int, progress: Progress
) -> Account:
    groups = feature_groups(model.encoders)
    shuffled = np.random.default_rng(seed).permutation(sample.features)
    if method == "rules":
        return _rules(model, sample, None)
    if method == "shap":
        shares = shap_values(model.predictor, shuffled[:_ROWS_FOR_SHAP], feature_groups=groups)
        return account.of_rows(model, shares)
    if method == "lime":
        rows, typical = shuffled[:_ROWS_FOR_LIME], _background(model, lambda: sample)
        shares = lime(model.predictor, rows, typical, feature_groups=groups, random_state=seed)
        return account.of_rows(model, shares)
    features, truth = _labelled(model, sample)
    if truth is None:
        raise TellwhyError("Permutation importance needs labels; name their column with --label.")
    return account.by_permutation(model, features, truth, seed, partial(progress, "Shuffling"))


def _rules(model: Model, sample: Sample, row: Floats | None) -> Account:
    if len(sample.features) < _FEWEST_TO_COMPARE:
        return account.by_rules(model, _background(model, lambda: sample), None, row)
    return account.by_rules(model, *_labelled(model, sample), row)


def _labelled(model: Model, sample: Sample) -> tuple[Floats, Indices | None]:
    """The rows whose label is one of the model's classes, or all of them if none is."""
    if sample.labels is None:
        return sample.features, None
    labels = written_labels(sample.labels)
    labelling = Labelling(model.classes, model.card.get("benign", True))
    truth = np.full(len(labels), len(model.classes))
    if labels.count():
        truth[labels.is_not_null()], _ = labelling.indices(labels.drop_nulls())
    known = truth < len(model.classes)
    return (sample.features[known], truth[known]) if known.any() else (sample.features, None)


def _background(model: Model, sample: Callable[[], Sample]) -> Floats:
    """Typical rows: those that training stored, or for a shipped model the data's own."""
    features: Floats = model.card["background"] if "background" in model.card else sample().features
    if len(features) < _FEWEST_TO_COMPARE:
        raise TellwhyError(
            f"This method compares rows, so it needs at least {_FEWEST_TO_COMPARE} in the data."
            " Use --method shap for fewer."
        )
    return features
