"""Loads rules from YAML, and checks them against the signals that they name."""

import re
from collections.abc import Iterable, Mapping, Set
from functools import cache
from pathlib import Path

import msgspec
import yaml

from tellwhy.core.errors import TellwhyError, did_you_mean
from tellwhy.core.signal import Signal
from tellwhy.rules.rule import Rule, Test

_BUILTIN = Path(__file__).parent / "builtin"
_SLOT = re.compile(r"\{[a-z_]+\}")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_rules(path: Path) -> list[Rule]:
    """The rules in one file, each of whose documents is a rule or a list of them."""
    try:
        documents = filter(None, yaml.load_all(path.read_bytes(), _LOADER))
        written = [one for held in documents for one in (held if type(held) is list else [held])]
        return msgspec.convert(written, list[Rule])
    except (OSError, yaml.YAMLError, msgspec.ValidationError) as error:
        cause = " ".join(str(error).split())
        raise TellwhyError(f"Cannot read the rules in {path}: {cause}.") from error


def read_folder(folder: Path) -> list[Rule]:
    """The rules in all of a folder's YAML files, less the hidden ones that editors leave."""
    rules: dict[str, Rule] = {}
    for path in sorted(folder.rglob("[!.]*")):
        is_yaml = path.name.lower().removesuffix(".txt").endswith((".yaml", ".yml"))
        for rule in read_rules(path) if is_yaml else ():
            if rules.setdefault(rule.id, rule) is not rule:
                raise TellwhyError(f"Two rules have the id {rule.id}; the second is in {path}.")
    return list(rules.values())


def builtin_rules(kinds: Iterable[str] | None = None) -> list[Rule]:
    """The rules that ship, or at least those for some kinds: parsing all slows a cold start."""
    paths = sorted(_BUILTIN.glob("*.yaml"))
    if kinds is not None:
        declared = re.compile(rf"kind:.*\b(?:{'|'.join(kinds)})\b".encode())
        paths = [path for path in paths if declared.search(path.read_bytes())]
    return [rule for path in paths for rule in _read_builtin(path)]


_read_builtin = cache(read_rules)


def with_builtin(own: Iterable[Rule], kinds: Set[str] | None = None) -> list[Rule]:
    """The built-in rules and a site's own, for some kinds or for all.

    An own rule replaces the built-in one of its id.
    """
    rules = {rule.id: rule for rule in (*builtin_rules(kinds), *own)}.values()
    return [rule for rule in rules if kinds is None or not kinds.isdisjoint(rule.kinds)]


def check_rule(rule: Rule, kind: str, signals: Mapping[str, Signal]) -> None:
    """Raise an error that says so if the rule cannot be applied to these signals."""
    for id, test in rule.conditions.items():
        if id not in signals:
            hint = did_you_mean(id, signals)
            raise TellwhyError(f"Rule {rule.id} names {id}, which is no signal of {kind}.{hint}")
        if isinstance(test, Test):
            number = signals[id].form == "number"
            bounded = test.at_least is not None or test.at_most is not None
            if (bounded, test.reads_text) != (number, not number):
                usable = "at_least or at_most" if number else "equals, contains or under"
                raise TellwhyError(f"Rule {rule.id} must test {id} with {usable}.")
    if re.search("[{}]", _SLOT.sub("", rule.text)):
        raise TellwhyError(f"The text of rule {rule.id} has a brace that is not around a name.")
