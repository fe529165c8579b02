"""The verdict on each sample log.

python -m benchmarks.accuracy.endpoint_logs DATA_DIR
"""

from pathlib import Path

import click

import tellwhy
from benchmarks.arguments import FOLDER


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    samples = data / "network/endpoint"
    for pattern in ("auth/**/*.gz", "auditd/*", "windows-*/*"):
        for path in sorted(samples.glob(pattern)):
            result = tellwhy.scan(path)
            rules = dict.fromkeys(r.id for host in result.children for r in host.reasons)
            print(f"{result.name}: {result.verdict}, {len(result.children)} hosts", *rules)


if __name__ == "__main__":
    main()
