"""The main streams of Word, Excel and PowerPoint 97-2003 ([MS-DOC], [MS-XLS], [MS-PPT])."""

import re
import struct
import zlib
from collections.abc import Iterator, Mapping

from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.documents.document import MAX_DOCUMENT_BYTES, Code, Reading
from tellwhy.read.documents.office_fields import add_dde, add_field

_URL_MONIKER = re.compile(
    re.escape(bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")) + rb"....((?:[^\0].|\0[^\0])*+)",
    re.DOTALL,
)
_PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xe0\xe1\xdb\xee]")
_PRINTABLE = re.compile(rb"[ -~]{4,}")

_WORD_97, _WORD_ENCRYPTED, _SECOND_TABLE = 0xC1, 0x0100, 0x0200
_ASSOCIATED_STRINGS_AT, _PIECE_TABLE_AT = 0x019A, 0x01A2
_ONE_BYTE_LETTERS = 0x40000000
_FIELD_MARKS = re.compile("([\x13\x14\x15])")

_FORMULA, _NAME, _PASSWORD, _CONTINUE, _SHEET = 0x06, 0x18, 0x2F, 0x3C, 0x85
_DRAWINGS, _STRINGS, _SUPPORTING_BOOK, _HYPERLINK = 0xEB, 0xFC, 0x01AE, 0x01B8
_MACRO_SHEET, _BUILT_IN_NAME = 1, 0x20
_AUTOMATIC_NAMES = {b"\1": "Auto_Open", b"\2": "Auto_Close"}
_LINK_IN_FORMULA = re.compile(rb"\x17(.)\0(?=(?i:https?)://)", re.DOTALL)

_SLIDE_RECORD = struct.Struct("<HHI")
_WIDE_TEXT, _NARROW_TEXT, _STRING, _OBJECT_STORAGE = 0x0FA0, 0x0FA8, 0x0FBA, 0x1011
_SLIDES_ENCRYPTED = bytes.fromhex("dfc4d1f3")

_FONT_NAME = re.compile(rb"\x08..[^\0]{40}", re.DOTALL)


def moniker_addresses(data: bytes) -> list[str]:
    return [_wide(address) for address in _URL_MONIKER.findall(data)]


def add_equation(reading: Reading, native: bytes) -> None:
    """The old Equation Editor copies a font's name into 36 bytes unchecked (CVE-2017-11882)."""
    if _FONT_NAME.search(native, 28, 120):
        reading.document.self_loading_objects.append("Equation.3")


def add_word(reading: Reading, streams: Mapping[str, bytes]) -> None:
    main = streams["worddocument"]
    version, flags = struct.unpack_from("<2xH6xH", main)
    if flags & _WORD_ENCRYPTED:
        return reading.fail_encrypted()
    if version < _WORD_97:
        raise Unreadable("documents of Word 95 and earlier cannot be opened")
    table = streams["1table" if flags & _SECOND_TABLE else "0table"]
    if template := _attached_template(_located(main, table, _ASSOCIATED_STRINGS_AT)):
        reading.add_remote_part("template", template)
    _add_text_and_fields(reading, _word_text(main, _located(main, table, _PIECE_TABLE_AT)))
    for name in ("data", "worddocument"):
        _add_pictures(reading, streams.get(name, b""))
    return None


def _located(main: bytes, table: bytes, entry: int) -> bytes:
    offset, size = struct.unpack_from("<II", main, entry)
    return table[offset : offset + size]


def _attached_template(strings: bytes) -> str:
    """The second string of the table; each is led by its length."""
    at = 8 + 2 * int.from_bytes(strings[6:8], "little")
    return _wide(strings[at + 2 : at + 2 + 2 * int.from_bytes(strings[at : at + 2], "little")])


def _word_text(main: bytes, pieces: bytes) -> str:
    at = 0
    while pieces[at] == 1:  # Formatting comes before the table itself.
        at += 3 + int.from_bytes(pieces[at + 1 : at + 3], "little")
    count = (len(pieces) - at - 9) // 12
    starts = struct.unpack_from(f"<{count + 1}I", pieces, at + 5)
    if list(starts) != sorted(starts) or starts[-1] > len(main):
        raise ValueError("its text is out of order")
    texts = []
    for index, (offset,) in enumerate(struct.iter_unpack("<2xI2x", pieces[at + 9 + 4 * count :])):
        letters = starts[index + 1] - starts[index]
        if offset & _ONE_BYTE_LETTERS:
            offset = (offset - _ONE_BYTE_LETTERS) // 2
            texts.append(main[offset : offset + letters].decode("cp1252", "replace"))
        else:
            texts.append(_wide(main[offset : offset + 2 * letters]))
    return "".join(texts)


def _add_text_and_fields(reading: Reading, text: str) -> None:
    """A field is 0x13, its instruction, 0x14, what is shown, and 0x15. Fields nest."""
    shown: list[str] = []
    instruction: list[str] = []
    depth, is_instruction = 0, False
    for piece in _FIELD_MARKS.split(text):
        if piece in ("\x13", "\x14", "\x15"):
            depth = max(depth + (piece == "\x13") - (piece == "\x15"), 0)
            is_instruction = piece != "\x14" and depth > 0
            if not depth:
                add_field(reading, "".join(instruction))
                instruction.clear()
        else:
            (instruction if is_instruction else shown).append(piece)
    reading.add_text("".join(shown).replace("\r", "\n").replace("\7", "\n"))


def add_workbook(reading: Reading, data: bytes) -> None:
    has_macro_sheet, trigger, strings = False, "", []
    for record, body in _workbook_records(data):
        if record == _PASSWORD:
            return reading.fail_encrypted()
        if record == _SHEET:
            has_macro_sheet |= body[5] == _MACRO_SHEET
        elif record == _NAME:
            trigger = _automatic_name(body) or trigger
        elif record == _HYPERLINK:
            reading.add_links(*moniker_addresses(body))
        elif record == _SUPPORTING_BOOK and body[:2] == b"\0\0":
            add_dde(
                reading, body[5:].replace(b"\0", b"").replace(b"\3", b" ").decode("latin-1"), "link"
            )
        elif record == _DRAWINGS:
            _add_pictures(reading, body)
        elif record == _STRINGS:
            strings += _PRINTABLE.findall(body)
        elif record == _FORMULA:
            for found in _LINK_IN_FORMULA.finditer(body):
                reading.add_links(body[found.end() :][: found[1][0]].decode("latin-1"))
    if has_macro_sheet:
        reading.add_macro(Code(b"\n".join(strings).decode(), trigger))
    return None


def _automatic_name(definition: bytes) -> str:
    """A name that starts a macro sheet, which is given by its number or is spelled out."""
    name = definition[14:].replace(b"\0", b"")  # Since Excel 97, a 0 or 1 gives its width first.
    if definition[0] & _BUILT_IN_NAME and name[:1] in _AUTOMATIC_NAMES:
        return _AUTOMATIC_NAMES[name[:1]]
    spelled = name.removeprefix(b"\1").decode("latin-1").lower()
    return next((n for n in _AUTOMATIC_NAMES.values() if spelled.startswith(n.lower())), "")


def _workbook_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record, joined with those that continue it."""
    at, current, bodies = 0, 0, list[bytes]()
    # Zeros pad the stream. They may also lie between sheets, which Excel finds by their offsets.
    end = min(len(data.rstrip(b"\0")), len(data) - 3)
    while at < end:
        record, size = struct.unpack_from("<HH", data, at)
        at += 4 + size
        if record != _CONTINUE and not record == current == _DRAWINGS:
            yield current, b"".join(bodies)
            current, bodies = record, []
        bodies.append(data[at - size : at])
    yield current, b"".join(bodies)


def add_presentation(reading: Reading, streams: Mapping[str, bytes]) -> Iterator[bytes]:
    """Note the text and links, and yield the compound file of each macro project and object."""
    if streams.get("current user", b"").startswith(_SLIDES_ENCRYPTED, 12):
        reading.fail_encrypted()
        return
    data, at = streams["powerpoint document"], 0
    while at + _SLIDE_RECORD.size <= len(data):
        version, record, size = _SLIDE_RECORD.unpack_from(data, at)
        at += _SLIDE_RECORD.size
        if version & 0x0F == 0x0F:  # A container, whose records follow.
            continue
        body, at = data[at : at + size], at + size
        if record in (_WIDE_TEXT, _STRING):
            reading.add_text(_wide(body))
        elif record == _NARROW_TEXT:
            reading.add_text(body.decode("latin-1"))
        elif record == _OBJECT_STORAGE:
            yield inflated(body[4:]) if version >> 4 else body
    _add_pictures(reading, streams.get("pictures", b""))


def inflated(packed: bytes) -> bytes:
    data = zlib.decompressobj().decompress(packed, MAX_DOCUMENT_BYTES)
    if len(data) == MAX_DOCUMENT_BYTES:
        raise Unreadable(f"a part of it passes the limit of {MAX_DOCUMENT_BYTES // MEGABYTE} MB")
    return data


def _add_pictures(reading: Reading, data: bytes) -> None:
    """A picture lies whole at the end of a record, after one or two ids and a tag byte."""
    at = 0
    while found := _PICTURE.search(data, at):
        start, at = found.span()
        for lead in (17, 33):
            header = data[max(start - lead - _SLIDE_RECORD.size, 0) : max(start - lead, 0)]
            if header[2:4] in (b"\x1d\xf0", b"\x1e\xf0", b"\x2a\xf0"):
                at = max(at, start - lead + int.from_bytes(header[4:], "little"))
                reading.add_file("picture", data[start:at])
                break


def _wide(data: bytes) -> str:
    return data.decode("utf-16-le", "replace")
