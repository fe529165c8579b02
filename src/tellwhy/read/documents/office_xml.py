"""The XML of Office and OpenDocument files, whether in a package or saved as one flat file."""

import binascii
import re
from collections.abc import Iterator
from xml.parsers import expat

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.documents import office_binary, ole, vba
from tellwhy.read.documents.document import Code, Reading, whole
from tellwhy.read.documents.office_fields import add_dde, add_field, add_formula
from tellwhy.read.source import Source

MAX_TAGS = 5_000_000
_REMOTE_ROLES = {
    "attachedTemplate": "template",
    "oleObject": "object",
    "frame": "frame",
    "subDocument": "document",
    "image": "picture",
}
_TEXT, _INSTRUCTIONS = ("t", "p", "h", "span", "Data"), ("instrText", "delInstrText")
_KEPT_WHOLE = ("f", "module", "binData", "binaryData")
_LINE_ENDS = ("p", "h", "si", "c", "br", "tab", "Data")
_TELLING_ELEMENT = re.compile(rb"[<:](?:t|p|data)[\s>]")
_TELLING_WORDS = (
    b"instrtext", b"fldsimple", b"ddelink", b"module", b"definedname", b"macrosheet", b"targetmode",
    b"hyperlink(", b"href", b"event-listener", b"bindata", b"binarydata", b"|", b"&#", b"\0",
)  # fmt: skip
_AUTOMATIC_NAME = re.compile(r"Auto_(?:Open|Close)", re.IGNORECASE)
_AUTOMATIC_EVENTS = ("dom:load", "office:load-finished", "office:start-app")
_WIDE_STRING = re.compile(rb"(?:[ -~]\0){3,}+")
_DDE_RECORD = re.compile(rb"\xe8\x02[\x80-\xff]?.\x01\0", re.DOTALL)
_ACTIVE_MIME, _ACTIVE_MIME_HEADER = b"ActiveMime", 50


def read(source: Source) -> Iterator[Artifact]:
    reading = Reading(source)
    xml = OfficeXml(reading)
    with reading.part():
        xml.read(source.name, whole(source))
    xml.finish()
    yield reading.artifact("document")


def add_binary_part(reading: Reading, name: str, data: bytes) -> None:
    """Macro projects and objects belong to the document. Any other part is a child."""
    if data.startswith(_ACTIVE_MIME):
        data = office_binary.inflated(data[_ACTIVE_MIME_HEADER:])
    is_compound = data.startswith(ole.OLE_MARK)
    if name.lower().endswith("vbaproject.bin"):
        if not (is_compound and ole.add_compound_file(reading, data)):
            vba.add_macro(reading, data[: vba.MAX_SOURCE_MB * MEGABYTE].decode("latin-1"))
            reading.fail("its macro project is damaged")
    elif is_compound and not name.lower().endswith((".msg", ".msi")):
        ole.add_compound_file(reading, data)
    else:
        reading.add_file(name, data)


class OfficeXml:
    """Reads any part in one pass. Elements are known by their local names, whatever the prefix."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._tags_left = MAX_TAGS
        self._text: list[str] = []
        self._instruction: list[str] = []
        self._kept: list[str] = []
        self._sink: list[str] | None = None
        self._open_fields = 0
        self._part_name = ""
        self._in_macro_sheet = False
        self._macros: list[str] = []
        self._trigger = ""

    def read(self, name: str, data: bytes) -> None:
        if not _is_worth_parsing(data.lower()):
            return
        self._tags_left -= data.count(b"<")
        if self._tags_left < 0:
            raise Unreadable(f"its XML passes the limit of {MAX_TAGS:,} tags")
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = _refuse_entities
        self._part_name, self._sink, self._in_macro_sheet = name, None, False
        try:
            parser.Parse(data, True)
        finally:
            self._end_field()
            self._reading.add_text("".join(self._text))
            self._text.clear()

    def read_binary_workbook_part(self, name: str, data: bytes) -> None:
        """In an .xlsb file, the same things are records whose strings are plain to see."""
        strings = [found.decode("utf-16-le") for found in _WIDE_STRING.findall(data)]
        if "macrosheets" in name:
            self._macros += ["(macro sheet)", *strings]
        elif _DDE_RECORD.match(data):
            add_dde(self._reading, " ".join(strings[:2]), "link")
        elif found := _AUTOMATIC_NAME.search(" ".join(strings)):
            self._trigger = found[0]

    def finish(self) -> None:
        """Join macro sheets and Basic modules with what starts them, which lies in another part."""
        if self._macros:
            self._reading.add_macro(Code("\n".join(self._macros), self._trigger))

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name in _TEXT:
            self._sink = self._text
        elif name in _INSTRUCTIONS:
            self._sink = self._instruction
        elif name in _KEPT_WHOLE:
            self._sink = self._kept
        elif name == "macrosheet":
            self._in_macro_sheet = True
        if attributes and name != "c":
            self._note(name, {key.rpartition(":")[2]: value for key, value in attributes.items()})

    def _characters(self, text: str) -> None:
        if self._sink is not None:
            self._sink.append(text)

    def _end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        if name in _LINE_ENDS:
            self._text.append("\n")
        elif name in _KEPT_WHOLE:
            content = "".join(self._kept)
            self._kept.clear()
            self._add_kept(name, content)
        if not tag.startswith("text:") or name in _LINE_ENDS:  # There, text goes on after a span.
            self._sink = None

    def _add_kept(self, element: str, content: str) -> None:
        if element.startswith("bin"):
            with self._reading.part():
                add_binary_part(self._reading, self._part_name, binascii.a2b_base64(content))
        elif element == "module" or self._in_macro_sheet:
            self._macros.append(content)
        else:
            add_formula(self._reading, content)

    def _note(self, element: str, attributes: dict[str, str]) -> None:
        reading, get = self._reading, attributes.get
        match element:
            case "Relationship" if get("TargetMode") == "External":
                self._add_external(get("Type", "").rpartition("/")[2], get("Target", ""))
            case "a" | "hlink" | "Cell" | "table-cell":
                reading.add_links(get("href") or get("dest") or get("HRef", ""))
                add_formula(reading, get("Formula") or get("formula", ""))
            case "object" | "object-ole" | "floating-frame" if ":" in get("href", ""):
                reading.add_remote_part("object", attributes["href"])
            case "fldSimple":
                self._instruction.append(f" {get('instr', '')} ")
            case "fldChar":
                self._open_fields += {"begin": 1, "end": -1}.get(get("fldCharType", ""), 0)
                if self._open_fields <= 0:
                    self._end_field()
            case "ddeLink":
                add_dde(reading, f"{get('ddeService', '')} {get('ddeTopic', '')}", "link")
            case "definedName" if found := _AUTOMATIC_NAME.search(get("name", "")):
                self._trigger = found[0]
            case "event-listener" if get("event-name") in _AUTOMATIC_EVENTS:
                self._trigger = "the Open Document event"
            case "part" | "binData":
                self._part_name = get("name", "").lstrip("/")

    def _add_external(self, relation: str, target: str) -> None:
        if relation in _REMOTE_ROLES:
            self._reading.add_remote_part(_REMOTE_ROLES[relation], target)
        else:
            self._reading.add_links(target)

    def _end_field(self) -> None:
        add_field(self._reading, "".join(self._instruction))
        self._instruction.clear()
        self._open_fields = 0


def _is_worth_parsing(xml: bytes) -> bool:
    """Most of a workbook is numbers, and most other parts are styles."""
    return any(word in xml for word in _TELLING_WORDS) or bool(_TELLING_ELEMENT.search(xml))


def _refuse_entities(*declaration: object) -> None:
    raise Unreadable("its XML declares entities, which Office does not allow")
