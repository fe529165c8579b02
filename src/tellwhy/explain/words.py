"""SHAP and LIME for a network of texts: the features are words, present or left out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tellwhy.core.progress import StepProgress
from tellwhy.core.scores import Floats
from tellwhy.explain.account import Account, Share, of_row, strongest_first
from tellwhy.explain.local import lime, shap_values
from tellwhy.learn.model import Model
from tellwhy.learn.predictors.links import Link, as_logit_outputs
from tellwhy.learn.predictors.sampled_shap import sampled_shapley_values
from tellwhy.learn.text_networks.encoder import TextNetwork

_OTHER_WORDS = "(the rest of the text)"
_MOST_WORDS = 12
_WALKS = 6
_LIME_SAMPLES = 200


class _Presence:
    """A predictor over one text, with a feature for each of its weightiest words and the rest."""

    link: ClassVar[Link] = "logit"

    def __init__(self, network: TextNetwork, text: str) -> None:
        self._reader = network.reader
        self._window = self._reader.deciding_window(text)
        self.words = self._reader.steepest_words(text, self._window, _MOST_WORDS)
        rest = self._window.spans().keys() - set().union(*self.words.values())
        if rest or not self.words:
            self.words[_OTHER_WORDS] = rest

    def outputs(self, features: Floats) -> Floats:
        places = list(self.words.values())
        absent = [{at for n in np.flatnonzero(row == 0) for at in places[n]} for row in features]
        return as_logit_outputs(self._reader.logits(list(map(self._window.without, absent))))

    def contributions(self, features: Floats) -> tuple[Floats, Floats]:
        return sampled_shapley_values(self.outputs, features, np.zeros((_WALKS, len(self.words))))


def of_text(model: Model, network: TextNetwork, text: str, method: str, seed: int) -> Account:
    """What each word adds to the output for an empty text."""
    presence = _Presence(network, text)
    whole = np.ones((1, len(presence.words)))
    if method == "shap":
        found = shap_values(presence, whole)
    else:
        found = lime(presence, whole, np.zeros_like(whole), None, seed, _LIME_SAMPLES)
    return of_row(model, found, dict.fromkeys(presence.words), {})


def of_texts(
    model: Model,
    network: TextNetwork,
    texts: Sequence[str],
    method: str,
    seed: int,
    progress: StepProgress,
) -> Account:
    """The mean size of each word's share, a text without the word counting as 0."""
    sizes: dict[str, float] = defaultdict(float)
    for done, text in enumerate(texts):
        progress(done, len(texts))
        for share in of_text(model, network, text, method, seed).features:
            sizes[share.name.casefold()] += abs(share.weight) / len(texts)
    sizes.pop(_OTHER_WORDS, None)
    shares = strongest_first([Share(*one) for one in sizes.items()])
    return Account(method=method, rows=len(texts), scale=_Presence.link, features=shares)
