"""The arguments that mean the same in `train`, `predict`, `explain`, `audit` and `harden`."""

import sys
from typing import Any

import click


class _Data(click.Path):
    """A path, or for `-` the bytes of standard input, which some commands read twice."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return sys.stdin.buffer.read() if value == "-" else super().convert(value, param, ctx)


DATA = _Data(readable=False)
"""It is opened later, so that a missing file gets the same sentence as it does from Python."""

seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
text_option = click.option(
    "--text", metavar="COLUMN", help="The column that holds the links, texts or mail."
)
