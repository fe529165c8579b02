"""OLE compound files: Office 97-2003 documents, macro projects and embedded objects."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read import formats, worker
from tellwhy.read.documents import office_binary, vba
from tellwhy.read.documents.document import Command, Reading, whole
from tellwhy.read.documents.ole_streams import OFFICE_STREAMS, OUTLOOK_STREAM
from tellwhy.read.source import Format, Source

OLE_MARK = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_MESSAGE = Format("msg", "mail", "tellwhy.read.mail.msg:read")
_INSTALLER_NAMES = re.compile("[\u3800-\u4840]{3}")  # Windows Installer packs its names so.
_LINKED_FILE = b"\0\0\1\0"
_WHOLE_FILES = ("package", "contents", "package_stream")

Streams = dict[str, bytes]


def read(source: Source) -> Iterator[Artifact]:
    streams, problem = _streams(source, whole(source))
    if list(streams) == [OUTLOOK_STREAM]:
        yield from formats.read(source, _MESSAGE)
    elif not streams and source.name.lower().endswith(".msg"):
        yield Artifact("mail", source.name, error=problem or "the Outlook file holds no message")
    else:
        reading = Reading(source)
        reading.fail(problem)
        if not _add_streams(reading, streams, 0) and not problem:
            is_installer = any(map(_INSTALLER_NAMES.match, streams))
            kind = "Windows Installer files" if is_installer else "OLE files of this kind"
            reading.fail(f"{kind} cannot be opened")
        yield reading.artifact("document")


def add_compound_file(reading: Reading, data: bytes, depth: int = 1) -> bool:
    """Read a compound file that is part of a document, and say whether its kind is known."""
    if depth > limits.NESTING:
        raise Unreadable(limits.TOO_DEEP)
    reading.source.budget.spend(len(data))
    streams, problem = _streams(reading.source, data)
    reading.fail(problem)
    return _add_streams(reading, streams, depth)


def add_packaged_file(reading: Reading, package: bytes) -> None:
    """Unwrap a file that was dragged into a document (the Packager's format)."""
    label, path, rest = package[2:].split(b"\0", 2)
    if rest.startswith(_LINKED_FILE):
        line = rest[len(_LINKED_FILE) + 2 :].partition(b"\0")[0].decode("cp1252", "replace")
        reading.add_command(Command(line, "an embedded object"))
        return
    (temporary_size,) = struct.unpack_from("<I", rest, 4)
    temporary, at = rest[8 : 7 + temporary_size], 8 + temporary_size
    (size,) = struct.unpack_from("<I", rest, at)
    data, wide = rest[at + 4 : at + 4 + size], rest[at + 4 + size :]
    # The label is only shown. The file is saved, and so opened, under the name in its path, which
    # may be given again in UTF-16.
    end = 4 + 2 * int.from_bytes(wide[:4], "little")
    wide_path = wide[4:end].decode("utf-16-le", "replace") if end <= len(wide) else ""
    saved_as = wide_path or (temporary or path or label).decode("cp1252", "replace")
    reading.add_file(saved_as.rpartition("\\")[2], data)


def _streams(source: Source, data: bytes) -> tuple[Streams, str]:
    task = "tellwhy.read.documents.ole_streams:streams"
    outcome = worker.run(source.budget, task, tuple[str, bytes], data)
    return dict(outcome.parts), outcome.problem


def _add_streams(reading: Reading, streams: Streams, depth: int) -> bool:
    """Read each storage, and say whether any was of a known kind."""
    storages: dict[str, Streams] = defaultdict(dict)
    for path, data in streams.items():
        storage, _, name = path.rpartition("/")
        storages[storage][name] = data
    known = False
    for storage, held in storages.items():
        known |= storage.endswith("vba") or "\1ole10native" in held or "encryptedpackage" in held
        known |= not OFFICE_STREAMS.isdisjoint(held)
        with reading.part():
            _add_storage(reading, storage, held, depth)
    return known


def _add_storage(reading: Reading, path: str, streams: Streams, depth: int) -> None:
    if path.rpartition("/")[2] == "vba" or "_vba_project" in streams:
        for code in vba.module_sources(streams):
            vba.add_macro(reading, code)
    if "encryptedpackage" in streams:
        reading.fail_encrypted()
    if package := streams.get("\1ole10native"):
        _add_native_data(reading, package[4:])
    for address in office_binary.moniker_addresses(streams.get("\1ole", b"")):
        reading.add_remote_part("object", address)
    if equation := streams.get("equation native"):
        office_binary.add_equation(reading, equation)
    for name in _WHOLE_FILES:
        if streams.get(name, b"").startswith((b"PK\3\4", b"%PDF")):
            reading.add_file("embedded document", streams[name])
    if "worddocument" in streams:
        office_binary.add_word(reading, streams)
    if workbook := streams.get("workbook") or streams.get("book"):
        office_binary.add_workbook(reading, workbook)
    if "powerpoint document" in streams:
        for embedded in office_binary.add_presentation(reading, streams):
            add_compound_file(reading, embedded, depth + 1)


def _add_native_data(reading: Reading, data: bytes) -> None:
    if data.startswith(b"\2\0"):
        add_packaged_file(reading, data)
    else:  # Another program's own data, such as a Paint picture.
        reading.add_file("embedded object", data)
