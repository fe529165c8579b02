from html import escape
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from tests.attachments import builders as b
from tests.attachments.builders import BAD, FINE
from tests.attachments.containers import compound_file, zip_of
from tests.attachments.samples import ORDINARY, TRICKS


@pytest.mark.parametrize("name", TRICKS)
def test_each_trick_is_flagged_for_its_own_reason(scan, name):
    data, verdict, rule = TRICKS[name]
    result = scan(name, data)
    assert rule in [reason.id for reason in result.reasons]
    assert (result.verdict, result.complete) == (verdict, True)


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_are_benign_and_read_whole(scan, name):
    result = scan(name, ORDINARY[name])
    assert (result.verdict, result.complete) == ("benign", True)


@pytest.mark.parametrize("name", ["launch.pdf", "login.html", "runs.doc", "command.lnk", "bad.url"])
def test_content_is_recognised_without_a_name(scanner, name):
    data, verdict, _ = TRICKS[name]
    assert scanner.scan(data).verdict == verdict


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["login.html", "redirect.svg", "lure.ics", "bad.url", "dde.csv"])
def test_text_formats_are_read_as_windows_saves_them(scanner, name, encoding):
    data, verdict, _ = TRICKS[name]
    assert scanner.scan(data.decode().encode(encoding)).verdict == verdict


@pytest.mark.parametrize("line_end", [b"\n", b"\r"])
@pytest.mark.parametrize("name", ["lure.ics", "bad.url"])
def test_any_line_end_will_do(scanner, name, line_end):
    data, verdict, _ = TRICKS[name]
    assert scanner.scan(data.replace(b"\r\n", line_end)).verdict == verdict


def test_a_link_appears_once_and_a_file_beside_the_document_is_none(scan):
    data = b.docx(f"See {FINE}.", external=[("hyperlink", FINE), ("hyperlink", "notes.zip")])
    assert [(c.kind, c.name) for c in scan("a.docx", data).children] == [("url", FINE)]


def test_a_smuggled_file_is_a_child_under_its_saved_name(scan):
    result = scan("a.html", b.smuggling_page("bill.zip", zip_of({"bill.ps1": b.DROPPER})))
    assert [(part.name, part.verdict) for part in result.walk()][:3] == [
        ("a.html", "malicious"),
        ("bill.zip", "malicious"),
        ("bill.ps1", "malicious"),
    ]


def _through_transparency(code):
    clear = Image.new("RGBA", code.size)
    clear.putalpha(ImageOps.invert(code))
    return b.saved(clear)


def _in_a_photograph(code):
    photograph = Image.radial_gradient("L").resize((2400, 1600))
    photograph.paste(code.resize((300, 300)), (1500, 900))
    return b.saved(photograph, "JPEG")


def _at_the_end_of_an_animation(code):
    blank = Image.new("L", code.size, 200)
    return b.saved(blank, "GIF", save_all=True, append_images=[code], duration=50)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda code: b.saved(code.resize((code.width // 4,) * 2, Image.Resampling.NEAREST)),
        lambda code: b.saved(ImageOps.invert(code)),
        lambda code: b.saved(code.rotate(30, expand=True, fillcolor=255), "WEBP"),
        _through_transparency,
        _in_a_photograph,
        _at_the_end_of_an_animation,
    ],
)
def test_qr_codes_are_found_however_they_are_shown(scan, disguise):
    assert [child.name for child in scan("a", disguise(b.qr_image(BAD))).children] == [BAD]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Rar!\x1a\x07\x01\x00" + bytes(50), "RAR"),
        (bytes.fromhex("e4525c7b8cd8a74daeb1") + bytes(50), "OneNote"),
        (bytes(range(256))[1:], "no known format"),
        (b.encrypted_pdf(), "encrypted"),
        (compound_file({"EncryptedPackage": b"x"}), "encrypted"),
        (b.xls((0x2F, b"\1\0")), "encrypted"),
        (compound_file({"\u4840\u3f7f\u4164": b"x"}), "Windows Installer"),
        (b"%PDF-1.4\n1 0 obj", "damaged"),
        (b.logo()[:20] + b"\xff" * 20, "damaged"),
        (b.docx(parts={"word/a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><t>&b;</t>'}), "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_opened_is_unscanned_by_name(scan, data, cause):
    result = scan("file", data)
    assert result.verdict == "unscanned"
    assert cause in result.error


def test_a_broken_part_does_not_hide_a_macro(scan):
    data = b.docx(macro="Sub AutoOpen()\nEnd Sub", parts={"word/a.xml": "<t>broken"})
    result = scan("a.docm", data)
    assert (result.verdict, result.complete) == ("suspicious", False)


@pytest.mark.parametrize(
    ("name", "verdict"), [("account-on-hold", "malicious"), ("receipt", "benign")]
)
def test_mail_on_a_saved_show_original_page_is_judged_as_mail(scan, name, verdict):
    raw = (Path(__file__).parents[2] / "examples" / "mail" / f"{name}.eml").read_text("utf-8")
    page = f"<html><h1>Original message</h1><pre>a: sample</pre><pre>{escape(raw)}</pre></html>"
    result = scan("original.html", page.encode())
    assert [child.verdict for child in result.children if child.kind == "mail"] == [verdict]
    assert result.verdict == verdict
