"""Names that make a file seem to be what it is not."""

import re

from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import Sighting, Signals, artifacts_of, seen
from tellwhy.read.archives import DISC_IMAGE
from tellwhy.read.documents import PAGE, SHORTCUT, SVG
from tellwhy.read.documents.extensions import (
    DOCUMENTS,
    MEDIA,
    PAGES,
    extension,
    plain_name,
    runnable_ending,
)

SIGNALS = Signals(artifacts_of)

_RUNNABLE_FORMATS = {"pe": "program", SHORTCUT.name: "shortcut", DISC_IMAGE.name: "disc image"}
_REVERSER = "\u202e"
_HARMLESS = DOCUMENTS | MEDIA | {"txt"}
# Manuals and source browsers name pages after what they show: `notes.txt.html`, `logo.png.html`.
_HARMLESS_BEFORE_A_PAGE = DOCUMENTS | {"mp3", "wav"}
_FALSE_ENDING = re.compile(r"\.([a-z0-9]{3,4})[\s_\u2800-]*+\.++[^.]++$")
_PADDING = re.compile(r"[\s\u2800\u3164]{8}\.[^.]++$|_{20}\.[^.]++$")


def runnable_kind(artifact: Artifact) -> str:
    """What a double click on a file would start in Windows, in words; empty if nothing."""
    if artifact.file and artifact.file.format in _RUNNABLE_FORMATS:
        return _RUNNABLE_FORMATS[artifact.file.format]
    return "" if artifact.kind in ("url", "mail") else runnable_ending(artifact.name)


@SIGNALS.each(
    "name.reversed",
    "A hidden character turns part of its name around: it is really a .{ending} file.",
    category="malware",
    learned=False,
)
def reversed_name(artifact: Artifact) -> Sighting | None:
    name = _name(artifact)
    if _REVERSER not in name:
        return None
    return seen(name.replace(_REVERSER, "<U+202E>"), ending=extension(name))


@SIGNALS.each(
    "name.double_extension",
    "Its name poses as a .{posed} file, but it is a .{ending} file.",
    category="malware",
    learned=False,
)
def double_extension(artifact: Artifact) -> Sighting | None:
    name = _name(artifact)
    if not name or not _is_active(name):
        return None
    ending = extension(name)
    found = _FALSE_ENDING.search(plain_name(name))
    if not found or found[1] not in (_HARMLESS_BEFORE_A_PAGE if ending in PAGES else _HARMLESS):
        return None
    category = "phishing" if ending in PAGES else "malware"
    return seen(name, posed=found[1], ending=ending, category=category)


@SIGNALS.each(
    "name.padded",
    "Its name is padded so that its real ending, .{ending}, is out of sight.",
    category="malware",
    learned=False,
)
def padded_name(artifact: Artifact) -> Sighting | None:
    name = _name(artifact)
    return (
        seen(name, ending=extension(name)) if _PADDING.search(name) and _is_active(name) else None
    )


@SIGNALS.each(
    "name.hides_runnable",
    "It is named as a .{ending} file, but it is a {content}.",
    category="malware",
    learned=False,
)
def hides_runnable(artifact: Artifact) -> Sighting | None:
    ending = extension(_name(artifact))
    if ending in _HARMLESS and (content := runnable_kind(artifact)):
        return seen(artifact.name, ending=ending, content=content)
    return None


@SIGNALS.each(
    "name.hides_other",
    "It is named as a .{ending} file, but its format is {content}.",
    learned=False,
)
def hides_other(artifact: Artifact) -> Sighting | None:
    """A web page or an archive called a PDF or a picture. Reports are often HTML named .xls."""
    if not artifact.file or (ending := extension(artifact.file.name)) not in MEDIA | {"pdf"}:
        return None
    if artifact.kind == "archive" or artifact.file.format in (PAGE.name, SVG.name):
        return seen(artifact.name, ending=ending, content=artifact.file.format)
    return None


@SIGNALS.each("name.runnable", "A double click on it starts a {content}.", learned=False)
def runnable(artifact: Artifact) -> Sighting | None:
    content = runnable_kind(artifact) if artifact.file else ""
    return seen(content=content) if content else None


def _is_active(name: str) -> bool:
    return bool(runnable_ending(name)) or extension(name) in PAGES


def _name(artifact: Artifact) -> str:
    return artifact.file.name if artifact.file else ""
