"""`tellwhy predict`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tellwhy.cli.options import DATA, PATH_OR_NAME, format_option, text_option
from tellwhy.cli.output import show
from tellwhy.core.result import REMAINDER
from tellwhy.report.records import json_lines
from tellwhy.report.safe import defanged, shortened
from tellwhy.report.steps import Steps

if TYPE_CHECKING:
    from tellwhy.workbench.predictions import Prediction

_MOST_REASONS = 3
_EXAMPLES = """\b
Examples:
  tellwhy predict flows.tellwhy today.csv --format jsonl
  tellwhy predict url links.csv
  tellwhy predict program headers.parquet"""


@click.command("predict", epilog=_EXAMPLES)
@click.argument("model", type=PATH_OR_NAME)
@click.argument("data", type=DATA)
@text_option
@format_option("text", "jsonl")
def command(model: str, data: str | bytes, text: str | None, format: str) -> None:
    """Give each row a label, a score and reasons.

    MODEL is a file from `tellwhy train`, or one of mail, url, text and program. `-` as DATA is
    standard input.
    """
    from tellwhy.workbench.fitted import load_model

    with Steps() as steps:
        batches = load_model(model).predict_batches(data, text=text, progress=steps)
        view = json_lines if format == "jsonl" else _paragraphs
        show(map(view, batches), steps.hide)


def _paragraphs(batch: list["Prediction"]) -> str:
    return "".join(f"{defanged(line)}\n" for prediction in batch for line in _lines(prediction))


def _lines(prediction: "Prediction") -> Iterator[str]:
    name = f"  {shortened(prediction.name, 100)}" if prediction.name else ""
    if prediction.score is None:
        yield f"row {prediction.row}: unscanned, {prediction.error}{name}"
        return
    verdict = f", scan says {prediction.verdict}" if prediction.verdict else ""
    partly = "" if prediction.complete else ", in what could be read"
    answer = f"{prediction.label}, score {prediction.score:.4f}{verdict}{partly}"
    yield f"row {prediction.row}: {answer}{name}"
    for reason in [one for one in prediction.reasons if one.id != REMAINDER][:_MOST_REASONS]:
        yield f"  {reason.weight:+6.2f}  {reason.text}"
