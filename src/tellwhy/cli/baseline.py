"""`tellwhy baseline`"""

import sys
from collections.abc import Callable, Sequence
from itertools import chain

import click

from tellwhy.cli.options import PATH_OR_PIPE, SHARE
from tellwhy.cli.output import note, show
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.knowledge import Knowledge
from tellwhy.detect.endpoint.sequences import learn_traces
from tellwhy.detect.endpoint.traces import BASELINE
from tellwhy.detect.network.baseline import learn_traffic
from tellwhy.learn import model_file
from tellwhy.learn.model_file import Part
from tellwhy.read.inputs import read_input
from tellwhy.site.home import Home

Learner = Callable[[Sequence[Artifact], Knowledge, float], tuple[Part, str]]
"""From normal artifacts and a false-alarm budget, to a baseline and a sentence about it."""

LEARNERS: dict[str, tuple[str, Learner]] = {
    "traffic": ("traffic", learn_traffic),
    "trace": (BASELINE, learn_traces),
}
"""For each kind of artifact, the name that its baseline is stored under, and how it is learned."""

_EXAMPLES = """\b
Examples:
  tellwhy baseline last-week/
  tellwhy baseline normal-traces/ --false-alarms 0.05"""


@click.command("baseline", epilog=_EXAMPLES)
@click.argument("inputs", nargs=-1, required=True, metavar="TRAFFIC...", type=PATH_OR_PIPE)
@click.option(
    "--false-alarms",
    type=SHARE,
    default=0.01,
    show_default=True,
    help="The share of normal hosts, or traces, that a later scan may flag.",
)
def command(inputs: tuple[str, ...], false_alarms: float) -> None:
    """Learn what is normal at this site, so that later scans flag departures from it.

    Give captures, traffic logs or system-call traces from a time with no attack, long enough to
    include backups and other routine peaks. They replace the earlier baseline of their kind.
    """
    home = Home()
    sources = (sys.stdin.buffer if item == "-" else item for item in inputs)
    usable: dict[str, list[Artifact]] = {}
    for artifact in chain.from_iterable(map(read_input, sources)):
        if artifact.error or artifact.kind not in LEARNERS:
            note(f"Left out {artifact.source}: {artifact.error or 'not traffic or a trace'}.")
            continue
        usable.setdefault(artifact.kind, []).append(artifact)
        for cause in artifact.unread:
            note(f"Only part of {artifact.source} was read: {cause}.")
    if not usable:
        raise TellwhyError("There is nothing here to learn from, so no baseline was changed.")
    for kind, artifacts in usable.items():
        name, learn = LEARNERS[kind]
        baseline, summary = learn(artifacts, home.knowledge(), false_alarms)
        model_file.save(baseline, home.baseline_path(name))
        show([f"{summary}\nSaved as {home.baseline_path(name)}; delete that file to forget it.\n"])
