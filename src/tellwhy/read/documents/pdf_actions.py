"""What a PDF does: its links, scripts and launches, and which of them need no click."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from tellwhy.core.errors import Unreadable
from tellwhy.read.documents.pdf_found import Found
from tellwhy.read.documents.pdf_objects import Dictionary, Objects, Value

# Additional actions that viewing starts: a page opens or closes, or an annotation comes into view.
_VIEWING_EVENTS = ("O", "PO", "PV", "PI", "PC", "WC")
_NAME_KEYS = ("UF", "F", "DOS", "Unix", "Mac")
_FORM_SCRIPT = re.compile(r"<script\b[^<>]*+>((?:[^<]++|<(?!/script))*+)")


def actions(saved: bytes) -> Iterator[Found]:
    objects = Objects(saved)
    dictionaries = list(objects.dictionaries())
    automatic = _automatic(objects, dictionaries)
    bases = (objects.dictionary(entry.get("URI")).get("Base") for entry in dictionaries)
    base = next(filter(None, bases), None)
    for action in dictionaries:
        try:
            yield from _described(objects, action, base, id(action) in automatic)
        except Unreadable as cause:
            yield Found("problem", str(cause))


def _described(
    objects: Objects, action: Dictionary, base: Value, is_automatic: bool
) -> Iterator[Found]:
    if address := objects.text(action.get("URI")):
        with suppress(ValueError):
            address = address if ":" in address else urljoin(objects.text(base), address)
        yield Found("redirect" if is_automatic else "link", address)
    if "JS" in action:
        yield Found("opening script" if is_automatic else "script", objects.text(action["JS"]))
    for packet in objects.items(action.get("XFA")):
        yield from (Found("script", code) for code in _FORM_SCRIPT.findall(objects.text(packet)))
    match objects.resolve(action.get("S")):
        case "Launch":
            windows = objects.dictionary(action.get("Win"))
            program = _file_name(objects, windows.get("F") or action.get("F"))
            yield Found("launch", f"{program} {objects.text(windows.get('P'))}".strip())
        case "SubmitForm" | "GoToR" | "GoToE":
            yield Found("remote" if is_automatic else "link", _file_name(objects, action.get("F")))


def _automatic(objects: Objects, dictionaries: list[Dictionary]) -> set[int]:
    """The identities of the actions that start when the document is opened or viewed."""
    waiting: list[Value] = []
    for entry in dictionaries:
        events = objects.dictionary(entry.get("AA"))
        waiting += [entry.get("OpenAction"), entry.get("JavaScript")]
        waiting += [events.get(event) for event in _VIEWING_EVENTS]
        if entry.get("Type") == "Page":  # On a form field, the same key means "calculate".
            waiting.append(events.get("C"))
    reached: set[int] = set()
    while waiting:
        action = objects.dictionary(waiting.pop())
        if action and id(action) not in reached:
            reached.add(id(action))
            for key in ("Next", "Kids", "Names"):
                waiting += objects.items(action.get(key))
    return reached


def _file_name(objects: Objects, specification: Value) -> str:
    names = objects.dictionary(specification)
    return objects.text(next(filter(None, map(names.get, _NAME_KEYS)), specification))
