"""Fits the mail model without the test sources, and scans those with it."""

import tempfile
from pathlib import Path

import click
import numpy as np
import polars as pl

import tellwhy
from benchmarks.accuracy.mail_peers import FLAGGED_FROM, run_peer, write_folder
from benchmarks.arguments import FOLDER
from tellwhy.learn.metrics import recall_at_false_alarms, wilson_interval
from training.mail import fit
from training.mail_corpus import read_corpus

_LEARNED_BY_PEERS = 1500


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--commercial", is_flag=True, help="Train without the non-commercial sources.")
@click.option("--peers", "runner", type=Path, help="Also score rspamd, through this runner.")
@click.option("--seed", default=0, show_default=True)
def main(data: Path, commercial: bool, runner: Path | None, seed: int) -> None:
    training = read_corpus(data, commercial=commercial).filter(~pl.col("test"))
    test = read_corpus(data).filter("test", "unread")
    scanner = tellwhy.Scanner(models=[fit(training, seed)])
    results = list(scanner.scan_all(test["raw"]))
    scores = np.array([result.score or 0.0 for result in results])
    _report("tellwhy", test, scores, np.array([result.flagged for result in results]))
    convicted = pl.Series([result.verdict == "malicious" for result in results])
    click.echo(f"  malicious, honest mail    {_share(convicted.filter(~test['threat']))}")
    click.echo(f"  malicious, unwanted mail  {_share(convicted.filter(test['threat']))}")
    if runner:
        with tempfile.TemporaryDirectory() as work:
            mail = write_folder(Path(work, "test"), test["raw"])
            learn = [
                write_folder(Path(work, name), rows.sample(_LEARNED_BY_PEERS, seed=seed)["raw"])
                for name, rows in (
                    ("ham", training.filter(threat=False)),
                    ("spam", training.filter("threat")),
                )
            ]
            scores, _ = run_peer(runner, "rspamd", mail, learn)
            _report("rspamd with Bayes", test, scores, scores >= FLAGGED_FROM["rspamd"])


def _report(name: str, test: pl.DataFrame, scores: np.ndarray, flagged: np.ndarray) -> None:
    table = test.with_columns(flagged=flagged)
    caught = recall_at_false_alarms(table["threat"].to_numpy(), scores, 0.01)
    click.echo(f"{name}\n  caught at 1% false alarms {caught:.1%}")
    click.echo(f"  flagged, unwanted mail    {_share(table.filter('threat')['flagged'])}")
    click.echo(f"  flagged, honest mail      {_share(table.filter(threat=False)['flagged'])}")
    click.echo(f"  flagged, newsletters etc. {_share(table.filter('bulk')['flagged'])}")
    source = pl.when(file="modern_senders").then("file").otherwise("source")
    for (origin, threat), rows in table.sort("threat", source).group_by(
        source, "threat", maintain_order=True
    ):
        click.echo(
            f"    {origin:20}{'unwanted' if threat else 'honest':9}{_share(rows['flagged'])}"
        )


def _share(flags: pl.Series) -> str:
    low, high = wilson_interval(int(flags.sum()), len(flags))
    return f"{flags.sum():5} of {len(flags):5}  {flags.mean():6.1%}  ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    main()
