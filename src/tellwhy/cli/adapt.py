"""`tellwhy adapt`"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tellwhy.cli.options import PATH_OR_PIPE
from tellwhy.cli.output import note, show
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.knowledge import Settings
from tellwhy.read.inputs import read_input
from tellwhy.report.progress import ProgressBar
from tellwhy.site.figures import table
from tellwhy.site.home import Home

if TYPE_CHECKING:
    from tellwhy.site.adapting import Adaptation

_LABELS = ("--legitimate", "--unwanted")
_MOST_NOTES = 10

_EXAMPLES = """\b
Examples:
  tellwhy adapt --legitimate Inbox.mbox Archive/ --unwanted Junk.mbox"""


class _SeveralValues(click.Command):
    """Reads `--legitimate a b` as `--legitimate a --legitimate b`, so that wildcards work."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        label = None
        for argument in args:
            if argument.startswith("-") and argument != "-":
                if spread and spread[-1] in _LABELS:
                    raise click.UsageError(f"{spread[-1]} needs some mail after it.", ctx)
                label = next((name for name in _LABELS if argument.split("=")[0] == name), None)
            elif label and spread[-1] != label:
                spread.append(label)
            spread.append(argument)
        return super().parse_args(ctx, spread)


_mail_option = partial(click.option, type=PATH_OR_PIPE, multiple=True, metavar="MAIL...")


@click.command("adapt", cls=_SeveralValues, epilog=_EXAMPLES)
@_mail_option("--legitimate", help="Wanted mail.")
@_mail_option("--unwanted", help="Spam and phishing.")
def command(legitimate: tuple[str, ...], unwanted: tuple[str, ...]) -> None:
    """Fit the mail detector to this site, from an inbox and a junk folder.

    Learns the senders, adapts the model, and sets its thresholds to the false-alarm budget. The
    model is used only if it is no worse on held-back mail; `retrain --roll-back` undoes it.
    """
    if not legitimate and not unwanted:
        raise click.UsageError("Give --legitimate MAIL... and --unwanted MAIL...")
    from tellwhy.site.adapting import adapt

    home, left_out = Home(), list[str]()
    with closing(home.store()) as store, ProgressBar("Reading", lambda: None) as bar:

        def mail(paths: Sequence[str], others: Sequence[str]) -> Iterator[Artifact]:
            found = 0
            for message in _messages(_artifacts(paths, others), left_out):
                found += 1
                bar.advance(1, f"{found:,} messages")
                yield message
            bar.hide()
            if paths and not found:
                cause = f" {left_out[-1]}" if left_out else ""
                raise TellwhyError(f"Nothing was learned: no mail is in {', '.join(paths)}.{cause}")

        adaptation = adapt(home, store, mail(legitimate, unwanted), mail(unwanted, legitimate))
    for cause in left_out[:_MOST_NOTES]:
        note(cause)
    if len(left_out) > _MOST_NOTES:
        note(f"Left out {len(left_out) - _MOST_NOTES:,} more.")
    show(f"{line}\n" for line in _lines(adaptation, home.settings()))


def _artifacts(paths: Sequence[str], others: Sequence[str]) -> Iterator[Artifact]:
    """A Maildir holds its own junk folder, so what lies in a path of the other label is skipped."""
    for path in paths:
        top = Path(path).resolve()
        nested = [other for name in others if top in (other := Path(name).resolve()).parents]
        for artifact in read_input(sys.stdin.buffer if path == "-" else path):
            if not any(_lies_in(artifact.source, other) for other in nested):
                yield artifact


def _lies_in(source: str, place: Path) -> bool:
    files = {source, source.rpartition("#")[0] or source}
    return any(Path(file).resolve().is_relative_to(place) for file in files)


def _messages(artifacts: Iterable[Artifact], left_out: list[str]) -> Iterator[Artifact]:
    for artifact in artifacts:
        if artifact.kind == "mail" and artifact.content is not None:
            # An archive that the user hands over is the site's own export, and no attachment.
            artifact.content.enclosed = False
            yield artifact
        elif artifact.kind == "archive" and artifact.children:
            left_out += [f"Left out part of {artifact.source}: {why}." for why in artifact.unread]
            yield from _messages(artifact.children, left_out)
        else:
            left_out.append(f"Left out {artifact.source}: {artifact.error or 'not mail'}.")


def _lines(adaptation: "Adaptation", settings: Settings) -> Iterator[str]:
    messages, outcome, at_first = adaptation.messages, adaptation.outcome, adaptation.at_first
    good = [message.visit for message in messages if not message.unwanted]
    known = {visit.address for visit in good if visit.address}
    trusted = {visit.address for visit in good if visit.authenticated}
    yield f"Read {len(good):,} legitimate and {len(messages) - len(good):,} unwanted messages."
    if adaptation.contradicted:
        yield f"Left out {adaptation.contradicted:,} that were given as both."
    yield f"Senders of legitimate mail: {len(known):,}, of whom {len(trusted):,} earned trust."
    if good and not settings.authentication_servers:
        yield "No sender can earn trust until the settings name `authentication_servers`."
    if outcome is None or at_first is None:
        yield "The model was kept: testing another takes several unlike messages of each label."
        return
    rows = {"Before": at_first, "With the senders known": outcome.before}
    yield f"\n{table(rows | {'After adapting the model too': outcome.after})}"
    yield f"The false-alarm budget is {settings.false_alarm_budget * 100:g}%. {outcome.summary}"
    if at_first.false_alarms > at_first.legitimate / 2 and at_first.missed > at_first.unwanted / 2:
        yield "Most of the mail looked like the other label. If the two were swapped, run it again."
