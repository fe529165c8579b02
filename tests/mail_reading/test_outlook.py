import struct

import compressed_rtf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.read.html import read_html
from tellwhy.read.inputs import read_input
from tellwhy.read.mail.rtf import rtf_to_html
from tests.attachments.containers import compound_file
from tests.mail_reading.builders import enclosed, links, mail_of, multipart, part, read_one

ATTACHMENT = "__attach_version1.0_#00000000/"
EMBEDDED = f"{ATTACHMENT}__substg1.0_3701000D/"
WRAPPED_HTML = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}\htmlrtf {\b only"
    rb' for Word\htmlrtf0 Gr\'fc\'dfe {\*\htmltag84 <a href="http://lure.example/">}\u8364?5'
    rb"{\*\htmltag92 </a>}\htmlrtf }\htmlrtf0 }"
)


def storage(properties, prefix="", header=32, code_page=1252):
    streams = {
        "__properties_version1.0": bytes(header) + struct.pack("<HH4xI4x", 3, 0x3FFD, code_page)
    }
    for id, value in properties.items():
        form, data = (
            ("001F", value.encode("utf-16le")) if isinstance(value, str) else ("0102", value)
        )
        streams[f"__substg1.0_{id:04X}{form}"] = data
    return {prefix + name: data for name, data in streams.items()}


def test_transport_headers_and_html_wrapped_in_rich_text():
    headers = "Authentication-Results: mx.example.org; spf=fail\r\nFrom: Bank <a@evil.example>\r\n"
    properties = {0x0037: "On hold", 0x007D: headers, 0x1009: compressed_rtf.compress(WRAPPED_HTML)}
    artifact = read_one(compound_file(storage(properties)))
    mail = artifact.content
    assert (artifact.name, str(mail.sender), mail.text) == (
        "On hold",
        "Bank <a@evil.example>",
        "Grüße €5",
    )
    assert mail.headers.get("authentication-results").endswith("spf=fail")
    assert links(artifact) == ["http://lure.example/"]


def test_mail_that_never_left_exchange_has_its_sender_in_properties():
    properties = {0x0C1A: "Desk, Help", 0x0C1F: "/O=ORG/CN=HELP", 0x5D01: "help@example.org"}
    assert (
        str(mail_of(compound_file(storage(properties))).sender) == "Desk, Help <help@example.org>"
    )


def test_a_signed_part_does_not_displace_other_files():
    signed = multipart(part("Signed words"), subtype="signed")
    streams = storage({0x0037: "Hi"})
    for number, file in enumerate(
        [{0x3707: "a.txt", 0x3701: b"words"}, {0x370E: "multipart/signed", 0x3701: signed}]
    ):
        streams |= storage(file, ATTACHMENT.replace("0/", f"{number}/"), header=8)
    mail = mail_of(compound_file(streams))
    assert (mail.text, [file.name for file in mail.attachments]) == ("Signed words", ["a.txt"])


def test_old_files_hold_text_in_a_code_page():
    streams = storage({}, code_page=1251) | {"__substg1.0_1000001E": "Привет".encode("cp1251")}
    assert mail_of(compound_file(streams)).text == "Привет"


def test_a_nested_message_is_a_child():
    inner = storage({0x0037: "Inner", 0x1000: "See http://lure.example/"}, EMBEDDED, 24)
    streams = storage({0x0037: "Outer"}) | storage({}, ATTACHMENT, 8) | inner
    (child,) = enclosed(read_one(compound_file(streams)))
    assert (child.name, child.content.enclosed, links(child)) == (
        "Inner",
        True,
        ["http://lure.example/"],
    )


def test_an_attached_file_is_a_child():
    streams = storage({0x0037: "Hi"}) | storage(
        {0x3707: "notes.txt", 0x3701: b"words"}, ATTACHMENT, 8
    )
    assert [child.name for child in read_one(compound_file(streams)).children] == ["notes.txt"]


def test_signed_mail_is_opened():
    signed = {0x370E: "multipart/signed", 0x3701: multipart(part("Signed words"), subtype="signed")}
    streams = storage({0x0037: "Hi"}) | storage(signed, ATTACHMENT, 8)
    assert mail_of(compound_file(streams)).text == "Signed words"


def test_damaged_rich_text_leaves_the_plain_body_and_says_so():
    artifact = read_one(compound_file(storage({0x1000: "Plain", 0x1009: b"x" * 40})))
    assert (artifact.content.text, artifact.unread) == ("Plain", ["its rich text is damaged"])


def test_a_cut_file_is_not_read_as_whole():
    whole = compound_file(storage({0x0037: "Hi", 0x1000: "words " * 300}))
    (artifact,) = read_input(whole[: len(whole) // 2])
    assert artifact.error


@pytest.mark.parametrize(
    ("rtf", "text"),
    [
        (rb"{\rtf1{\info{\title no}}{\*\generator no}one\par two <b> \{\}}", "one\ntwo <b> {}"),
        (rb"{\rtf1{\fonttbl{\f1\fcharset134 SimSun;}}\f1\'c4\'e3\'ba\'c3}", "你好"),
        (rb"{\rtf1\uc2\u-10179??\u-8704??!}", "😀!"),
        (rb"{\rtf1{\pict\bin3 {{{}\b\i0 shown{\*\unknown\b not}}", "shown"),
    ],
)
def test_rich_text(rtf, text):
    assert read_html(rtf_to_html(rtf)).text == text


def test_a_rich_text_link_keeps_its_label():
    rtf = rb'{\rtf1{\field{\*\fldinst{HYPERLINK "http://lure.example/"}}{\fldrslt{your bank}}} end}'
    page = read_html(rtf_to_html(rtf))
    assert [(link.target, link.text) for link in page.links] == [
        ("http://lure.example/", "your bank")
    ]


RTF_PIECES = [
    b"{",
    b"}",
    b"\\",
    b"\\*",
    b"\\'e",
    b"\\u55357",
    b"\\uc-1",
    b"\\ansicpg0",
    b"\\fldrslt",
    b"x",
]


@given(st.lists(st.sampled_from(RTF_PIECES)))
def test_damaged_rich_text_never_loses_what_came_before(pieces):
    assert read_html(rtf_to_html(b"{\\rtf1 start " + b"".join(pieces))).text.startswith("start")
