"""`tellwhy scan`"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tellwhy.api import Scanner
from tellwhy.cli.options import PATH, PATH_OR_NAME, one_of, worker_options
from tellwhy.cli.output import note, write
from tellwhy.cli.scan_arguments import find_arguments, size_of
from tellwhy.cli.scan_formats import FORMATS, encoder, format_of, storing_encoder, view
from tellwhy.cluster.scanning import scan_here, scan_shared
from tellwhy.read.inputs import read_found
from tellwhy.read.lines import LINE_KINDS
from tellwhy.report.progress import ProgressBar
from tellwhy.report.tally import Scanned, Tally

if TYPE_CHECKING:
    from tellwhy.cluster.parcels import Parcel

FOUND, NOT_ALL_SCANNED = 1, 2

_EXAMPLES = """\b
Examples:
  tellwhy scan invoice.eml
  tellwhy scan 'hxxps://login.example[.]com/'
  tellwhy scan --kind url links.txt --format csv > links.csv
  tellwhy scan inbox.mbox --jobs 4 --out report.html
  tellwhy scan s3://mail/2026/ --cluster tcp://head:8786 --out s3://results/2026.parquet

\b
Exit status:
  0  nothing found
  1  something is suspicious or malicious
  2  nothing found, but something was not scanned in full, or the call was wrong"""


@click.command("scan", epilog=_EXAMPLES)
@click.argument("inputs", nargs=-1, metavar="[PATH | URL | -]...", type=PATH_OR_NAME)
@click.option(
    "--kind",
    type=one_of(*LINE_KINDS),
    help="Read each line as one link, or as one text message.",
)
@click.option(
    "--format",
    type=one_of(*FORMATS),
    help="What is written.  [default: text, or as the name of --out ends]",
)
@click.option(
    "--out",
    type=PATH_OR_NAME,
    metavar="PATH",
    help="Write to this file or s3:// object. A stopped run goes on when it is repeated.",
)
@click.option("--explain", is_flag=True, help="Give the reasons for benign items too.")
@worker_options("Scan")
@click.option(
    "--model",
    "models",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Use this model for its kind of item. May be repeated.",
)
def command(
    inputs: Sequence[str],
    kind: str | None,
    format: str | None,
    out: str | None,
    explain: bool,
    jobs: int,
    cluster: str | None,
    models: Sequence[Path],
) -> None:
    """Judge mail, links, texts, files or traffic, and say why.

    Files are recognised by their content, and folders are walked. `-` is standard input, and a
    path may start with s3://.
    """
    if not inputs and sys.stdin.isatty():
        raise click.UsageError("Name a file, a folder or a link, or pipe something in.")
    format = format or format_of(out)
    if format == "parquet" and out is None:
        raise click.UsageError("Parquet is written to a file, so name one with --out.")
    scanner = Scanner(models=models, explain=explain, excerpts=format == "html")
    if not (found := find_arguments(inputs or ["-"], kind)):
        raise click.exceptions.Exit(NOT_ALL_SCANNED)
    encode, tally, written = (encoder if out is None else storing_encoder)(format), Tally(), True
    with ExitStack() as stack:
        bar = stack.enter_context(ProgressBar("Scanning", partial(size_of, found)))

        def show(scanned: Iterable[list[Scanned]]) -> bool:
            outputs = (batch.output for batches in scanned for batch in batches)
            return write(view(format, outputs, tally), bar.hide)

        if out is None and cluster is None and jobs == 1:
            artifacts = chain.from_iterable(read_found(each, kind) for each in found)
            scanned = ([batch] for batch in scan_here(scanner, encode, artifacts))
            written = show(_counted(scanned, tally, bar))
        else:
            from tellwhy.cli.scan_out import Out
            from tellwhy.cluster.parcels import cut
            from tellwhy.cluster.resuming import describe_settings
            from tellwhy.cluster.workers import Workers

            def scan(parcels: Iterable["Parcel"]) -> Iterator[list[Scanned]]:
                return _counted(scan_shared(scanner, encode, workers, parcels), tally, bar)

            workers = stack.enter_context(Workers(jobs, cluster))
            if out is None:
                written = show(scan(cut(found, kind, workers)))
            else:
                settings = describe_settings((kind, format, explain), models)
                Out(out, format, found).write(settings, scan, cut(found, kind, workers), tally)
    if written and not tally.total:
        note("There was nothing to scan.")
    if tally.flagged:
        raise click.exceptions.Exit(FOUND)
    if tally.unread or len(found) < len(inputs) or not written:
        raise click.exceptions.Exit(NOT_ALL_SCANNED)


def _counted(
    scanned: Iterable[list[Scanned]], tally: Tally, bar: ProgressBar
) -> Iterator[list[Scanned]]:
    for batches in scanned:
        for batch in batches:
            tally.merge(batch.tally)
        yield batches
        size = sum(batch.size for batch in batches)
        bar.advance(size, f"{tally.total:,} scanned, {tally.flagged:,} flagged")
    bar.hide()
