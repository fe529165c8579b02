"""Plain text, files that can do nothing, and files of no known format."""

import re
from collections.abc import Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.documents import extensions
from tellwhy.read.documents.document import Reading, whole_text
from tellwhy.read.documents.office_fields import DDE_FORMULA, add_dde
from tellwhy.read.links import find_links, has_scheme
from tellwhy.read.mail.message import read_message
from tellwhy.read.mail.quoted_source import add_quoted_source
from tellwhy.read.source import Source

_FOR_A_READER = extensions.PROSE | extensions.DOCUMENTS | extensions.SHORTCUTS
_FOR_A_SPREADSHEET = (_FOR_A_READER | {""}) - {"txt"}
_ADDRESS = re.compile(r"(?<![\w./])\d{1,3}+(?:\.\d{1,3}+){3}")
_FEWEST_RECORDS = 5
_SHOWN = 80
_SIGNED_DATA = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"
# The type of the signed content, closed at once, whether its length is stated or not.
_NO_CONTENT = (
    b"\x30\x0b\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01",
    b"\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01\x00\x00",
)


def read_text(source: Source) -> Iterator[Artifact]:
    """Links count in any text that is given on its own, but not in enclosed code or data."""
    ending = extensions.extension(source.name)
    if source.depth and ending and ending not in _FOR_A_READER:
        yield from read_inert(source)
        return
    reading, text = Reading(source), whole_text(source)
    reading.add_text(text)
    if ending in _FOR_A_SPREADSHEET and "|" in text and (formula := DDE_FORMULA.search(text)):
        add_dde(reading, formula[1], "formula")
    yield reading.artifact("file") if source.depth else _given_alone(reading, text)


def _given_alone(reading: Reading, text: str) -> Artifact:
    """Whoever scans a text file takes it for a list of links, a log or a message."""
    source = reading.source
    lines = [line for line in map(str.strip, reading.document.text.split("\n")) if line]
    if 2 * sum(map(_is_link, lines)) > len(lines):
        reading.document.link_list = True
        bare = (link for link in find_links(text, bare=True) if not has_scheme(link))
        reading.add_links(*(f"//{link}" for link in bare))
        return reading.artifact("file")
    if 2 * sum(bool(_ADDRESS.search(line)) for line in lines) > max(len(lines), _FEWEST_RECORDS):
        reading.fail(f"traffic or a log in an unknown layout, which starts “{lines[0][:_SHOWN]}”")
        return reading.artifact("file")
    artifact = reading.artifact("file")
    if lines and extensions.extension(source.name) in ("", "txt"):
        artifact.children = [read_message(f"\n{text}".encode(), source)]  # A body with no headers.
    add_quoted_source(artifact, text.encode(), source)
    return artifact


def _is_link(line: str) -> bool:
    return " " not in line and (has_scheme(line) or find_links(line, bare=True) == [line])


def read_inert(source: Source) -> Iterator[Artifact]:
    source.read_all()  # For the site's hash lists and YARA rules.
    yield Reading(source).artifact("file")


def read_smime(source: Source) -> Iterator[Artifact]:
    """A signature beside a message holds nothing; other S/MIME parts hold the message itself."""
    start = source.head[:256]
    is_beside = source.name.lower().endswith(".p7s") or any(mark in start for mark in _NO_CONTENT)
    if _SIGNED_DATA not in start[:20] or not is_beside:
        raise Unreadable("its content is encrypted or sealed with S/MIME")
    return read_inert(source)


def refuse_unknown(source: Source) -> Iterator[Artifact]:
    source.read_all()
    raise Unreadable("it is a binary file of no known format")
