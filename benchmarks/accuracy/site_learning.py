"""What decisions and `adapt` do for sources that the mail model was fitted without."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import polars as pl

import tellwhy
from benchmarks.arguments import FOLDER
from tellwhy.core.artifact import Artifact
from tellwhy.learn import model_file
from tellwhy.learn.copies import group_copies
from tellwhy.learn.splits import hold_out
from tellwhy.read.inputs import read_input
from tellwhy.site.adapting import adapt
from tellwhy.site.figures import Figures
from tellwhy.site.home import Home
from tellwhy.site.retraining import retrain
from tellwhy.site.store.browsing import waiting
from tellwhy.site.store.campaigns import campaign_of
from tellwhy.site.store.database import Store
from tellwhy.site.store.decisions import decide
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.recording import record
from training.anchors import SITES
from training.mail import fit
from training.mail_corpus import read_corpus

_ROUNDS, _DECISIONS_A_ROUND = 4, 50
_ADAPTED_ON = 400
_TEST_SHARE = 0.4

_SOURCE = pl.col("source")
_NEW_SITES = {
    "SpamAssassin": _SOURCE.str.starts_with("sa_") & pl.col("unread"),
    "erofs and linaro lists": _SOURCE.is_in(["list_erofs", "list_linaro"]),
    "nvdimm list (tuned on)": _SOURCE == "list_nvdimm",
}


class _Message(NamedTuple):
    raw: bytes
    threat: bool
    artifact: Artifact


class _NewSite(Home):
    """A site whose shipped mail model is the one in `start`."""

    def __init__(self, folder: str, start: Path) -> None:
        super().__init__(folder)
        self._start = start
        model_file.save(self.shipped("mail"), self.own_model_path("mail"))

    def shipped(self, name: str) -> Any:
        return model_file.load(self._start) if name == "mail" else super().shipped(name)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("start", type=Path)
@click.option("--seeds", default=2, show_default=True, help="How many splits to sum over.")
def main(data: Path, start: Path, seeds: int) -> None:
    corpus = read_corpus(data)
    if not start.exists():
        model_file.save(fit(corpus.filter(~pl.col("test"), ~_SOURCE.is_in(SITES)), 0), start)
    elsewhere = _read(corpus.filter("test", "unread", "bulk"))
    for name, is_its in _NEW_SITES.items():
        mail = _read(corpus.filter(is_its))
        click.echo(f"{name}: {len(mail):,} messages")
        labels, groups = np.array([int(m.threat) for m in mail]), _campaigns(mail, start)
        found: dict[str, list[list[int]]] = {}
        for seed in range(seeds):
            is_test = hold_out(labels, groups, _TEST_SHARE, seed)
            test = [mail[row] for row in np.flatnonzero(is_test)]
            order = np.random.default_rng(seed).permutation(np.flatnonzero(~is_test))
            for way, home in _ways_to_learn([mail[row] for row in order], start):
                strays = _figures(home, elsewhere)[:2] if seed == 0 else (0, 0)
                found.setdefault(way, []).append([*_figures(home, test), *strays])
        for way, rows in found.items():
            good, alarms, bad, missed, others, strays = np.sum(rows, axis=0)
            click.echo(
                f"  {way:28}{alarms + missed:4} errors: {alarms} of {good} false alarms, "
                f"{missed} of {bad} missed; {strays} of {others} newsletters from elsewhere flagged"
            )


def _read(table: pl.DataFrame) -> list[_Message]:
    rows = table.select("raw", "threat").iter_rows()
    read = (_Message(raw, threat, next(iter(read_input(raw)))) for raw, threat in rows)
    return [m for m in read if m.artifact.kind == "mail" and not m.artifact.error]


def _campaigns(mail: list[_Message], start: Path) -> np.ndarray:
    """A number that the copies of one campaign share."""
    scanner, artifacts = tellwhy.Scanner(models=[start]), [message.artifact for message in mail]
    results = zip(scanner.judge(artifacts), artifacts, strict=True)
    campaigns = [campaign_of(result, a.content.sender.address, ()) for result, a in results]
    return group_copies(scanner.measure(artifacts)["site.words"], campaigns)


def _ways_to_learn(arrived: list[_Message], start: Path) -> Iterator[tuple[str, Home]]:
    results = tellwhy.Scanner(models=[start]).judge([message.artifact for message in arrived])
    threats = [message.threat for message in arrived]
    with _site(start) as (home, _):
        yield "before", home
    for scope, everything in (("all mail", True), ("flagged mail", False)):
        for order, in_queue_order in (("queue order", True), ("at random", False)):
            entries = [
                Entry(result, message.raw, "page", reported=everything)
                for result, message in zip(results, arrived, strict=True)
            ]
            with _site(start) as (home, store):
                made = _review(home, store, entries, threats, in_queue_order)
                if made < _ROUNDS * _DECISIONS_A_ROUND:
                    click.echo(f"  ({scope}, {order}: the queue ran out after {made} decisions)")
                yield f"{scope}, {order}", home
    with _site(start) as (home, store):
        some = arrived[:_ADAPTED_ON]
        adapt(home, store, *([m.artifact for m in some if m.threat == t] for t in (False, True)))
        yield "adapt", home


def _review(
    home: Home, store: Store, entries: list[Entry], threats: list[bool], in_queue_order: bool
) -> int:
    """Decide as the source's labels say, and retrain after each round."""
    record(store, entries)
    truth = {entry.id: threat for entry, threat in zip(entries, threats, strict=True) if entry.kept}
    shuffled, made = list(truth), 0
    for _ in range(_ROUNDS):
        ids = shuffled[made : made + _DECISIONS_A_ROUND]
        if in_queue_order:
            ids = [row.id for row in waiting(store, _DECISIONS_A_ROUND)]
        for id in ids:
            label = "unwanted" if truth[id] else "legitimate"
            decide(store, id, label, "benchmark", copies=in_queue_order)
        made += len(ids)
        with suppress(tellwhy.TellwhyError):  # too few new decisions
            retrain(home, store)
    return made


@contextmanager
def _site(start: Path) -> Iterator[tuple[Home, Store]]:
    with tempfile.TemporaryDirectory() as folder:
        home = _NewSite(folder, start)
        with closing(home.store()) as store:
            yield home, store


def _figures(home: Home, mail: list[_Message]) -> Figures:
    results = tellwhy.Scanner(home=home.folder).judge([message.artifact for message in mail])
    flagged = [result.flagged for result in results]
    return Figures.of(np.array(flagged), np.array([message.threat for message in mail]))


if __name__ == "__main__":
    main()
