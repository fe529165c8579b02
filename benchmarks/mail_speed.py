"""Times `tellwhy scan` on mail beside rspamd and SpamAssassin, and weighs it on a 1 GB mbox."""

import re
import tempfile
from itertools import cycle
from pathlib import Path

import click

from benchmarks.accuracy.mail_peers import run_peer, write_folder
from benchmarks.timing import TELLWHY, run
from training.mail_corpus import read_corpus

_SCAN = (*TELLWHY, "scan", "--format", "jsonl")
_FOR_SPAMASSASSIN = 200


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", "runner", type=Path, help="The runner of rspamd and SpamAssassin.")
@click.option("--messages", default=3000, show_default=True)
@click.option("--mbox-megabytes", default=1000, show_default=True)
def main(data: Path, runner: Path | None, messages: int, mbox_megabytes: int) -> None:
    corpus = read_corpus(data)
    sample = corpus.filter("test").sample(messages, seed=0)["raw"]
    with tempfile.TemporaryDirectory() as work:
        mail = write_folder(Path(work, "mail"), sample)
        rate = messages / run([*_SCAN, mail], repeats=3).cpu_seconds
        one = min(mail.iterdir())
        cold = run([*TELLWHY, "scan", one], repeats=7)
        click.echo(
            f"tellwhy       {rate:7.0f} messages per CPU second; "
            f"one from cold {cold.cpu_seconds:.2f} s"
        )
        if runner:
            _, theirs = run_peer(runner, "rspamd", mail)
            click.echo(f"rspamd        {theirs:7.0f} ({rate / theirs:.1f}x)")
            few = write_folder(Path(work, "few"), sample[:_FOR_SPAMASSASSIN])
            _, theirs = run_peer(runner, "spamassassin", few)
            start = run(["spamassassin", "-L"], stdin=one, repeats=3).cpu_seconds
            click.echo(
                f"SpamAssassin  {theirs:7.1f} ({rate / theirs:.0f}x); "
                f"one from cold {start:.2f} s ({start / cold.cpu_seconds:.1f}x)"
            )
        if mbox_megabytes:
            mbox = Path(work, "large.mbox")
            count = write_mbox(
                mbox,
                corpus.sample(fraction=1.0, shuffle=True, seed=0)["raw"].to_list(),
                mbox_megabytes,
            )
            cost = run([*_SCAN, mbox])
            click.echo(
                f"{mbox_megabytes} MB mbox: {count / cost.cpu_seconds:.0f} per CPU second, "
                f"{cost.peak_megabytes:.0f} MB of memory"
            )


def write_mbox(path: Path, messages: list[bytes], megabytes: int) -> int:
    count = 0
    with path.open("wb") as mbox:
        for raw in cycle(messages):
            if mbox.tell() >= megabytes * 10**6:
                break
            escaped = re.sub(rb"(?m)^(>*From )", rb">\1", raw)
            mbox.write(b"From - Mon May  4 10:00:00 2026\n" + escaped + b"\n\n")
            count += 1
    return count


if __name__ == "__main__":
    main()
