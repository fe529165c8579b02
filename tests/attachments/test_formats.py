"""What the formats' specifications allow, beyond what their usual writers do."""

import io
import struct
import zipfile
import zlib

import pytest

from tests.attachments import builders as b
from tests.attachments.builders import BAD, DROPPER
from tests.attachments.containers import compound_file, zip_of

RISKY = "this.exportDataObject({nLaunch: 2})"
DDE = b.word_field('DDEAUTO cmd.exe "/k calc"')
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
MAIN_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
MACRO_SHEET = (0x85, b"\0\0\0\0\0\1\1\0M")
AUTO_OPEN = (0x18, b"\x20" + bytes(14) + b"\1")


def fired(result):
    return {reason.id for reason in result.reasons}


def names(result):
    return [child.name for child in result.children]


def pdf_script(data, entries=""):
    return b.pdf_opening("/S/JavaScript/JS 6 0 R", objects=[b.pdf_stream(data, entries)])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_a_pdf_script_is_read_in_any_unicode_form(scanner, encoding):
    data = f"\ufeff{RISKY}".encode(encoding.removesuffix("-sig"))
    assert "pdf.risky_script" in fired(scanner.scan(pdf_script(data)))


@pytest.mark.parametrize(
    ("data", "entries", "cause"),
    [
        (zlib.compress(b"\0a"), "/Filter/FlateDecode/DecodeParms<</Predictor 12>>", "Predictor"),
        (b"not deflated", "/Filter/FlateDecode", "script in it is damaged"),
    ],
)
def test_a_pdf_script_that_cannot_be_unpacked_costs_only_itself(scanner, data, entries, cause):
    script = b.pdf_stream(data, entries)
    result = scanner.scan(b.pdf(BAD, catalog="/OpenAction<</JS 6 0 R>>", objects=[script]))
    assert cause in result.error
    assert names(result) == [BAD]


def test_a_relative_link_in_a_pdf_starts_from_its_base(scanner):
    data = b.pdf(links=["login"], catalog="/URI<</Base(https://bad.example/)>>")
    assert names(scanner.scan(data)) == [BAD]


def test_a_launch_action_may_name_its_file_for_one_system(scanner):
    data = b.pdf_opening("/S/Launch/F<</DOS(calc.exe)>>")
    assert "command.starts_program" in fired(scanner.scan(data))


def second_page(entries):
    """A PDF whose second page has these entries. They may draw object 7, which is a QR code."""
    code = b.qr_image(BAD, 1)
    size = f"/Width {code.width}/Height {code.height}"
    resources = "/Resources<</XObject<</I 7 0 R>>>>"
    objects = [
        f"<</Type/Page/Parent 2 0 R/MediaBox[100 200 695 1042]{resources}{entries}>>",
        b.pdf_stream(
            code.tobytes(), f"/Subtype/Image{size}/ColorSpace/DeviceGray/BitsPerComponent 8"
        ),
        b.pdf_stream(b"70 0 0 70 150 900 cm /I Do"),
        b.pdf_stream(b"/I Do", f"/Subtype/Form/BBox[0 0 1 1]{resources}"),
    ]
    return b.pdf(objects=objects).replace(b"/Count 1/Kids[3 0 R ", b"/Count 2/Kids[3 0 R 6 0 R")


@pytest.mark.parametrize(
    "entries",
    [
        *(f"/Contents 8 0 R/Rotate {degrees}" for degrees in (0, 90, 180, 270)),
        "/Annots[<</Subtype/Stamp/Rect[300 300 370 370]/AP<</N 9 0 R>>>>]",
    ],
)
def test_a_code_on_a_later_page_is_found(scanner, entries):
    assert names(scanner.scan(second_page(entries))) == [BAD]


@pytest.mark.parametrize(("checked", "name"), [(b"a.txt", "a.ps1"), (b"renamed", "a.txt")])
def test_a_zip_member_goes_by_its_unicode_name_while_that_is_current(scanner, checked, name):
    entry, packed = zipfile.ZipInfo("a.txt"), io.BytesIO()
    entry.extra = struct.pack("<2HBI", 0x7075, 10, 1, zlib.crc32(checked)) + b"a.ps1"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(entry, DROPPER)
    assert names(scanner.scan(packed.getvalue())) == [name]


@pytest.mark.parametrize("front", [b.logo(), b.pdf(), b"ID3\3\0", b"Hello " * 20_000], ids=len)
def test_a_zip_is_read_whatever_is_put_in_front_of_it(scan, front):
    assert scan("bill.zip", front + zip_of({"run.ps1": DROPPER})).verdict == "malicious"


@pytest.mark.parametrize("name", ["a/b.xml", "a/b.dat", "word/document.xml"])
def test_the_main_part_of_an_office_file_may_have_any_name(scanner, name):
    parts = {
        "[Content_Types].xml": f'<Types><Override ContentType="{MAIN_TYPE}"/></Types>',
        name: f'<w:document xmlns:w="{WORD}">{DDE}</w:document>',
    }
    assert "command.starts_program" in fired(scanner.scan(zip_of(parts)))


def test_other_packages_of_the_same_build_stay_archives(scanner):
    parts = {"[Content_Types].xml": "<Types/>", "_rels/.rels": "<Relationships/>", "a.nuspec": ""}
    assert scanner.scan(zip_of(parts)).kind == "archive"


@pytest.mark.parametrize(
    "parts",
    [
        {"XL/MacroSheets/a.BIN": "EXEC".encode("utf-16-le")},
        {"xl/a.xml": f"<!--{' ' * 2000}--><macrosheet><c><f>EXEC(1)</f></c></macrosheet>"},
    ],
)
def test_a_macro_sheet_is_found_however_it_is_stored(scanner, parts):
    data = b.xlsx(names='<definedName name="Auto_Open"/>', parts=parts)
    assert "macro.starts_by_itself" in fired(scanner.scan(data))


def test_a_formula_may_be_in_lower_case(scanner):
    assert names(scanner.scan(b.xlsx(f'<c><f>hyperlink("{BAD}")</f></c>'))) == [BAD]


@pytest.mark.parametrize(
    "records",
    [
        [MACRO_SHEET, (0x18, bytes(15) + b"auto_open7")],
        [MACRO_SHEET, (0x18, bytes(14) + b"\1" + "AUTO_OPEN".encode("utf-16-le"))],
        [MACRO_SHEET, (0x18, b"\x20" + bytes(13) + b"\1")],
        [(0, b""), MACRO_SHEET, AUTO_OPEN],
    ],
)
def test_an_old_workbook_that_starts_its_macros_is_seen(scanner, records):
    assert "macro.starts_by_itself" in fired(scanner.scan(b.xls(*records)))


def test_a_comment_in_a_macro_ends_at_a_carriage_return(scanner):
    data = b.docx(macro="' Tidies up\rSub AutoOpen()\rEnd Sub")
    assert "macro.starts_by_itself" in fired(scanner.scan(data))


def test_an_embedded_file_goes_by_its_unicode_name(scanner):
    path = "C:\\Temp\\счёт.js"
    wide = struct.pack("<I", len(path)) + path.encode("utf-16-le")
    data = compound_file({"\1Ole10Native": b.sized(b.packaged("????.txt", b"1") + wide)})
    assert names(scanner.scan(data)) == ["счёт.js"]
