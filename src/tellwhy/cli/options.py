"""The arguments and options that mean the same in every command that has them."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tellwhy.core.errors import no_such_path

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class _Existing(click.Path):
    """Refused in the words that Python's callers get, before any work is done."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not os.path.lexists(value) and not (self.allow_dash and value == "-"):
            raise no_such_path(value)
        return super().convert(value, param, ctx)


class _Data(click.Path):
    """A path, or for `-` the bytes of standard input, which some commands read twice."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return sys.stdin.buffer.read() if value == "-" else super().convert(value, param, ctx)


PATH = _Existing(readable=False, path_type=Path)
PATH_OR_PIPE = _Existing(readable=False, allow_dash=True)
PATH_OR_NAME = click.Path(readable=False)
"""A path, or else a link or a model's name. As plain text, the shell would complete no files."""
DATA = _Data(readable=False)
"""It need not exist, since a model of links also takes a link."""

OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
COUNT = click.IntRange(min=1)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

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


def one_of(*names: str) -> click.Choice[str]:
    """A choice that may be typed in any letter case."""
    return click.Choice(names, case_sensitive=False)


def format_option(*formats: str) -> Decorator:
    """`--format`, whose default is the first."""
    choice = one_of(*formats)
    return click.option(
        "--format", type=choice, default=formats[0], show_default=True, help="What is written."
    )


def field_option(owner: type, name: str, type: click.ParamType[Any], help: str) -> Decorator:
    """An option whose default is that of the field of its name, as it is from Python."""
    default = getattr(owner, name.replace("-", "_"))
    return click.option(f"--{name}", type=type, default=default, show_default=True, help=help)


def worker_options(work: str) -> Decorator:
    """`--jobs` and `--cluster`. `work` begins their help: "Scan"."""
    jobs = click.option(
        "--jobs",
        type=COUNT,
        default=1,
        metavar="N",
        help=f"{work} in N processes. The results stay the same.",
    )
    cluster = click.option(
        "--cluster",
        metavar="ADDRESS",
        help=f"{work} on the Dask cluster whose scheduler is at this address.",
    )
    return lambda command: jobs(cluster(command))
