"""`python -m benchmarks.accuracy.disguise DATA_DIR`: the disguise detector on unseen texts."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import click
import numpy as np
import polars as pl

import tellwhy
from benchmarks.arguments import FOLDER
from tellwhy.language.disguise import DisguiseDetector
from tellwhy.learn.metrics import confusion_matrix, label_scores
from tellwhy.read.texts import text_artifact
from training import mail_corpus, spelling, text_corpus
from training.disguise import read_pairs, with_typos

_HONEST_TEXTS = 1000


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    detector, pairs = tellwhy.disguise_detector(), read_pairs(data)
    # One attack for each original, so that the classes are even and share their topics.
    test = pairs.filter(fold=0).sample(fraction=1, shuffle=True, seed=0)
    test = test.unique(["clean", "level"], keep="first", maintain_order=True)
    human = pl.read_parquet(data / "text" / "noisyhate.parquet")
    click.echo(
        "| Attacks | Pairs | Accuracy | F | Kappa | PPV | Recall |\n|---|---|---|---|---|---|---|"
    )
    _score("character-level", detector, test.filter(level="char"))
    _score("word-level", detector, test.filter(level="word"))
    _score("NoisyHate, by people", detector, human)

    click.echo(
        "\n| Texts | Count | Detector says disguised | A reason in `scan` |\n|---|---|---|---|"
    )
    for name, texts in _other_texts(data, test.filter(level="char")).items():
        evident = tellwhy.Scanner().measure([text_artifact(text) for text in texts])
        click.echo(
            f"| {name} | {len(texts):,} | {(detector(texts) >= 0.5).mean():.1%} "
            f"| {evident['wording.respelt'].mean():.1%} |"
        )


def _score(name: str, detector: DisguiseDetector, pairs: pl.DataFrame) -> None:
    said = detector([*pairs["clean"], *pairs["perturbed"]]) >= 0.5
    truth = np.repeat([0, 1], len(pairs))
    scores = label_scores(confusion_matrix(truth, said.astype(np.intp), 2))
    figures = (f"{scores[one]:.3f}" for one in ("accuracy", "f1", "kappa", "precision", "recall"))
    click.echo(f"| {name} | {len(pairs):,} | {' | '.join(figures)} |")


def _other_texts(data: Path, news: pl.DataFrame) -> dict[str, Sequence[str]]:
    random = Random(0)
    messages = text_corpus.read_collected(data).filter(label="legitimate")
    mail = mail_corpus.read_corpus(data).filter("test", threat=False)
    is_list = pl.col("source").str.starts_with("list_")

    def some(column: pl.Series) -> list:
        return column.sample(min(_HONEST_TEXTS, len(column)), seed=0).to_list()

    return {
        "character-level attacks": some(news["perturbed"]),
        "their originals with one to three typos": [
            with_typos(t, random) for t in some(news["clean"])
        ],
        "Nigerian chat and notices": some(messages.filter(source="exais")["text"]),
        "Thai messages": some(messages.filter(source="thai")["text"]),
        "tweets": some(pl.read_parquet(data / "text" / "davidson.parquet")["text"][1::2]),
        "kernel lists, with patches": list(spelling.bodies(some(mail.filter(is_list)["raw"]))),
        "newsletters and notices": list(spelling.bodies(some(mail.filter(~is_list)["raw"]))),
    }


if __name__ == "__main__":
    main()
