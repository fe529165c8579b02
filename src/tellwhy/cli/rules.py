"""`tellwhy rules`"""

import re
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
import yaml

from tellwhy.api import Scanner
from tellwhy.cli.options import PATH, one_of
from tellwhy.cli.output import show
from tellwhy.core.errors import TellwhyError, did_you_mean
from tellwhy.core.signal import Signal
from tellwhy.detect import DETECTORS, detector_for
from tellwhy.report.safe import printable
from tellwhy.report.wording import counted
from tellwhy.rules.rule import Rule
from tellwhy.rules.rulebook import builtin_rules, read_folder, read_rules, with_builtin
from tellwhy.scanner.rule_examples import failures
from tellwhy.scanner.tree import TreeScanner, rule_kinds
from tellwhy.site.home import Home

_KIND = one_of(*DETECTORS)

_EXAMPLES = """\b
Examples:
  tellwhy rules list --kind mail
  tellwhy rules show mail.password_box > own.yaml
  tellwhy rules signals url
  tellwhy rules test own.yaml"""


@click.group("rules", invoke_without_command=True, epilog=_EXAMPLES)
@click.pass_context
def command(context: click.Context) -> None:
    """List, show and test the if-then rules. With no subcommand, list them."""
    if context.invoked_subcommand is None:
        context.invoke(list_rules)


@command.command("list", epilog=_EXAMPLES)
@click.option("--kind", type=_KIND, help="Only the rules for this kind of item.")
def list_rules(kind: str | None) -> None:
    """List the built-in rules and this site's own."""
    rules = [rule for rule in Scanner().rules if kind is None or _applies(rule, kind)]
    width = max((len(rule.id) for rule in rules), default=0)
    lines = []
    for rule in rules:
        origin = "" if rule in builtin_rules() else "  (this site's)"
        line = f"{rule.id:<{width}}  {rule.effect:<16}  {', '.join(rule.kinds)}{origin}"
        lines.append(f"{printable(line)}\n")
    show([*lines, f"\n{counted(len(rules), 'rule')}. Add your own in {Home().folder / 'rules'}.\n"])


@command.command("show", epilog=_EXAMPLES)
@click.argument("id")
def show_rule(id: str) -> None:
    """Print one rule as YAML, ready to copy and change."""
    rules = {rule.id: rule for rule in Scanner().rules}
    if id not in rules:
        raise TellwhyError(f"There is no rule named {id}.{did_you_mean(id, rules)}")
    written = _without_defaults(msgspec.to_builtins(rules[id]))
    show([yaml.dump(written, Dumper=_BlockDumper, sort_keys=False, allow_unicode=True)])


@command.command(epilog=_EXAMPLES)
@click.argument("kind", type=_KIND)
def signals(kind: str) -> None:
    """List the signals that a rule for this kind can name."""
    declared = detector_for(kind).signals.values()
    width = max(len(signal.id) for signal in declared)
    for signal in declared:
        form = "number" if signal.form == "number" else "text"
        show([f"{signal.id:<{width}}  {form:<6}  {_sentence(signal)}\n"])


@command.command(epilog=_EXAMPLES)
@click.argument("paths", nargs=-1, type=PATH)
def test(paths: Sequence[Path]) -> None:
    """Try rules on their own examples: those in PATHS, or else all that are in force.

    The exit status is 1 if any rule fails.
    """
    home = Home()
    given = [
        rule for path in paths for rule in (read_folder if path.is_dir() else read_rules)(path)
    ]
    if paths and not given:
        raise TellwhyError(f"There are no rules in {', '.join(map(str, paths))}.")
    rules = given or with_builtin(home.rules())
    # Without the site's rules, so that a faulty one is reported instead of ending the run.
    scanner = TreeScanner(home.knowledge())
    failed = 0
    for rule in rules:
        problems = failures(rule, scanner)
        if not (rule.examples.match or rule.examples.no_match):
            problems.append("It has no examples to try.")
        failed += bool(problems)
        for problem in problems:
            show([f"{click.style('FAIL', fg='red')} {printable(f'{rule.id}: {problem}')}\n"])
    show([f"{counted(len(rules), 'rule')} tested, {failed or 'none'} failed.\n"])
    raise click.exceptions.Exit(bool(failed))


def _applies(rule: Rule, kind: str) -> bool:
    return kind in rule_kinds(rule) or ("any" in rule.kinds and not detector_for(kind).standalone)


def _sentence(signal: Signal) -> str:
    """A signal's sentence, with the names of its slots in place of their formats."""
    return re.sub(r"\{(\w++)[^{}]*+\}", r"<\1>", signal.text)


def _without_defaults(fields: dict[str, object]) -> dict[str, object]:
    return {
        name: _without_defaults(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if value not in (None, "", {}, []) and (name, value) != ("allow", False)
    }


class _BlockDumper(yaml.SafeDumper):
    """Writes an example mail line by line. In quotes, each of its line breaks is doubled."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
