"""Runs the `tellwhy` command in this process."""

from click.testing import CliRunner

from tellwhy.cli.main import main


def run(*arguments, stdin=None, status=None):
    """What the command wrote. With a `status`, it must exit with that."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result
