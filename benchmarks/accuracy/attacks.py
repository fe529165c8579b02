"""`python -m benchmarks.accuracy.attacks DATA_DIR`: the text and mail models under attack.

Each is fitted by its recipe without the test sources, and audited on threats from those.
"""

from collections.abc import Callable
from pathlib import Path
from random import Random

import click
import polars as pl
from msgspec.structs import replace

import tellwhy
from benchmarks.accuracy.texts import TEST_SOURCES
from benchmarks.arguments import FOLDER
from tellwhy.core.artifact import Artifact
from tellwhy.learn.model import Model
from tellwhy.robust.scanned import read_mail
from tellwhy.site.home import SHIPPED
from tellwhy.workbench.fitted import FittedModel
from training import mail, mail_corpus, text, text_corpus

Padding = Callable[[Artifact, str], Artifact]


def _shown(before: bool, after: bool) -> Padding:
    def pad(artifact: Artifact, padding: str) -> Artifact:
        body = "\n\n".join([padding] * before + [artifact.content.text] + [padding] * after)
        return replace(artifact, content=replace(artifact.content, text=body))

    return pad


def _hidden(artifact: Artifact, padding: str) -> Artifact:
    hidden = f"{artifact.content.hidden_text} {padding}"
    return replace(artifact, content=replace(artifact.content, hidden_text=hidden))


PADDINGS = {
    "shown, after the text": _shown(False, True),
    "shown, before the text": _shown(True, False),
    "hidden": _hidden,
}
PADDING_LETTERS = (1000, 6000)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--rows", default=200, show_default=True, help="Threats audited of each source.")
@click.option("--shipped", is_flag=True, help="Audit the shipped files, which saw those sources.")
def main(data: Path, rows: int, shipped: bool) -> None:
    messages = text_corpus.read_collected(data).filter(pl.col("source").is_in(TEST_SOURCES))
    smishing = messages.filter(pl.col("group") % 2 == 1, label="smishing")
    mails = mail_corpus.read_corpus(data)
    threats = mails.filter("test", "unread", "threat")
    if shipped:
        text_model, mail_model = (tellwhy.load_model(name).model for name in ("text", "mail"))
    else:
        corpus = text_corpus.read_corpus(data, seed=0)
        corpus = corpus.filter(~pl.col("original").is_in(messages["original"].implode()))
        text_model = text.fit(text.measure(corpus, SHIPPED), seed=0)
        mail_model = mail.fit(mails.filter(~pl.col("test")), seed=0)

    click.echo("| Threats | Caught clean | Of those, still caught | Queries |\n|---|---|---|---|")
    for source in ("mishra", "thai"):
        _audit(f"{source} smishing", text_model, smishing.filter(source=source), "text", rows)
    _audit("mail", mail_model, threats, "raw", rows)
    honest = mails.filter("test", "unread", ~pl.col("threat"))
    pad(mail_model, threats.sample(min(3 * rows, len(threats)), seed=0)["raw"], honest["raw"])


def _audit(name: str, model: Model, threats: pl.DataFrame, column: str, rows: int) -> None:
    as_scan = FittedModel(model, as_scan=True)
    done = tellwhy.audit(as_scan, threats, text=column, sample=rows, encoder="none")
    low, high = done["success_interval"]
    click.echo(
        f"| {name} | {done['attacked']} of {done['audited']} | {1 - done['success_rate']:.1%} "
        f"({1 - high:.0%} to {1 - low:.0%}) | {done['mean_queries']:.0f} |"
    )


def pad(model: Model, threats: pl.Series, honest: pl.Series) -> None:
    """Print how many caught threats are still caught with the text of honest mail added."""
    scanner, random = tellwhy.Scanner(models=[model]), Random(0)
    mails = [read_mail(raw) for raw in threats]
    caught = [
        one for one, result in zip(mails, scanner.judge(mails), strict=True) if result.flagged
    ]
    innocent = [read_mail(raw).content.text for raw in honest]
    click.echo(
        f"\n| Padding of {len(caught)} caught mails | Letters | Still caught |\n|---|---|---|"
    )
    for letters in PADDING_LETTERS:
        long_enough = [one[:letters] for one in innocent if len(one) >= letters]
        for name, padded in PADDINGS.items():
            results = scanner.judge([padded(one, random.choice(long_enough)) for one in caught])
            share = sum(result.flagged for result in results) / len(caught)
            click.echo(f"| {name} | {letters:,} | {share:.1%} |")


if __name__ == "__main__":
    main()
