"""`tellwhy explain`"""

from typing import Any

import click

from tellwhy.cli.options import DATA, PATH_OR_NAME, format_option, one_of, seed_option, text_option
from tellwhy.cli.output import show, summary_view
from tellwhy.learn.recipe import EXPLANATIONS
from tellwhy.report.steps import Steps

_EXAMPLES = """\b
Examples:
  tellwhy explain flows.tellwhy today.csv --row 12
  tellwhy explain flows.tellwhy today.csv --method rules
  tellwhy explain mail invoice.eml --row 0"""


@click.command("explain", epilog=_EXAMPLES)
@click.argument("model", type=PATH_OR_NAME)
@click.argument("data", type=DATA)
@click.option(
    "--row",
    type=click.IntRange(min=0),
    metavar="N",
    help="Explain this row, counted from 0. Without it, the whole model is explained.",
)
@click.option(
    "--method",
    type=one_of(*EXPLANATIONS),
    default="shap",
    show_default=True,
    help="How to explain. permutation is for the whole model, and needs labels.",
)
@text_option
@click.option("--label", metavar="COLUMN", help="The labels, for permutation and rules' precision.")
@seed_option
@format_option("text", "json")
def command(model: str, data: str | bytes, format: str, **options: Any) -> None:
    """Say why a row got its label, or what the whole model goes by.

    MODEL is a file from `tellwhy train`, or one of mail, url, text and program. `-` as DATA is
    standard input.
    """
    from tellwhy.report.training_terminal import account_lines
    from tellwhy.workbench.fitted import load_model

    with Steps() as steps:
        account = load_model(model).explain(data, progress=steps, **options)
    show(summary_view(format, account, account_lines(account)))
