"""Our own fine-tuned transformers, CNNs and LSTMs as models under test."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from tellwhy.core.progress import quietly
from tellwhy.core.scores import Floats
from tellwhy.learn.text_networks.choices import REPAIRED, settings_of
from tellwhy.learn.text_networks.encoder import TextNetwork
from tellwhy.learn.text_networks.training import Texts, trained
from tellwhy.robust.scanned import ScannedTarget
from tellwhy.robust.target import Example
from tellwhy.robust.transformer import TransformerTarget, by_word
from tellwhy.robust.words import Word
from tellwhy.workbench.fitted import FittedModel


class NetworkTarget(ScannedTarget):
    """It is asked through the scanner, but shows its gradients and learns by further training."""

    effects_from = "gradients"

    def __init__(self, fitted: FittedModel, name: str) -> None:
        super().__init__(fitted, name)
        (network,) = fitted.model.encoders
        assert isinstance(network, TextNetwork)
        self._network = network
        if network.architecture == "transformer":
            self.patience = TransformerTarget.patience

    def effects(self, examples: Sequence[Example], words: Sequence[list[Word]]) -> list[Floats]:
        reader = self._network.reader
        windows = [reader.deciding_window(example.query.text) for example in examples]
        return [
            by_word(reader.gradients(window), window.offsets, own)
            for window, own in zip(windows, words, strict=True)
        ]

    def retrained(self, clean: Sequence[Example], attacked: Sequence[Example], seed: int) -> Self:
        network = replace(self._network, column=REPAIRED)
        if attacked:
            network = self._trained_on(network, [*clean, *attacked], seed)
        model = self._fitted.model
        hardened = replace(model, encoders=[network], card=model.card | {"hardened": True})
        return type(self)(FittedModel(hardened, as_scan=self._fitted.as_scan), self.name)

    def _trained_on(self, network: TextNetwork, examples: list[Example], seed: int) -> TextNetwork:
        """Half as many epochs again as it was first trained for."""
        first = settings_of(network.architecture, self._fitted.summary.get("settings", {}))
        settings = replace(first, epochs=max(first.epochs // 2, 1))
        findings = self._scanner.measure(self._artifacts([one.query for one in examples]))
        labels = np.array([example.label for example in examples])
        rows = Texts(findings[REPAIRED], labels, np.ones(len(labels)))
        return trained(network, rows, None, settings, seed, quietly)[0]
