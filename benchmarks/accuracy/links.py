"""Trains the link model without a later feed and some legitimate sources, and scores it on them.

python -m benchmarks.accuracy.links DATA_DIR
"""

import tempfile
from pathlib import Path

import click
import numpy as np
import polars as pl
from sklearn.linear_model import SGDClassifier

from benchmarks.arguments import FOLDER
from benchmarks.speed.peers.hashed_links import vectorizer
from tellwhy.api import Scanner
from tellwhy.core.scores import threshold_at
from tellwhy.learn import model_file
from tellwhy.read.links import link_artifact
from training import popularity, url
from training.mail_corpus import read_corpus
from training.url_corpus import MAIL_SOURCES, links_in_mail, read_links

LINKS_PER_SOURCE = 5_000
"""So that no feed or collection outweighs the others."""
MAIL_LINKS_PER_DOMAIN = 20
PEER_LINKS = 200_000


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--commercial", is_flag=True, help="Train without the non-commercial sources.")
@click.option("--peer/--no-peer", default=True, help="Also train and score scikit-learn's n-grams.")
def main(data: Path, commercial: bool, peer: bool) -> None:
    train = read_links(data, commercial=commercial).filter(~pl.col("test"))
    test = (
        read_links(data, commercial=False).filter("test").sample(fraction=1, shuffle=True, seed=0)
    )
    test = test.filter(pl.int_range(pl.len()).over("source", "threat") < LINKS_PER_SOURCE)
    table = popularity.tabulate(data, train, commercial=commercial)
    with tempfile.TemporaryDirectory() as home:
        model_file.save(table, Path(home) / "models" / f"popularity{model_file.SUFFIX}")
        scanner = Scanner(home=home, models=[url.fit(train, table, seed=0)])
        test, in_mail = _scanned(test, scanner), _scanned(_newsletter_links(data), scanner)

    rates = {
        "flagged": pl.col("verdict") != "benign",
        "malicious": pl.col("verdict") == "malicious",
    }
    at_one_percent = {"tellwhy at 1%": _past_one_percent(test, "score")}
    if peer:
        sample = train.sample(PEER_LINKS, seed=0)
        linear = SGDClassifier(
            "log_loss", alpha=1e-7, max_iter=8, tol=None, average=True, random_state=0
        ).fit(vectorizer().transform(sample["url"]), sample["threat"].to_numpy())
        test = test.with_columns(peer=linear.decision_function(vectorizer().transform(test["url"])))
        at_one_percent["n-grams at 1%"] = _past_one_percent(test, "peer")
    in_mail = in_mail.filter(pl.int_range(pl.len()).over("domain") < MAIL_LINKS_PER_DOMAIN)
    _print(pl.concat([test, test.with_columns(source=pl.lit("all"))]), at_one_percent | rates)
    _print(in_mail.with_columns(source=pl.lit("newsletters and receipts")), rates)


def _newsletter_links(data: Path) -> pl.DataFrame:
    mail = read_corpus(data).filter("bulk", ~pl.col("source").is_in(MAIL_SOURCES))
    # The mail that Gmail filed as spam is from the same senders as a training source.
    mail = mail.filter(pl.col("source") != "markup_gmail_spamfolder")
    return links_in_mail(mail).sample(fraction=1, shuffle=True, seed=0)


def _scanned(links: pl.DataFrame, scanner: Scanner) -> pl.DataFrame:
    artifacts = [link_artifact(address) for address in links["url"]]
    results = [result for batch in scanner.scan_batches(artifacts) for result in batch]
    return links.with_columns(
        domain=pl.Series([artifact.content and artifact.content.domain for artifact in artifacts]),
        score=pl.Series([result.score for result in results]),
        verdict=pl.Series([result.verdict for result in results]),
    ).drop_nulls("score")


def _past_one_percent(links: pl.DataFrame, column: str) -> pl.Expr:
    benign = np.asarray(links.filter(~pl.col("threat"))[column])
    return pl.col(column) >= threshold_at(benign, 0.01)


def _print(links: pl.DataFrame, rates: dict[str, pl.Expr]) -> None:
    shares = [(100 * rate.mean()).round(2).alias(name) for name, rate in rates.items()]
    table = links.group_by("threat", "source").agg(pl.len().alias("links"), *shares)
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_rows=-1,
        tbl_hide_dataframe_shape=True,
        tbl_hide_column_data_types=True,
    ):
        print(table.sort("threat", "source"), end="\n\n")


if __name__ == "__main__":
    main()
