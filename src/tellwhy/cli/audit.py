"""`tellwhy audit`"""

import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from tellwhy.cli.attack_options import attack_options
from tellwhy.cli.options import OUTPUT_FILE, PATH_OR_NAME, worker_options
from tellwhy.cli.output import check_outputs, summary_view, write
from tellwhy.report.steps import Steps

_EXAMPLES = """\b
Examples:
  tellwhy audit text messages.csv --text body --label label --report audit.html
  tellwhy audit filters:spam_probability messages.csv --text body --label label --repair
  tellwhy audit ./my-bert reviews.csv --text review --label stars --sample 200 --save rows.jsonl"""


@click.command("audit", epilog=_EXAMPLES)
@attack_options
@click.option("--repair", is_flag=True, help="Put the repair of disguised words before the model.")
@click.option(
    "--transfer",
    type=PATH_OR_NAME,
    metavar="MODEL",
    help="Try the successful attacks on this model too.",
)
@click.option(
    "--report", type=OUTPUT_FILE, help="Write an HTML report here, with the changes marked."
)
@click.option(
    "--save", type=OUTPUT_FILE, help="Write each row here as it finishes, as a line of JSON."
)
@click.option("--resume", is_flag=True, help="Go on from the rows in the --save file.")
@worker_options("Attack the rows")
def command(
    model: str,
    data: str | bytes,
    report: Path | None,
    format: str,
    jobs: int,
    cluster: str | None,
    **options: Any,
) -> None:
    """Measure how easily respelt words fool a text classifier.

    MODEL is text, mail, a file from `tellwhy train`, module:function, or a Hugging Face folder or
    name. `-` as DATA is standard input.
    """
    from tellwhy.cluster.workers import Workers
    from tellwhy.report.audit_terminal import audit_lines
    from tellwhy.robust.auditing import AuditInterrupted, audit

    check_outputs([report, options["save"]], [data, model, options["transfer"]])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Steps() as steps:
        try:
            # What the model under test prints must not end up in the JSON.
            with redirect_stdout(sys.stderr), Workers(jobs, cluster) as workers:
                mapper = workers.map if jobs > 1 or cluster else None
                done = audit(model, data, progress=steps, mapper=mapper, **options)
        except AuditInterrupted as interruption:
            done = interruption.audit
        output = summary_view(format, done.summary, audit_lines(done.summary))
        is_written = write(output, steps.hide)
    if report:
        done.write_report(report)
    raise click.exceptions.Exit(130 if done["interrupted"] else 0 if is_written else 2)
