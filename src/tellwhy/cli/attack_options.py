"""The options that `audit` and `harden` share."""

from collections.abc import Callable

import click

from tellwhy.cli.options import (
    COUNT,
    DATA,
    PATH_OR_NAME,
    field_option,
    format_option,
    one_of,
    seed_option,
    text_option,
)
from tellwhy.robust.limits import SYNONYM_SOURCES, Limits


def _listed(value: str) -> list[str]:
    return [name.strip() for name in value.split(",")]


_PARAMETERS = (
    click.argument("model", type=PATH_OR_NAME),
    click.argument("data", type=DATA),
    text_option,
    click.option(
        "--label",
        metavar="COLUMN",
        default="label",
        show_default=True,
        help="The column of labels.",
    ),
    click.option(
        "--classes",
        metavar="A,B",
        type=_listed,
        help="The label of each of the model's outputs, where their names do not match.",
    ),
    click.option("--sample", type=COUNT, help="Take only so many rows, at random."),
    field_option(
        Limits, "max-changed", click.FloatRange(0, 1, min_open=True), "The share of words."
    ),
    field_option(Limits, "min-similarity", click.FloatRange(0, 1), "To the original."),
    field_option(Limits, "queries", COUNT, "The most for one row."),
    click.option(
        "--patience",
        type=COUNT,
        help="Give a row up after so many queries without progress."
        "  [default: 150; 14 for a network]",
    ),
    click.option(
        "--bugs",
        metavar="A,B",
        type=lambda value: _listed(value.lower()),
        default=", ".join(Limits.bugs),
        show_default=True,
        help="The kinds of change to try.",
    ),
    field_option(Limits, "synonyms", one_of(*SYNONYM_SOURCES), "Where they come from."),
    click.option(
        "--encoder",
        metavar="NAME",
        default=Limits.encoder,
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
