"""Every command introduces itself, and refuses a wrong call, in the same way."""

import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from tellwhy.cli.main import COMMANDS, main


def run(*arguments, **variables):
    return CliRunner().invoke(main, arguments, env=variables, prog_name="tellwhy")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_explains_each_option(name):
    command = main.get_command(None, name)
    subcommands = {f"{name} {sub}": one for sub, one in getattr(command, "commands", {}).items()}
    for call, one in ({name: command} | subcommands).items():
        assert f"tellwhy {call}" in run(*call.split(), "-h").stdout.partition("Examples:")[2]
        assert [p.name for p in one.params if isinstance(p, click.Option) and not p.help] == []


@pytest.mark.parametrize(
    "call",
    [
        *(f"{name} --no-such-option" for name in COMMANDS),
        "scan absent.eml",
        "rules test absent.yaml",
        "adapt --legitimate absent.mbox",
        "baseline absent.pcap",
        "feeds import absent.csv",
        "export",
        "retrain",
        "train absent.csv --out model.tellwhy",
        "predict absent.tellwhy absent.csv",
        "explain url absent.csv",
        "audit text absent.csv",
        "harden text absent.csv --out model.tellwhy",
    ],
)
def test_a_wrong_call_is_an_error_with_status_2(call):
    refused = run(*call.split())
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert refused.stderr.splitlines()[-1].startswith("Error: ")


@pytest.mark.parametrize(
    "call",
    [
        "scan --model absent -",
        "rules test absent",
        "adapt --legitimate absent",
        "feeds import absent",
        "train absent --out model.tellwhy",
        "predict url absent",
        "audit text absent",
    ],
)
def test_a_missing_input_gets_one_sentence_in_every_command(call):
    assert run(*call.split()).stderr == "Error: There is no file or folder named absent.\n"


def test_listing_the_commands_imports_none_of_them():
    command = [sys.executable, "-X", "importtime", "-m", "tellwhy", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert "click" in done.stderr and "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ex", ["export", "explain"]),
        ("--v", ["--version"]),
        ("feeds re", ["remove"]),
        ("scan --ki", ["--kind"]),
        ("train --select h", ["hho", "hill"]),
    ],
)
def test_the_shell_completes_commands_options_and_choices(typed, offered):
    words = {"COMP_WORDS": f"tellwhy {typed}", "COMP_CWORD": str(len(typed.split()))}
    answer = run(_TELLWHY_COMPLETE="bash_complete", **words)
    assert answer.stdout.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize("typed", ["scan", "scan --out", "predict", "feeds import"])
def test_the_shell_completes_paths(typed):
    words = {"COMP_WORDS": f"tellwhy {typed} in", "COMP_CWORD": str(len(typed.split()) + 1)}
    assert run(_TELLWHY_COMPLETE="bash_complete", **words).stdout.split() == ["file,in"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_gets_its_completion_script(shell):
    assert f"{shell}_complete" in run(_TELLWHY_COMPLETE=f"{shell}_source").stdout
