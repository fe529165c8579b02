"""False alarms and speed on ordinary files, and what attachments add to the cost of a mail.

    python -m benchmarks.accuracy.attachments FOLDER

Each folder within FOLDER is one row. Everything in it should be harmless.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.timing import TELLWHY, run
from tests.attachments import builders as b
from tests.attachments.samples import ORDINARY

_MESSAGES = 500
_ATTACHED = {
    "nothing": lambda number: {},
    "the same logo": lambda number: {"logo.png": b.logo()},
    "a new logo": lambda number: {"logo.png": b.logo() + b"%d" % number},
    "a one-page PDF": lambda number: {"invoice.pdf": ORDINARY["invoice.pdf"]},
    "a Word file": lambda number: {"letter.docx": ORDINARY["letter.docx"]},
}


def ordinary_files(folders: list[Path], scratch: Path) -> None:
    print("folder        items  flagged  unscanned  partly read  CPU ms each")
    output = scratch / "results.jsonl"
    for folder in folders:
        cost = run([*TELLWHY, "scan", "--format", "jsonl", folder], stdout=output)
        results = [json.loads(line) for line in output.read_bytes().splitlines()]
        verdicts = Counter(result["verdict"] for result in results)
        partly = sum(result["verdict"] == "benign" and not result["complete"] for result in results)
        flagged = [r for r in results if r["verdict"] in ("suspicious", "malicious")]
        print(
            f"{folder.name:12} {len(results):6} {len(flagged):8} {verdicts['unscanned']:10}"
            f" {partly:12} {1000 * cost.cpu_seconds / len(results):12.1f}"
        )
        for result in flagged:
            print(f"    {result['kind']} {result['source']}: {result['reasons'][0]['text']}")


def cost_in_mail(scratch: Path) -> None:
    print("\na mail with      CPU s from cold  CPU ms each in a mailbox")
    one, many = scratch / "one.eml", scratch / "many.mbox"
    for attached, files in _ATTACHED.items():
        messages = [b.mail_with(files(number)) for number in range(_MESSAGES)]
        one.write_bytes(messages[0])
        envelope = b"From kim@fine.example Tue Jan  5 10:00:00 2027\n"
        many.write_bytes(b"".join(envelope + message + b"\n" for message in messages))
        cold = run([*TELLWHY, "scan", one], repeats=3).cpu_seconds
        each = (run([*TELLWHY, "scan", many]).cpu_seconds - cold) / _MESSAGES
        print(f"{attached:16} {cold:15.2f} {1000 * each:25.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        rows = sorted(path for path in Path(sys.argv[1]).iterdir() if path.is_dir())
        ordinary_files(rows, Path(temporary))
        cost_in_mail(Path(temporary))
