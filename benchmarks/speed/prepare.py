"""What some jobs need beside their input. Each step writes into the job's folder, untimed."""

import json
from pathlib import Path

import numpy as np
import polars as pl

import tellwhy
from benchmarks.speed.inputs import Sources
from benchmarks.speed.inputs.tables import TABLE
from benchmarks.speed.needs import Missing
from benchmarks.speed.peers.hashed_links import vectorizer
from tellwhy.robust.limits import Limits
from tellwhy.robust.words import split_words, stop_words

NETWORK = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_TRAINING_ROWS = 5000


def link_weights(folder: Path, sources: Sources) -> None:
    """A linear model takes as long whatever its weights are."""
    weights = np.random.default_rng(0).normal(size=vectorizer().n_features + 1)
    np.save(folder / "weights.npy", weights)


def table_model(folder: Path, sources: Sources) -> None:
    (rows,), _ = TABLE.draw(sources, [_TRAINING_ROWS])
    tellwhy.train(TABLE.write(folder, rows), "label").save(folder / "model.tellwhy")


def attack_terms(folder: Path, sources: Sources) -> None:
    """The network, and for TextAttack our stop words, budget and cap on each sentence's changes."""
    try:
        from huggingface_hub import hf_hub_download

        network = Path(hf_hub_download(NETWORK, "model.safetensors", local_files_only=True)).parent
    except (ImportError, OSError):
        raise Missing("DistilBERT is missing: run `make bench-peers`") from None
    (folder / "network").symlink_to(network)
    limits, texts = Limits(), pl.read_csv(folder / "*" / "texts.csv")["text"]
    terms = {
        "queries": limits.queries,
        "stop_words": sorted(stop_words()),
        "caps": {text: limits.most_changes(len(split_words(text))) for text in texts},
    }
    (folder / "terms.json").write_text(json.dumps(terms))
