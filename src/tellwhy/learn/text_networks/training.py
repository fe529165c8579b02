"""The training loop."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.core.scores import Floats
from tellwhy.learn.metrics import Indices
from tellwhy.learn.predictors.links import log_softmax
from tellwhy.learn.text_networks.choices import Settings
from tellwhy.learn.text_networks.encoder import TextNetwork
from tellwhy.learn.text_networks.layers import has_fast_halves, rebuilt
from tellwhy.learn.text_networks.reader import Reader
from tellwhy.learn.text_networks.windows import Splitter, Window

_WARM_UP_SHARE = 0.1
_BATCHES_SORTED_TOGETHER = 10


class Texts(NamedTuple):
    """Labelled texts. One of weight 3 counts as three."""

    texts: Sequence[str]
    labels: Indices
    weights: Floats


def trained(
    start: TextNetwork,
    rows: Texts,
    held_out: Texts | None,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> tuple[TextNetwork, list[dict[str, float]]]:
    """A copy of `start` after AdamW on cross-entropy, and the loss and accuracy of each epoch.

    With rows held out, it is the copy from the epoch that got most of them right.
    """
    layers = rebuilt(start.architecture, start.config, start.class_count, start.weights)
    splitter, device = Splitter(start.tokenizer), layers.device
    reader = Reader(layers, splitter)
    steps_an_epoch = ceil(len(rows.texts) / settings.batch_size)
    steps = settings.epochs * steps_an_epoch
    optimiser = torch.optim.AdamW(layers.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    labels = torch.tensor(rows.labels, dtype=torch.long, device=device)
    weights = torch.tensor(rows.weights / rows.weights.mean(), dtype=torch.float32, device=device)
    halved = start.architecture == "transformer" and has_fast_halves(device)

    def step(chosen: Indices, windows: list[Window]) -> Floats:
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            logits = layers(splitter.batch(windows, device)).float()
        losses = nn.functional.cross_entropy(logits, labels[chosen], reduction="none")
        (losses * weights[chosen]).mean().backward()
        if not nn.utils.clip_grad_norm_(layers.parameters(), 1.0).isfinite():
            raise TellwhyError("Training diverged; try a lower --set learning_rate.")
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        return np.asarray(logits.detach().cpu())

    best, history = start, []
    random = np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for epoch in range(1, settings.epochs + 1):
            # A long text is learned by the window that would now decide it.
            windows = list(map(reader.deciding_window, rows.texts))
            logits = np.empty((len(windows), start.class_count))
            layers.train()
            for done, chosen in enumerate(_batches(windows, settings.batch_size, random)):
                progress(f"Epoch {epoch} of {settings.epochs}", done, steps_an_epoch)
                logits[chosen] = step(chosen, [windows[row] for row in chosen])
            layers.eval()
            history.append({"epoch": epoch, **_figures(logits, rows)})
            if held_out:
                with torch.autocast(device.type, torch.bfloat16, enabled=halved):
                    figures = _figures(reader.read(held_out.texts)[1], held_out)
                history[-1] |= {f"validation_{name}": value for name, value in figures.items()}
            if not held_out or max(history, key=_merit) is history[-1]:
                best = replace(start, weights=layers.exported())
    return best, history


def _batches(
    windows: Sequence[Window], size: int, random: np.random.Generator
) -> Iterator[Indices]:
    """Rows in random order, except that those of a batch are of like length."""
    lengths = np.array([len(window.ids) for window in windows])
    shuffled = random.permutation(len(windows))
    pools = np.arange(len(windows)) // (size * _BATCHES_SORTED_TOGETHER)
    ordered = shuffled[np.lexsort((lengths[shuffled], pools))]
    for start in random.permutation(np.arange(0, len(windows), size)):
        yield ordered[start : start + size]


def _figures(logits: Floats, rows: Texts) -> dict[str, float]:
    losses = -log_softmax(logits)[np.arange(len(logits)), rows.labels]
    return {
        "loss": float(np.average(losses, weights=rows.weights)),
        "accuracy": float(np.average(logits.argmax(axis=1) == rows.labels, weights=rows.weights)),
    }


def _merit(epoch: dict[str, float]) -> tuple[float, float]:
    return epoch["validation_accuracy"], -epoch["validation_loss"]
