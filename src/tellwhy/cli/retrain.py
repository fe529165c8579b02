"""`tellwhy retrain`"""

from contextlib import closing

import click

from tellwhy.cli.output import show
from tellwhy.site import own_model
from tellwhy.site.figures import table
from tellwhy.site.home import Home

_EXAMPLES = """\b
Examples:
  tellwhy retrain
  tellwhy retrain --roll-back"""


@click.command("retrain", epilog=_EXAMPLES)
@click.option("--roll-back", is_flag=True, help="Go back to the model before, and learn nothing.")
def command(roll_back: bool) -> None:
    """Teach the mail model what people have decided on the review page or through the API.

    The new model is used only if it is no worse on decisions that were held back from it.
    """
    from tellwhy.site.retraining import retrain
    from tellwhy.site.store import audit

    home = Home()
    with closing(home.store()) as store:
        if roll_back:
            action, summary, figures = audit.ROLLED_BACK, own_model.roll_back(home), ""
        else:
            outcome = retrain(home, store)
            figures = table({"Model in use": outcome.before, "New model": outcome.after}) + "\n"
            action, summary = audit.RETRAINED, outcome.summary
        audit.log(store, audit.COMMAND_LINE, action, summary)
    show([figures, f"{summary}\n"])
