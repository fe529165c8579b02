"""The `tellwhy` command. A subcommand's module is imported only when it runs."""

import atexit
import gc
import importlib
import logging
import os
import sys
from typing import Any

import click
from click.shell_completion import CompletionItem

from tellwhy.core.errors import TellwhyError

COMMANDS = {
    "scan": "Judge mail, links, texts, files or traffic, and say why.",
    "rules": "List, show and test the if-then rules.",
    "adapt": "Fit the mail detector to this site.",
    "baseline": "Learn this site's normal traffic or system calls.",
    "feeds": "Import threat lists.",
    "serve": "Run the review page, the API, the milter and the mailbox watcher.",
    "retrain": "Teach the mail model what people have decided.",
    "export": "Print indicators from this site's unwanted mail.",
    "train": "Train a model on your own labelled data.",
    "predict": "Give each row of a table a label, a score and reasons.",
    "explain": "Say what a model goes by, for one row or for all.",
    "audit": "Measure how easily respelt words fool a text classifier.",
    "harden": "Train a text classifier on attacks against it.",
}
"""Each has its summary here, so that listing them imports none."""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_EPILOG = """\b
Examples:
  tellwhy scan invoice.eml
  tellwhy scan 'hxxps://login.example[.]com/'
  tellwhy train --help

Every command exits with 2 if the call is wrong or it fails, and with 130 if it is interrupted.
Settings and what is learned are kept in the folder TELLWHY_HOME, if that is set.

\b
For tab completion, put this in ~/.bashrc (or with zsh_source in ~/.zshrc):
  eval "$(_TELLWHY_COMPLETE=bash_source tellwhy)\""""


class _Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=COMMANDS[name]) for name in names), *options]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name == "scan":
            # Scanning has no use for BLAS's threads, and they would slow its start.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            _share_one_arena()
            # Neither modules nor results are garbage, so frequent collections would only cost time.
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # spares the last collections, a tenth of a short run
        command: click.Command = importlib.import_module(f"tellwhy.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # A service manager, or `pythonw` on Windows, may start us with these closed.
        sys.stdin = sys.stdin or open(os.devnull)  # noqa: PTH123, SIM115
        sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: PTH123, SIM115
        try:
            return super().invoke(ctx)
        except TellwhyError as error:
            from tellwhy.report.safe import printable

            raise _Failure(printable(str(error))) from error
        except KeyboardInterrupt:
            # This and a crash would otherwise exit with 1, which here means a threat.
            raise click.exceptions.Exit(130) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception:
            import traceback

            traceback.print_exc()
            raise click.exceptions.Exit(2) from None


def _share_one_arena() -> None:
    """Have Polars' threads reuse the memory that one another free, instead of taking more."""
    # Importing Polars sets this, so it may be inherited without having been anyone's choice.
    options = os.environ.get("_RJEM_MALLOC_CONF", "")
    if "narenas" not in options:
        os.environ["_RJEM_MALLOC_CONF"] = f"narenas:1,{options}".rstrip(",")


@click.group(
    cls=_Commands, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="tellwhy")
def main() -> None:
    """An offline threat detector that says why."""
    if logging.lastResort:  # It prints the library's warnings, unless a command keeps a log.
        logging.lastResort.setFormatter(logging.Formatter("Warning: %(message)s"))
