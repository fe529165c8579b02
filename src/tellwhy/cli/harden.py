"""`tellwhy harden`"""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.attack_options import attack_options
from tellwhy.cli.options import COUNT, DATA, OUTPUT_FILE
from tellwhy.cli.output import check_outputs, show, summary_view
from tellwhy.report.steps import Steps
from tellwhy.robust.limits import ROUNDS

_EXAMPLES = """\b
Examples:
  tellwhy harden sms.tellwhy messages.csv --text body --label label --out hard.tellwhy"""


@click.command("harden", epilog=_EXAMPLES)
@attack_options
@click.option("--out", type=OUTPUT_FILE, required=True, help="Where the new model is written.")
@click.option("--test", type=DATA, help="Audit on this data, not a fifth of DATA.")
@click.option(
    "--rounds",
    type=COUNT,
    default=ROUNDS,
    show_default=True,
    help="Of attack and training.",
)
def command(model: str, data: str | bytes, out: Path, format: str, **options: Any) -> None:
    """Train a text classifier on attacks against it, and audit it before and after.

    MODEL is text, mail, a file from `tellwhy train`, or a Hugging Face folder or name. `-` as DATA
    is standard input.
    """
    from tellwhy.report.audit_terminal import hardening_lines
    from tellwhy.robust.hardening import harden

    check_outputs([out], [data, model, options["test"]])
    with Steps() as steps:
        summary = harden(model, data, out=out, progress=steps, **options).summary
        lines = [*hardening_lines(summary), f"The model is in {out}."]
        show(summary_view(format, summary, lines), steps.hide)
