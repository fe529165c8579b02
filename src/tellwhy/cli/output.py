"""Where a command writes: files, or a terminal, a full disk or a pipe that closes early."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from tellwhy.core.errors import TellwhyError, cannot_write
from tellwhy.report.safe import defanged


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[object]) -> None:
    """Refuse, before the work, an output that cannot be written or that would replace an input."""
    taken = {Path(path).resolve() for path in inputs if isinstance(path, str)}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise TellwhyError(
                f"{path} is named twice, and writing to it would lose what it holds."
            )
        taken.add(path.resolve())
        _check_writable(path)


def _check_writable(path: Path) -> None:
    from tempfile import TemporaryFile

    try:
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise TellwhyError(f"An output must name a file, which {str(path)!r} does not.")
        folder = next(one for one in path.absolute().parents if one.exists())
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise cannot_write(path, error) from error


def note(text: str) -> None:
    """A line on standard error, beside the results. It may quote what was scanned."""
    click.echo(defanged(text), err=True)


def summary_view(format: str, summary: object, lines: Iterable[str]) -> Iterable[str | bytes]:
    """One line of JSON, or else the lines for a person."""
    from tellwhy.report.records import json_lines

    return [json_lines([summary])] if format == "json" else (f"{line}\n" for line in lines)


def show(output: Iterable[str | bytes], hide: Callable[[], None] = lambda: None) -> None:
    """Write the output as it comes, and exit with 2 unless all of it was taken."""
    if not write(output, hide):
        raise click.exceptions.Exit(2)


def write(output: Iterable[str | bytes], hide: Callable[[], None]) -> bool:
    """Write the output as it comes, and answer whether all of it was taken.

    `hide` clears a progress bar from the terminal first.
    """
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    for piece in output:
        if piece and sys.stdout.isatty():
            hide()
        try:
            click.echo(piece, nl=False, color=False if os.environ.get("NO_COLOR") else None)
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                click.echo(f"Error: Cannot write the results: {error.strerror}.", err=True)
            # Python would try to flush the rest as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return False
    return True
