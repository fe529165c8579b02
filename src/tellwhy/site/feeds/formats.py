"""The values that a feed names, whichever way it is written. The format is told by content."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from operator import itemgetter
from typing import Any

import msgspec

from tellwhy.site.feeds.indicator import Indicator
from tellwhy.site.feeds.misp import from_misp
from tellwhy.site.feeds.stix import from_stix

_JSON = re.compile(r'(?:\s|(?:#|//|```).*+)*+(?:\{|\[\s*+[\[{"\]])')
_VALUE_COLUMNS = (
    *("url", "urls", "link", "links", "value", "ioc", "ioc_value", "indicator"),
    *("domain", "domains", "hostname", "host", "hosts", "sender", "ip", "sha256", "sha1", "md5"),
)
_LINE = re.compile(r"[^\r\n]++")
_LINES_ABOVE_HEADER = 100
_COMMENT = re.compile(r"[\s\"]*+(?:#|;|!|//|\[Adblock|sep=.\s*+$)")
_SINKS = ("0.0.0.0", "127.0.0.1", "0", "::", "::1")
_BLOCKER_RULE = re.compile(r"\|\|([^\^$]++)\^?(?:\$(?:all|doc\w*+))?")
_MISP_CONTEXT = ("Galaxy", "RelatedEvent", "ShadowAttribute", "ObjectReference")
_BEFORE_NOTE = re.compile(r'"([^"]*+)"|([^/,;]++)[,;]')


def read_indicators(text: str) -> Iterator[Indicator]:
    """Raises `ValueError` with the cause where the text is no feed."""
    if re.match(r"\s*+<[!?a-zA-Z]++[\s>:]", text):
        raise ValueError("it is a web page or XML; STIX and MISP are read as JSON")
    if _JSON.match(text):
        return _from_json(_decode_json(text))
    lines = _lines(text)
    for line in islice(lines, _LINES_ABOVE_HEADER):
        if header := _header(line):
            return _from_table(lines, *header)
    return (Indicator(value) for line in _lines(text) for value in _values_in(line))


def _lines(text: str) -> Iterator[str]:
    """One at a time, as a list of them or a `StringIO` would take four times the text's memory."""
    return map(itemgetter(0), _LINE.finditer(text))


def _decode_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
        return msgspec.json.Decoder().decode_lines(text)


def _from_json(document: Any) -> Iterator[Indicator]:
    """STIX and MISP by their own shapes, and URLhaus and PhishTank as records with a `url`."""
    if isinstance(document, list):
        yield from (Indicator(item) for item in document if isinstance(item, str))
    stix = []
    for record in _records(document):
        if "pattern" in record:
            stix.append(record)
        else:
            yield from _from_record(record)
    yield from from_stix(stix)


def _records(node: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(node, list):
        for item in node:
            yield from _records(item)
    elif isinstance(node, dict):
        if "pattern" in node:
            yield node
        elif "--" in str(node.get("id")) and node.get("type") != "bundle":
            return  # Other STIX objects hold links too, but to reports and not to threats.
        elif "to_ids" in node or "url" in node:
            yield node
        elif node.get("deleted") is not True:
            yield from _records([item for name, item in node.items() if name not in _MISP_CONTEXT])


def _from_record(record: Mapping[str, Any]) -> Iterator[Indicator]:
    if "to_ids" in record:
        yield from from_misp(record)
    elif str(record.get("verified")).lower() not in ("no", "false"):
        filled = (str(record[name]).strip() for name in _VALUE_COLUMNS if record.get(name))
        yield from map(Indicator, islice(filter(None, filled), 1))


def _header(line: str) -> tuple[list[str], str] | None:
    """URLhaus writes its header as a comment, so a comment of several columns may be one."""
    separator = max(",;\t|", key=line.count)
    names = [name.strip("#\"' ").lower().replace(" ", "_") for name in line.split(separator)]
    is_prose = len(names) < 3 and _COMMENT.match(line)
    is_data = any("." in name for name in names)
    is_header = separator in line and not set(names).isdisjoint(_VALUE_COLUMNS)
    return (names, separator) if is_header and not is_prose and not is_data else None


def _from_table(lines: Iterator[str], names: list[str], separator: str) -> Iterator[Indicator]:
    rows = (line for line in lines if line[0] == separator or not _COMMENT.match(line))
    try:
        for row in csv.reader(rows, delimiter=separator, skipinitialspace=True):
            yield from _from_record(dict(zip(names, row, strict=False)))
    except csv.Error as error:
        raise ValueError(f"it is not valid CSV ({error})") from error


def _values_in(line: str) -> list[str]:
    """One value and perhaps a note on it, or a line of a hosts file or of an ad blocker's list."""
    words = line.split()
    if not words or _COMMENT.match(line):
        return []
    if words[0] in _SINKS and len(words) > 1:
        return line.partition("#")[0].split()[1:]
    if rule := _BLOCKER_RULE.fullmatch(words[0]):
        return [rule[1]]
    noted = _BEFORE_NOTE.match(words[0])
    value = (noted[1] or noted[2] or "") if noted else words[0].rstrip(",;")
    return [] if value.lower() in ("", *_VALUE_COLUMNS) else [value]
