"""The indicators in STIX 2 objects.

The reference parser of patterns takes milliseconds for each, and feeds hold a hundred thousand.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from tellwhy.core.times import from_iso
from tellwhy.site.feeds.indicator import Indicator

Group = list[Any]
"""The tokens between two brackets, with each inner group as one."""

_COMMENT = r"/\*(?:[^*]|\*(?!/))*+(?:\*/)?|//[^\n]*+"
_STRING = r"'(?:[^'\\]|\\.)*+'?"
_WORD_OR_PATH = r"[\w-]++(?::(?:[\w.\"-]|'[\w-]++'|\[[\d*]++\])++)?"
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|{_WORD_OR_PATH}|[!<>=]++|\S)", re.DOTALL)
_DIGEST_PATH = re.compile(r"file:hashes\.['\"]?(?i:md5|sha-?1|sha-?256)['\"]?")
_NAME_PATH = re.compile(
    r"(?:url|domain-name|ipv[46]-addr|email-addr):value|network-traffic:(?:dst|src)_ref\.value"
    r"|email-message:(?:from|sender)_ref\.value"
)
_TYPE_PATHS = ("network-traffic:dst_ref.type", "network-traffic:src_ref.type")
_ESCAPE = re.compile(r"\\(['\\])")
_LEAP_SECOND = re.compile(r"(?<=:59):60")


def from_stix(objects: Iterable[Mapping[str, Any]]) -> Iterator[Indicator]:
    """The values of which any one alone matches the latest version of an indicator."""
    # Revoking is final, whatever the order or the times of the versions.
    versions = sorted(objects, key=lambda o: (bool(o.get("revoked")), _time(o, "modified", 0)))
    for item in {str(item.get("id", id(item))): item for item in versions}.values():
        if item.get("revoked") or _is_benign(item):
            continue
        period = _time(item, "valid_from", -math.inf), _time(item, "valid_until", math.inf)
        is_stix = item.get("pattern_type", "stix") == "stix"
        matches = _matches(_grouped(str(item["pattern"])), is_observation=False) if is_stix else ()
        for value in [value for _, value in matches] or [""]:
            yield Indicator(value, *period)


def _is_benign(item: Mapping[str, Any]) -> bool:
    """STIX 2.0 has the types among the labels."""
    types = item.get("indicator_types") or item.get("labels")
    return "benign" in (types if isinstance(types, list) else [types])


def _time(item: Mapping[str, Any], name: str, default: float) -> float:
    if not (written := item.get(name)):
        return default
    try:
        return from_iso(_LEAP_SECOND.sub(":59", str(written)).upper())
    except ValueError:
        example = "2026-01-31T12:00:00Z"
        raise ValueError(f"a {name} is {str(written)[:40]!r}, not a time like {example}") from None


def _grouped(pattern: str) -> Group:
    """An observation, which stands in square brackets, keeps the first of them as a mark."""
    open_groups: list[Group] = [[]]
    for token in filter(None, _TOKEN.findall(pattern)):
        if token in ("(", "["):
            open_groups[-1].append(inner := ["["] if token == "[" else [])
            open_groups.append(inner)
        elif token in (")", "]") and len(open_groups) > 1:
            open_groups.pop()
        else:
            open_groups[-1].append(token)
    return open_groups[0]


def _matches(group: Group, *, is_observation: bool) -> Iterator[tuple[str, str]]:
    """The path and value of each comparison that is enough for the group to be true."""
    if "FOLLOWEDBY" in group:
        return
    for alternative in _split(group, "OR"):
        terms = [term for term in _split(alternative, "AND") if term[0] not in _TYPE_PATHS]
        for term in terms:
            for path, value in _matches_of_term(term, is_observation=is_observation):
                # A digest names one file, whatever else is asked of that file.
                if len(terms) == 1 or (is_observation and _DIGEST_PATH.fullmatch(path)):
                    yield path, value


def _matches_of_term(term: Group, *, is_observation: bool) -> Iterable[tuple[str, str]]:
    """Nothing for a term that is negated, repeated, or tied to a time."""
    match term:
        case [["[", *inner]] | [["[", *inner], "WITHIN", _, "SECONDS"]:
            return _matches(inner, is_observation=True)
        case [list(inner)] | [list(inner), "WITHIN", _, "SECONDS"]:
            return _matches(inner, is_observation=is_observation)
        case [str(path), "=" | "==", *values] | [str(path), "IN", list(values)]:
            if _NAME_PATH.fullmatch(path) or _DIGEST_PATH.fullmatch(path):
                strings = [value for value in values if value[:1] == value[-1:] == "'"]
                return [(path, _ESCAPE.sub(r"\1", string[1:-1])) for string in strings]
    return ()


def _split(group: Group, operator: str) -> list[Group]:
    runs = groupby(group, lambda token: token == operator)
    return [list(run) for is_operator, run in runs if not is_operator]
