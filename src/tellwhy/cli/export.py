"""`tellwhy export`"""

import time
from contextlib import closing

import click

from tellwhy.cli.options import format_option
from tellwhy.cli.output import show
from tellwhy.core.errors import TellwhyError
from tellwhy.core.times import DAY
from tellwhy.report.indicators import csv_view, stix_view
from tellwhy.site.home import Home
from tellwhy.site.store.database import FILE_NAME
from tellwhy.site.store.harvest import harvest

VIEWS = {"csv": csv_view, "stix": stix_view}

_EXAMPLES = """\b
Examples:
  tellwhy export --days 30 > indicators.csv
  tellwhy export --confirmed --format stix > indicators.json"""


@click.command("export", epilog=_EXAMPLES)
@format_option(*VIEWS)
@click.option("--days", type=click.IntRange(1, 10_000), help="Only from the last so many days.")
@click.option("--confirmed", is_flag=True, help="Only from mail that a person called unwanted.")
def command(format: str, days: int | None, confirmed: bool) -> None:
    """Print the links, files and senders of this site's unwanted mail, for other tools to block.

    They come from mail that the server found malicious or that someone called unwanted. Whatever
    is also in mail that someone called legitimate is left out. The links are not defanged.
    """
    home = Home()
    knowledge = home.knowledge()
    if not (knowledge.settings.database or (home.folder / FILE_NAME).exists()):
        raise TellwhyError(f"The site at {home.folder} has no database: `tellwhy serve` makes it.")
    since = time.time() - days * DAY if days else 0
    with closing(home.store()) as store:
        indicators = harvest(store, knowledge, since=since, confirmed_only=confirmed)
    show(VIEWS[format](indicators))
