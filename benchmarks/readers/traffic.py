"""Whether each sample capture and traffic log is read whole.

    python -m benchmarks.readers.traffic DATA_DIR

Packets are counted by tshark, and the records of a log by its lines.
"""

import gzip
import subprocess
from pathlib import Path

import click

from benchmarks.arguments import FOLDER
from tellwhy.read.inputs import read_input


def _packets(path: Path) -> int:
    numbers = subprocess.run(
        ["tshark", "-n", "--disable-protocol", "eth", "-r", path, "-Tfields", "-eframe.number"],
        capture_output=True,
        check=True,
    )
    return len(numbers.stdout.split())


def _records(path: Path) -> int:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    # nfdump ends with a summary, and a table starts with its header.
    lines = data.partition(b"\nSummary\n")[0].splitlines()
    records = [line for line in lines if line.strip() and not line.startswith(b"#")]
    return len(records) - (not data.startswith((b"#", b"{")))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    paths = sorted(path for path in (data / "network" / "samples").rglob("*") if path.is_file())
    agreed = 0
    for path in paths:
        unit, count = ("packets", _packets) if ".pcap" in path.name else ("records", _records)
        (artifact,) = read_input(path)
        ours, theirs = artifact.content.read[unit] if artifact.content else 0, count(path)
        problem = artifact.error or "; ".join(artifact.unread)
        agreed += ours == theirs and not problem
        print(f"{path.parent.name + '/' + path.name:56} {ours:7} of {theirs:7} {unit}  {problem}")
    print(f"{agreed} of {len(paths)} files are read whole.")


if __name__ == "__main__":
    main()
