"""The options that `audit` and `harden` share."""

from collections.abc import Callable
from typing import Any

import click

from tellwhy.cli.model_options import DATA, seed_option
from tellwhy.cli.output import format_option

_SHARE = click.FloatRange(0, 1)
_COUNT = click.IntRange(min=1)


def _listed(context: click.Context, option: click.Parameter, value: str | None) -> list[str] | None:
    return [name.strip() for name in value.split(",")] if value else None


_PARAMETERS = (
    click.argument("model"),
    click.argument("data", type=DATA),
    click.option("--text", metavar="COLUMN", help="The column of texts, or of mail."),
    click.option("--label", metavar="COLUMN", help="The column of labels.  [default: label]"),
    click.option(
        "--classes",
        metavar="A,B",
        callback=_listed,
        help="The label of each of the model's outputs, where their names do not match.",
    ),
    click.option("--sample", type=_COUNT, help="Take only so many rows, at random."),
    click.option("--max-changed", type=_SHARE, help="The share of words.  [default: 0.2]"),
    click.option("--min-similarity", type=_SHARE, help="To the original.  [default: 0.8]"),
    click.option("--queries", type=_COUNT, help="The most for one row.  [default: 1000]"),
    click.option(
        "--patience",
        type=_COUNT,
        help="Give a row up after so many queries without progress."
        "  [default: 150; 14 for a network]",
    ),
    click.option(
        "--bugs",
        metavar="A,B",
        callback=_listed,
        help="Of swap, keyboard, delete, space, lookalike, insert, invisible and synonym."
        "  [default: all]",
    ),
    click.option("--synonyms", metavar="SOURCE", help="auto, wordnet, encoder or none."),
    click.option(
        "--encoder",
        metavar="NAME",
        help="A sentence encoder's name or folder, or none.  [default: all-MiniLM-L6-v2 if cached]",
    ),
    seed_option,
    format_option("text", "json"),
)


def attack_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the model, the data and the limits of the attack to a command."""
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were used, so that the library's own defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}
