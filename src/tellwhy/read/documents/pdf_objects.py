"""The objects of a PDF, as far as its actions need them.

PDFium shows few actions, so it is asked to save a copy. The copy has no encryption, no packed
objects and no respelled names, and so is simple to search.
"""

import base64
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import webencodings

from tellwhy.core.errors import Unreadable

_MAX_SCRIPT_BYTES = 8 << 20
_MAX_NESTING = 100
_UNSUPPORTED = "a script in it is packed by a method that is not supported"
_OBJECT_START = re.compile(rb"[\r\n](\d{1,10}) \d{1,5} obj\b")
_OBJECT_END = re.compile(rb"(?<=>>)\s?stream\r?\n|[\r\n]endobj")
_LENGTH = re.compile(rb"/Length (\d{1,10})")
_WORTH_PARSING = re.compile(
    rb"/(?:URI|JS|Launch|SubmitForm|GoTo[RE]|OpenAction|AA|JavaScript|XFA)\b"
)
_TOKEN = re.compile(
    rb"<<|>>|[\[\]]|\((?P<string>(?:[^()\\]++|\\.)*+)\)|<(?P<hex>[0-9A-Fa-f]*+)>"
    rb"|/(?P<name>[^\s()<>\[\]/]*+)|(?P<reference>\d{1,10}) \d{1,5} R|[^\s()<>\[\]/]++",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Reference:
    number: int


# Strings are bytes, and names are str.
Value = bytes | str | Reference | list["Value"] | dict[str, "Value"] | None
Dictionary = dict[str, Value]


class Objects:
    """The numbered objects of a saved copy, parsed when they are asked for."""

    def __init__(self, saved: bytes) -> None:
        self._bodies: dict[int, bytes] = {}
        self._streams: dict[int, memoryview] = {}
        self._parsed: dict[int, Value] = {}
        at = 0
        while (start := _OBJECT_START.search(saved, at)) and (
            end := _OBJECT_END.search(saved, start.end())
        ):
            number, at = int(start[1]), end.end()
            self._bodies[number] = body = saved[start.end() : end.start()]
            if b"stream" in end[0] and (lengths := _LENGTH.findall(body)):
                # A string or an inner dictionary may state a length as well.
                ends = (at + int(length) for length in lengths)
                stop = next((e for e in ends if saved.startswith(b"\r\nendstream", e)), at)
                self._streams[number], at = memoryview(saved)[at:stop], stop

    def dictionaries(self) -> Iterator[Dictionary]:
        """Every dictionary, at any depth, of the objects that may hold an action."""
        for number, body in self._bodies.items():
            if _WORTH_PARSING.search(body):
                yield from _nested(self.resolve(Reference(number)))

    def resolve(self, value: Value) -> Value:
        if not isinstance(value, Reference):
            return value
        if value.number not in self._parsed:
            self._parsed[value.number] = _parse(self._bodies.get(value.number, b""))
        return self._parsed[value.number]

    def dictionary(self, value: Value) -> Dictionary:
        found = self.resolve(value)
        return found if isinstance(found, dict) else {}

    def items(self, value: Value) -> list[Value]:
        """An array's items; where PDF allows one value instead, that value."""
        found = self.resolve(value)
        return found if isinstance(found, list) else [] if found is None else [value]

    def text(self, value: Value) -> str:
        """A string, or the content of a stream."""
        found = self.resolve(value)
        if isinstance(value, Reference) and value.number in self._streams:
            found = self._content(value)
        if not isinstance(found, bytes):
            return ""
        text: str = webencodings.decode(found, "utf-8")[0]
        return text

    def _content(self, stream: Reference) -> bytes:
        entries = self.dictionary(stream)
        if any("Predictor" in self.dictionary(p) for p in self.items(entries.get("DecodeParms"))):
            raise Unreadable(f"{_UNSUPPORTED} (Predictor)")
        filters = [str(self.resolve(name)) for name in self.items(entries.get("Filter"))]
        try:
            return _decode(bytes(self._streams[stream.number]), filters)
        except (ValueError, zlib.error) as error:
            raise Unreadable("a script in it is damaged") from error


def _parse(body: bytes) -> Value:
    open_items: list[list[Value]] = [[]]
    for token in _TOKEN.finditer(body):
        if token[0] in (b"<<", b"["):
            open_items.append([])
            if len(open_items) > _MAX_NESTING:
                raise Unreadable(f"its objects nest deeper than the limit of {_MAX_NESTING}")
        elif token[0] not in (b">>", b"]"):
            open_items[-1].append(_simple_value(token))
        elif len(open_items) > 1:
            items = open_items.pop()
            pairs = zip(map(str, items[::2]), items[1::2], strict=False)
            open_items[-1].append(dict(pairs) if token[0] == b">>" else items)
    return next(iter(open_items[0]), None)


def _simple_value(token: re.Match[bytes]) -> Value:
    match token.lastgroup:
        case "string":
            return _ESCAPE.sub(_unescape, token["string"])
        case "hex":
            return _from_hex(token["hex"])
        case "name":
            return token["name"].decode("latin-1")
        case "reference":
            return Reference(int(token["reference"]))
    return None


def _unescape(escape: re.Match[bytes]) -> bytes:
    return {b"n": b"\n", b"r": b"\r"}.get(escape[1], escape[1])


def _from_hex(digits: bytes) -> bytes:
    return bytes.fromhex((digits + b"0" * (len(digits) % 2)).decode())


def _nested(value: Value) -> Iterator[Dictionary]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _nested(item)


def _decode(data: bytes, filters: list[str]) -> bytes:
    for name in filters:
        if name in ("FlateDecode", "Fl"):
            data = zlib.decompressobj().decompress(data, _MAX_SCRIPT_BYTES)
        elif name in ("ASCIIHexDecode", "AHx"):
            data = _from_hex(re.sub(rb"[^0-9A-Fa-f]", b"", data))
        elif name in ("ASCII85Decode", "A85"):
            data = base64.a85decode(data.partition(b"~")[0])
        else:
            raise Unreadable(f"{_UNSUPPORTED} ({name})")
        if len(data) >= _MAX_SCRIPT_BYTES:
            raise Unreadable(f"a script in it is over the limit of {_MAX_SCRIPT_BYTES >> 20} MB")
    return data
