"""False alarms on ordinary files.

    python -m benchmarks.accuracy.attachments FOLDER

Each folder within FOLDER is one row. Everything in it should be harmless.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

import click

from benchmarks.arguments import FOLDER
from benchmarks.timing import TELLWHY, run


def ordinary_files(folders: list[Path], scratch: Path) -> None:
    print("folder        items  flagged  unscanned  partly read")
    output = scratch / "results.jsonl"
    for folder in folders:
        run([*TELLWHY, "scan", "--format", "jsonl", folder], stdout=output)
        results = [json.loads(line) for line in output.read_bytes().splitlines()]
        verdicts = Counter(result["verdict"] for result in results)
        partly = sum(result["verdict"] == "benign" and not result["complete"] for result in results)
        flagged = [r for r in results if r["verdict"] in ("suspicious", "malicious")]
        print(
            f"{folder.name:12} {len(results):6} {len(flagged):8} {verdicts['unscanned']:10}"
            f" {partly:12}"
        )
        for result in flagged:
            print(f"    {result['kind']} {result['source']}: {result['reasons'][0]['text']}")


@click.command(help=__doc__)
@click.argument("folder", type=FOLDER)
def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ordinary_files(sorted(path for path in folder.iterdir() if path.is_dir()), Path(scratch))


if __name__ == "__main__":
    main()
