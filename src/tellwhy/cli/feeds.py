"""`tellwhy feeds`"""

import time
from collections.abc import Iterator

import click

from tellwhy.cli.options import PATH_OR_NAME, one_of
from tellwhy.cli.output import show
from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Category
from tellwhy.report.safe import defanged, printable
from tellwhy.site.feeds.importing import Import, feed_path, import_feed
from tellwhy.site.feeds.stored import Feed, load_feeds
from tellwhy.site.home import Home

_EXAMPLES = """\b
Examples:
  tellwhy feeds import urlhaus.csv --name urlhaus --days 7
  tellwhy feeds list
  tellwhy feeds remove urlhaus"""


@click.group("feeds", epilog=_EXAMPLES)
def command() -> None:
    """Import threat lists, whose links, hosts, senders and files a scan then calls malicious."""


@command.command("import", epilog=_EXAMPLES)
@click.argument("sources", nargs=-1, required=True, metavar="FILE|ADDRESS...", type=PATH_OR_NAME)
@click.option("--name", help="What reasons call the list.  [default: its file's name]")
@click.option(
    "--days",
    type=click.FloatRange(0, 3650, min_open=True),
    default=30,
    show_default=True,
    help="When its entries expire, unless it is imported again.",
)
@click.option(
    "--category",
    type=one_of("phishing", "malware", "spam", "fraud"),
    help="What its entries are.  [default: malware for URLhaus, or else phishing]",
)
def import_(
    sources: tuple[str, ...], name: str | None, days: float, category: Category | None
) -> None:
    """Import plain lists, hosts files, URLhaus, PhishTank, MISP or STIX 2.

    Each replaces its own earlier version. Only an address that you give here is contacted.
    """
    if name and len(sources) > 1:
        raise TellwhyError("--name is for one list, but several were given.")
    failures = []
    for source in sources:
        try:
            feed, report = import_feed(Home(), source, name=name, days=days, category=category)
        except TellwhyError as error:
            failures.append(str(error))
        else:
            show([f"Imported {_describe(feed)}", *_left_out(report)])
    if failures:
        raise TellwhyError(" ".join(failures))


@command.command("list", epilog=_EXAMPLES)
def list_() -> None:
    """Show the imported lists."""
    feeds = load_feeds(Home().feeds_folder)
    show(map(_describe, feeds) if feeds else ["No feeds. Add one with `tellwhy feeds import`.\n"])


@command.command(epilog=_EXAMPLES)
@click.argument("name")
def remove(name: str) -> None:
    """Remove an imported list."""
    home = Home()
    path = feed_path(home, name)
    if not path.exists():
        raise TellwhyError(f"There is no feed named {name}; `tellwhy feeds list` shows them.")
    with home.writing():
        path.unlink()
    show([f"Removed {path.stem}.\n"])


def _describe(feed: Feed) -> str:
    counts = ", ".join(
        f"{number:,} {kind[:-1] if number == 1 else kind}" for kind, number in feed.counts.items()
    )
    last = int(feed.expiries.max())
    expiry = f"{'expires' if last > time.time() else 'EXPIRED'} {_day(last)}"
    name = printable(feed.name)
    return f"{name}: {counts} ({feed.category}), from {_day(feed.imported_at)}, {expiry}.\n"


def _day(seconds: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _left_out(report: Import) -> Iterator[str]:
    for left_out, why in (
        (report.too_broad, "hosts that many people share, which only [block] can list"),
        (report.garbled, "not a public link, host, sender or digest"),
        (report.unsupported, "ranges of addresses, or other kinds of indicator"),
    ):
        if left_out.number:
            examples = ", ".join(left_out.examples)
            yield defanged(f"  Left out {left_out.number:,}: {why}. {examples}".rstrip()) + "\n"
    if report.out_of_date:
        yield f"  Left out {report.out_of_date:,}: expired, or not valid yet.\n"
