"""Times `tellwhy scan` on one huge mailbox with one worker and with two, and splits its CPU cost.

The cluster is a real Dask scheduler with workers on loopback. Run it on an idle machine.
"""

import filecmp
import tempfile
from pathlib import Path

import click
import psutil

from benchmarks.cluster import Cluster
from benchmarks.mail_speed import write_mbox
from benchmarks.timing import TELLWHY, run
from training.mail_corpus import read_corpus

_WARM_UP_MEGABYTES = 12


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--megabytes", default=600, show_default=True)
def main(data: Path, megabytes: int) -> None:
    mails = read_corpus(data).sample(fraction=1.0, shuffle=True, seed=0)["raw"].to_list()
    with tempfile.TemporaryDirectory() as work, Cluster(Path(work)) as cluster:
        mbox, small, alone, shared = (Path(work, name) for name in ("a.mbox", "b.mbox", "1", "2"))
        count = write_mbox(mbox, mails, megabytes)
        write_mbox(small, mails, _WARM_UP_MEGABYTES)
        scan = (*TELLWHY, "scan", "--format", "jsonl")

        def micro(seconds: float) -> str:
            return f"{seconds / count * 1e6:.0f}"

        def time_shared(*options: str) -> tuple[float, float]:
            cost = run([*scan, mbox, *options], stdout=shared)
            if not filecmp.cmp(alone, shared, shallow=False):
                raise SystemExit(f"The results differ with {' '.join(options)}.")
            return cost.wall_seconds, cost.cpu_seconds

        one = run([*scan, mbox], stdout=alone)
        click.echo(
            f"{count:,} messages, each of {mbox.stat().st_size // count:,} bytes in and"
            f" {alone.stat().st_size // count:,} out\n"
            f"one process  {one.wall_seconds:6.1f} s; {micro(one.cpu_seconds)} CPU µs a message"
        )
        wall, cpu = time_shared("--jobs", "2")
        click.echo(f"--jobs 2     {wall:6.1f} s ({one.wall_seconds / wall:.2f}x); {micro(cpu)}")
        walls = []
        for size in (1, 2):
            cluster.grow_to(size)
            # A cluster that is in use has imported its libraries.
            run([*scan, small, "--cluster", cluster.address])
            before = _cpu_seconds(cluster)
            wall, cpu = time_shared("--cluster", cluster.address)
            scheduler, *workers = (
                b - a for a, b in zip(before, _cpu_seconds(cluster), strict=True)
            )
            walls.append(wall)
            click.echo(
                f"cluster of {size} {wall:6.1f} s ({walls[0] / wall:.2f}x); workers"
                f" {micro(sum(workers))}, caller {micro(cpu)}, scheduler {micro(scheduler)}"
            )


def _cpu_seconds(cluster: Cluster) -> list[float]:
    """The scheduler's, then each worker's with the process that parses its attachments."""
    processes = [psutil.Process(one.pid) for one in (cluster.scheduler, *cluster.workers)]
    return [sum(sum(p.cpu_times()[:4]) for p in (one, *one.children())) for one in processes]


if __name__ == "__main__":
    main()
