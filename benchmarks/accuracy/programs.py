"""Measures the program model on sources and vendors that it never saw.

python -m benchmarks.accuracy.programs DATA_DIR [FOLDER]

For each table, the recipe is run again without it, and without any other table's copies of its
files. FOLDER holds ordinary programs of other vendors, which the shipped model scans.
"""

from pathlib import Path

import click
import polars as pl

import tellwhy
from benchmarks.arguments import FOLDER
from tellwhy.detect.program.traits import IS_LIBRARY
from tellwhy.learn.metrics import wilson_interval
from training.program import fit, measure
from training.program_corpus import BUILD, SOURCES, VENDORS, read_corpus

_MALWARE = pl.col("malware")
_SLICES = {
    "Malware caught": _MALWARE,
    "Distinct builds": _MALWARE & pl.struct(*BUILD, "malware").is_first_distinct(),
    "64-bit": _MALWARE & (pl.col("SizeOfOptionalHeader") == 240),
    "Linker 14": _MALWARE & (pl.col("MajorLinkerVersion") == 14),
    "DLLs": _MALWARE & (pl.col("Characteristics") // IS_LIBRARY % 2 == 1),
    "Benign flagged": ~_MALWARE,
}
_FEWEST = 30


def left_out(corpus: pl.DataFrame, source: str) -> list[str]:
    test = corpus.filter(source=source)
    model = fit(corpus.filter(pl.col("source") != source).join(test, BUILD, how="anti"), seed=0)
    test = test.with_columns(flagged=model.threat_log_odds(model.encode(measure(test))) >= 0)
    slices = [test.filter(chosen)["flagged"] for chosen in _SLICES.values()]
    return [f"{s.mean():.1%} of {len(s):,}" if len(s) >= _FEWEST else "" for s in slices]


def other_vendors(folder: Path) -> None:
    results = [r for r in tellwhy.Scanner().scan_all([folder]) if r.kind == "program"]
    flagged = [result for result in results if result.flagged]
    low, high = wilson_interval(len(flagged), len(results))
    print(f"{len(flagged)} of {len(results):,} programs flagged (95%: {low:.2%} to {high:.2%})")
    for result in flagged:
        print(f"  {result.verdict} {result.source}")


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("folders", type=FOLDER, nargs=-1)
def main(data: Path, folders: tuple[Path, ...]) -> None:
    corpus = read_corpus(data)
    print(f"| Table left out | {' | '.join(_SLICES)} |\n{'|---' * (1 + len(_SLICES))}|")
    for source in SOURCES:
        if source != VENDORS:
            print(f"| {source} | {' | '.join(left_out(corpus, source))} |", flush=True)
    for folder in folders:
        other_vendors(folder)


if __name__ == "__main__":
    main()
