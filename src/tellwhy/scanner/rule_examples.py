"""Tries a rule on its own examples."""

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.signal import Column
from tellwhy.detect import detector_for
from tellwhy.read.inputs import read_input
from tellwhy.read.lines import LINE_KINDS
from tellwhy.rules.rule import Example, Rule
from tellwhy.rules.rulebook import check_rule
from tellwhy.scanner.tree import TreeScanner, rule_kinds


def failures(rule: Rule, scanner: TreeScanner) -> list[str]:
    """A sentence for each example that the rule gets wrong."""
    try:
        for kind in rule_kinds(rule):
            check_rule(rule, kind, detector_for(kind).signals)
        missed = [e for e in rule.examples.match if not _fires(rule, e, scanner)]
        caught = [e for e in rule.examples.no_match if _fires(rule, e, scanner)]
    except TellwhyError as error:
        return [str(error)]
    return [
        *(f"It should match, but does not: {example!r}" for example in missed),
        *(f"It should not match, but does: {example!r}" for example in caught),
    ]


def _fires(rule: Rule, example: Example, scanner: TreeScanner) -> bool:
    kind = rule_kinds(rule)[0]
    if isinstance(example, str):
        artifacts = list(read_input(example.encode(), kind if kind in LINE_KINDS else None))
        if len(artifacts) != 1 or artifacts[0].error or artifacts[0].kind not in rule.kinds:
            raise TellwhyError(f"This example is not one {kind}: {example!r}")
        return rule.fires(scanner.measure(artifacts)) is not None
    signals = detector_for(kind).signals
    columns: dict[str, Column] = {}
    for id in (*example, *rule.conditions):
        if id not in signals:
            raise TellwhyError(f"An example names {id}, which is no signal of {kind}.")
        if signals[id].form != "number":
            columns[id] = [str(example.get(id, ""))]
        elif isinstance(value := example.get(id, 0.0), str):
            raise TellwhyError(f"An example gives {id} the text {value!r}, but it is a number.")
        else:
            columns[id] = np.array([float(value)])
    return rule.fires(columns) is not None
