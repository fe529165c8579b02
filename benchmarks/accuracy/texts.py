"""`python -m benchmarks.accuracy.texts DATA_DIR`: the text model on sources that it never saw."""

from pathlib import Path

import click
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.arguments import FOLDER
from tellwhy import Scanner
from tellwhy.learn.metrics import recall_at_false_alarms, wilson_interval
from tellwhy.read.texts import text_artifact
from tellwhy.site.home import SHIPPED
from training.text import THREATS, fit, measure
from training.text_corpus import NON_COMMERCIAL, WRITTEN, read_collected, read_corpus

SMALL_NOTICE_SOURCES = ("otp-samples", "kakao-cards", "alfred-otp", "mobile-money", "al-bilad")
TEST_SOURCES = ("thai", "mishra", *SMALL_NOTICE_SOURCES)
"""Left out together. Half of thai, mishra and the calls was studied, so it is not scored."""
DEVELOPMENT_SOURCES = ("super-sms", "korean", "indonesian", "exais")
"""Left out of training in turn, but their errors were studied."""


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--commercial", is_flag=True, help="Train without the non-commercial sources.")
def main(data: Path, commercial: bool) -> None:
    corpus = measure(read_corpus(data, seed=0), SHIPPED)
    if commercial:
        corpus = corpus.filter(~pl.col("source").is_in(NON_COMMERCIAL))
    collected = read_collected(data)
    calls = pl.read_parquet(data / "text" / "scam_calls.parquet").select(
        "text", source=pl.lit("scam_calls"), label=pl.lit("scam call")
    )
    click.echo("| Left out | Label | Messages | Flagged | 95% interval | Malicious |")
    click.echo("|---|---|---|---|---|---|")
    for sources in (TEST_SOURCES, *zip(DEVELOPMENT_SOURCES)):
        test = collected.filter(pl.col("source").is_in(sources))
        # Sources copy one another, so the copies of a test message are left out too.
        train = corpus.filter(~pl.col("original").is_in(test["original"].implode()))
        scanner = Scanner(models=[fit(train, seed=0)])
        is_studied = pl.col("source").is_in(("thai", "mishra")) & (pl.col("group") % 2 == 0)
        judged = _judge(scanner, test.filter(~is_studied))
        _report(judged)
        if sources == TEST_SOURCES:
            _report(_judge(scanner, calls.gather_every(2, offset=1)))
            comparison = _compare_with_words(train, judged)
    click.echo(comparison)


def _judge(scanner: Scanner, messages: pl.DataFrame) -> pl.DataFrame:
    results = scanner.judge([text_artifact(text) for text in messages["text"]])
    return messages.with_columns(
        pl.col("source").replace(SMALL_NOTICE_SOURCES, "codes and bank notices"),
        verdict=pl.Series([result.verdict for result in results]),
        score=pl.Series([result.score for result in results]),
    )


def _report(judged: pl.DataFrame) -> None:
    for (source, label), rows in judged.sort("source", "label").group_by(
        "source", "label", maintain_order=True
    ):
        flagged = (rows["verdict"] != "benign").sum()
        low, high = wilson_interval(flagged, len(rows))
        click.echo(
            f"| {source} | {label} | {len(rows):,} | {flagged / len(rows):.1%} "
            f"| {low:.1%} to {high:.1%} | {(rows['verdict'] == 'malicious').mean():.1%} |"
        )


def _compare_with_words(train: pl.DataFrame, judged: pl.DataFrame) -> str:
    """Smishing caught at 2% false alarms on the test sources that hold notices."""
    real = train.filter(pl.col("source") != WRITTEN, pl.col("label") != "sharing")
    words = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10))
    words.fit(real["text"], real["label"].is_in(THREATS))
    is_notice = (pl.col("label") == "legitimate") & (pl.col("source") != "mishra")
    rows = judged.filter(is_notice | (pl.col("label") == "smishing"))
    threats = np.asarray(rows["label"] == "smishing")
    ours = recall_at_false_alarms(threats, rows["score"], 0.02)
    theirs = recall_at_false_alarms(threats, words.decision_function(rows["text"]), 0.02)
    return f"\nTest smishing caught at 2% of notices: tellwhy {ours:.1%}, word model {theirs:.1%}."


if __name__ == "__main__":
    main()
