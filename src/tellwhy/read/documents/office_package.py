"""Office Open XML and OpenDocument files: zips of XML, with macros, objects and pictures."""

import re
from collections.abc import Iterable

from tellwhy.core.artifact import Artifact
from tellwhy.read.archives.members import Member
from tellwhy.read.archives.unpacking import Unpacker
from tellwhy.read.documents import extensions
from tellwhy.read.documents.document import Reading
from tellwhy.read.documents.office_xml import OfficeXml, add_binary_part
from tellwhy.read.documents.ole import OLE_MARK
from tellwhy.read.source import Source

_XML_ENDINGS = ("xml", "rels", "vml", "rdf")
_OFFICE_NAMESPACE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+<[^\0]*?//(?:schemas\.openxmlformats\.org|purl\.oclc\.org/ooxml)/"
)
_ENCRYPTED_OPEN_DOCUMENT = b":encryption-data"
# Binary sheets, printer settings, fonts and previews, which Office only draws or counts with.
_DRAWN_ONLY = re.compile(
    r"mimetype|layout-cache|(?:Thumbnails|ObjectReplacements|\[trash\])/.*|docProps/thumbnail.*"
    r"|.*/(?:printerSettings|attachedToolbars|customProperty|vbaProjectSignature)\w*\.bin"
    r"|.*\.(?:odttf|fntdata|wdp|svm|sigs)|xl/(?!embeddings/|activeX/|vbaProject).*\.bin",
    re.IGNORECASE,
)
_BINARY_WORKBOOK_PART = re.compile(
    r"xl/(?:workbook|macrosheets/\w++|externalLinks/\w++)\.bin", re.IGNORECASE
)
_MARKED = (OLE_MARK, b"MZ", b"PK\3\4", b"{\\rt")


def read_package(source: Source, members: Iterable[Member]) -> Artifact:
    reading, unpacker = Reading(source), Unpacker(source)
    xml = OfficeXml(reading)
    # The manifest says whether an OpenDocument file is encrypted, and macros matter most.
    for member in sorted(members, key=lambda m: ("manifest" not in m.name, "vba" not in m.name)):
        reading.document.encrypted |= member.encrypted
        with reading.part():
            _add_part(reading, xml, member.name, unpacker.read(member))
        if reading.document.encrypted or source.budget.parts < 0:
            break
    xml.finish()
    return reading.artifact("document")


def _add_part(reading: Reading, xml: OfficeXml, name: str, data: bytes) -> None:
    if name == "META-INF/manifest.xml" and _ENCRYPTED_OPEN_DOCUMENT in data:
        reading.fail_encrypted()
        return
    is_xml, is_records = _is_xml(name, data), _BINARY_WORKBOOK_PART.fullmatch(name)
    is_own = is_xml or is_records or not data or _DRAWN_ONLY.fullmatch(name)
    if data.startswith(_MARKED) or not is_own:
        add_binary_part(reading, name, data)
        return
    reading.source.budget.spend(len(data))
    if is_xml:
        xml.read(name, data)
    elif is_records:
        xml.read_binary_workbook_part(name.lower(), data)


def _is_xml(name: str, data: bytes) -> bool:
    """Office goes by a part's declared type, so its XML may have any ending."""
    ending = extensions.extension(name)
    if ending in _XML_ENDINGS:
        return True
    return ending not in extensions.PAGES and _OFFICE_NAMESPACE.match(data) is not None
