"""ADFA-LD through `tellwhy baseline` and `tellwhy scan`: recall at 1% and 5% false alarms.

    python -m benchmarks.accuracy.endpoint_traces DATA_DIR

The baseline and its limit see the training traces alone. "At the limit" is what a user gets; "on
the curve" moves the limit until exactly that share of the validation traces is flagged.
"""

import gzip
import json
import os
import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.arguments import FOLDER
from benchmarks.timing import TELLWHY, run
from tellwhy.learn.metrics import Ranking, recall_at_false_alarms


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    with gzip.open(data / "network/endpoint/adfa-ld/traces.jsonl.gz") as lines:
        traces = [json.loads(line) for line in lines]
    training = [trace for trace in traces if trace["split"].startswith("train")]
    test = [trace for trace in traces if not trace["split"].startswith("train")]
    is_attack = np.array([trace["split"] == "attack" for trace in test])
    runs = np.array([trace["run"] for trace in test])[is_attack]
    print(f"{len(training)} training, {sum(~is_attack)} validation, {sum(is_attack)} attack traces")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["TELLWHY_HOME"] = str(folder / "home")
        for file, part in (("training", training), ("test", test)):
            records = (json.dumps({"syscalls": trace["syscalls"]}) for trace in part)
            (folder / file).write_text("\n".join(records))
        for budget in (0.01, 0.05):
            fit = run([*TELLWHY, "baseline", folder / "training", "--false-alarms", str(budget)])
            scan = run(
                [*TELLWHY, "scan", folder / "test", "--format", "jsonl"], stdout=folder / "out"
            )
            results = [json.loads(line) for line in (folder / "out").read_text().splitlines()]
            flagged = np.array([result["verdict"] == "suspicious" for result in results])
            scores = np.array([result["score"] for result in results])
            print(
                f"budget {budget:.0%}: at the limit, recall {flagged[is_attack].mean():.3f} with"
                f" {flagged[~is_attack].mean():.3f} false alarms, and"
                f" {len(set(runs[flagged[is_attack]]))} of {len(set(runs))} attack runs flagged;"
                f" on the curve, recall {recall_at_false_alarms(is_attack, scores, budget):.3f};"
                f" ROC AUC {Ranking(is_attack, scores).curves().roc_auc:.3f};"
                f" CPU {fit.cpu_seconds:.1f} s to learn, {scan.cpu_seconds:.1f} s to scan"
            )


if __name__ == "__main__":
    main()
