"""`tellwhy train`"""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from tellwhy.cli.options import (
    COUNT,
    DATA,
    OUTPUT_FILE,
    SHARE,
    Decorator,
    field_option,
    format_option,
    one_of,
    seed_option,
    worker_options,
)
from tellwhy.cli.output import check_outputs, note, show, summary_view
from tellwhy.core.errors import TellwhyError
from tellwhy.learn.recipe import CHOICES, KINDS, Recipe
from tellwhy.report.steps import Steps

_EXAMPLES = """\b
Examples:
  tellwhy train flows.csv --label verdict --out flows.tellwhy --select hho --report flows.html
  tellwhy train KDDTrain+.txt --label label --test KDDTest+.txt --unknown-attacks --out ids.tellwhy
  tellwhy train messages.csv --label label --text body --out text.tellwhy
  tellwhy train mail/ --out mail.tellwhy        # mail/ham/..., mail/spam/..."""


def _one_of(name: str, help: str) -> Decorator:
    return click.option(f"--{name}", type=one_of(*CHOICES[name]), help=help)


def _column(name: str, help: str, *, multiple: bool = False) -> Decorator:
    return click.option(f"--{name}", metavar="COLUMN", multiple=multiple, help=help)


_with_default = partial(field_option, Recipe)


@click.command("train", epilog=_EXAMPLES)
@click.argument("data", type=DATA)
@_column("label", "The column of labels. Folders of classes need none.")
@click.option("--out", type=OUTPUT_FILE, required=True, help="Where the model is written.")
@click.option(
    "--model",
    metavar="NAME",
    help="auto, tree, rules, linear, bayes, adaboost, forest, boosting, vote, ann, cnn or rnn."
    " For texts also lstm, bert, roberta, xlnet, or a Hugging Face name or folder to fine-tune."
    "  [default: boosting; linear for mail, links and texts]",
)
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="Fix a setting of the model, or give values to search, like max_depth=4,8.",
)
@_one_of("search", "Tune the model's settings.")
@_with_default("trials", COUNT, "How many settings a random search tries.")
@_one_of("select", "Search for the few features that matter.")
@click.option("--max-features", type=COUNT, help="The most features to keep.")
@_with_default("budget", COUNT, "How many subsets of features to try.")
@click.option("--unknown-attacks", is_flag=True, help="Also flag rows unlike the normal ones.")
@_with_default("unknown-false-alarms", SHARE, "The share of normal rows that this may flag.")
@click.option("--test", type=DATA, help="Score on this data.")
@_column("group", "Test on whole groups of this column, such as a source or a host.")
@_column("time", "Test on the latest rows by this column.")
@_with_default("test-share", SHARE, "The share that is set aside without --test.")
@_column("text", "Learn from this column of texts, links or mail, as scan reads them.")
@click.option("--kind", type=one_of(*KINDS), help="What the rows are, if not as found.")
@_one_of("classes", "Benign against the rest, NSL-KDD's families, or each label as written.")
@click.option("--benign", metavar="LABEL", help="The harmless class, if its name does not say.")
@_column("drop", "Leave this column out. May be repeated.", multiple=True)
@_column("keep", "Use this column even if it looks like an identifier.", multiple=True)
@_one_of("scale", "Scale the numbers.")
@_one_of("balance", "Make the classes count equally.")
@click.option("--drop-outliers", is_flag=True, help="Drop the oddest 1% of each class.")
@_with_default("max-correlation", click.FloatRange(0, 1), "Of columns that agree more, keep one.")
@click.option("--keep-duplicates", is_flag=True, help="Split plainly at random, as papers do.")
@seed_option
@worker_options("Select and tune")
@click.option("--report", type=OUTPUT_FILE, help="Write an HTML report here.")
@format_option("text", "json")
def command(
    data: str | bytes,
    out: Path,
    report: Path | None,
    format: str,
    assignments: Sequence[str],
    jobs: int,
    cluster: str | None,
    **options: Any,
) -> None:
    """Train a model on a labelled table, or on folders with one folder a class.

    `-` as DATA is standard input.
    """
    from tellwhy.cluster.workers import Workers
    from tellwhy.report.training_terminal import run_lines
    from tellwhy.workbench.training import train

    check_outputs([out, report], [data, options["test"]])
    settings, space = _settings(assignments)
    with Steps() as steps:
        with Workers(jobs, cluster) as workers:
            trained = train(
                data,
                settings=settings,
                space=space or None,
                progress=steps,
                mapper=workers.map,
                **options,
            )
        trained.save(out)
        if format == "json":
            steps.hide()
            for warning in trained.run.notes.warnings:
                note(f"Warning: {warning}")
        try:
            lines = [*run_lines(trained.run), f"The model is in {out}."]
            show(summary_view(format, trained.summary, lines), steps.hide)
        finally:
            if report:
                trained.write_report(report, steps)


def _settings(assignments: Sequence[str]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The settings that have one value, and those that have several to search."""
    given = {}
    for assignment in assignments:
        name, _, values = assignment.partition("=")
        if not values:
            raise TellwhyError(f"--set takes NAME=VALUE, not {assignment!r}.")
        given[name] = [_value(value) for value in values.split(",")]
    fixed = {name: values[0] for name, values in given.items() if len(values) == 1}
    return fixed, {name: values for name, values in given.items() if name not in fixed}


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return text
