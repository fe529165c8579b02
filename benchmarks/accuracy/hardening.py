"""`python -m benchmarks.accuracy.hardening DATA_DIR`: word models before and after hardening."""

from pathlib import Path

import click
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import tellwhy
from benchmarks.arguments import FOLDER


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--only", type=click.Choice(["pipeline", "trained"]), help="Just one of the models.")
def main(data: Path, only: str | None) -> None:
    messages = pl.read_parquet(data / "text" / "sms.parquet").filter(source="uci")
    is_test = pl.col("group") % 8 == 0
    train, test = (messages.filter(side).select("text", "label") for side in (~is_test, is_test))
    models = {
        "pipeline": lambda: make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(
            train["text"], train["label"]
        ),
        "trained": lambda: tellwhy.train(train, "label", text="text"),
    }
    click.echo("| Model | | Clean accuracy | Success rate | On spam alone |\n|---|---|---|---|---|")
    for name in [only] if only else models:
        hardened = tellwhy.harden(models[name](), train, text="text", test=test, encoder="none")
        for when, audit in (("before", hardened.before), ("after", hardened.after)):
            click.echo(
                f"| {name} | {when} | {audit['clean_accuracy']:.1%} | {audit['success_rate']:.1%} "
                f"| {audit['by_label']['spam']['success_rate']:.1%} |"
            )


if __name__ == "__main__":
    main()
