import base64
from email.message import EmailMessage
from email.policy import SMTP, default

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.read.mail import body, mime
from tellwhy.read.mail import message as message_module
from tellwhy.read.mail.mime import parse_mime
from tests.mail_reading.builders import (
    HEADERS,
    enclosed,
    links,
    mail_of,
    message,
    multipart,
    part,
    read_one,
)

LURE = "Sign in at http://lure.example/a now"
LURE_BASE64 = base64.b64encode(LURE.encode())
WHOLE = multipart(part(LURE))


def test_html_is_read_and_links_come_from_both_alternatives():
    artifact = read_one(
        multipart(
            part("plain http://plain.example/ http://both.example/"),
            part("<a href='http://both.example/'>https://label.example/</a>", "text/html"),
            subtype="alternative",
        )
    )
    mail = artifact.content
    assert (artifact.name, mail.text) == ("Hello", "https://label.example/")
    assert mail.plain.startswith("plain")
    assert links(artifact) == ["http://both.example/", "http://plain.example/"]


def test_every_part_that_a_client_shows_is_text():
    raw = multipart(part("one"), part("<p>two", "text/html"), part("three", "text/x-unknown"))
    assert mail_of(raw).text == "one\ntwo\nthree"


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param(WHOLE.replace(b"--b\n", b"--b \t\n"), id="padded boundary"),
        pytest.param(WHOLE.replace(b"text/plain\n\n", b"text/plain\n"), id="part runs on"),
        pytest.param(message(LURE, content_type="text"), id="half a type"),
        pytest.param(message(LURE, content_type="text/plain; charset=nonsense"), id="charset"),
        pytest.param(message(LURE, content_type="text/plain; charset=utf-16"), id="false utf-16"),
        pytest.param(message(LURE, encoding="base64"), id="not base64 at all"),
        pytest.param(message(LURE, encoding="nonsense"), id="unknown encoding"),
        pytest.param(message(b"*!" + LURE_BASE64 + b"!", encoding="base64"), id="stray bytes"),
        pytest.param(
            message(
                base64.b64encode(b"S") + base64.b64encode(LURE[1:].encode()), encoding="BASE64"
            ),
            id="early padding",
        ),
        pytest.param(
            message(LURE.replace("lure", "lu= \nr=65"), encoding="quoted-printable"),
            id="soft break",
        ),
        pytest.param(b"junk on top\n" + message(LURE_BASE64, encoding="base64"), id="junk first"),
        pytest.param(
            message(
                LURE_BASE64, HEADERS.replace("Subject", "junk inside\nSubject"), encoding="base64"
            ),
            id="junk inside",
        ),
        pytest.param(f"{HEADERS}{LURE}".encode(), id="no blank line"),
    ],
)
def test_damaged_mime_is_read_as_a_client_shows_it(raw):
    artifact = read_one(raw)
    assert (artifact.name, artifact.content.text) == ("Hello", LURE)
    assert links(artifact) == ["http://lure.example/a"]
    assert not artifact.unread


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (WHOLE.removesuffix(b"--b--\n"), "cut off"),
        (WHOLE.replace(b'boundary="b"', b'boundary="other"'), "outside"),
        (WHOLE.replace(b'; boundary="b"', b""), "outside"),
        (message(LURE, content_type="multipart/mixed; boundary=b"), "has none"),
        (WHOLE.replace(b"--b\n", b"--b--\n--b\n"), "outside"),
        (message(base64.b64encode(f"{LURE} ".encode())[:-1], encoding="base64"), "damaged"),
    ],
)
def test_damage_that_may_have_cost_content_is_read_and_named(raw, cause):
    artifact = read_one(raw)
    assert artifact.content.text == LURE
    assert cause in artifact.unread[0]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("Sign  \nin at http://lure.exa \nmple/a now", LURE),
        ("Hi\n> one  \n> two \nthree \n-- \nme", "Hi\nthree \n-- \nme"),
        (" From a \n b", "From ab"),
    ],
)
def test_flowed_lines_are_joined(lines, text):
    assert mail_of(message(lines, HEADERS, "text/plain; format=flowed; delsp=yes")).text == text


def test_a_decoy_part_does_not_hide_the_text_around_it():
    text = mail_of(message(f"above\n--x\nContent-Type: text/plain\n\ndecoy\n--x--\n{LURE}")).text
    assert {"above", "decoy", LURE} <= set(text.split("\n"))


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Grüße €5", "cp1252", "iso-8859-1"),
        ("Grüße €5", "cp1252", ""),
        ("Grüße €5", "utf-8", "us-ascii"),
        ("Grüße €5", "utf-7", "UTF-7"),
        ("Grüße €5", "utf-16", "utf-16"),
        ("Привет", "koi8-r", '"KOI8-R"'),
        ("すみません", "iso-2022-jp", "ISO-2022-JP"),
        ("스티해", "cp949", "ks_c_5601-1987"),
        ("請確認", "gbk", "gb2312"),
        ("스티해", "iso-2022-kr", "iso-2022-kr"),
        ("Grüße dir", "cp037", "IBM037"),
        ("Grüße €5", "utf-32", "utf-32"),
    ],
)
def test_charsets(text, encoding, label):
    encoded = base64.b64encode(text.encode(encoding))
    raw = message(encoded, content_type=f"text/plain; charset={label}", encoding="base64")
    assert mail_of(raw).text == text


@pytest.mark.parametrize(
    ("field", "subject"),
    [
        ("=?utf-8?q?Gr=C3?=\n =?utf-8?q?=BC=C3=9Fe?= dir", "Grüße dir"),
        ("=?UTF-8?B?R3LDvMOfZQ?=", "Grüße"),
        ("=?nonsense?Q?a_b?=", "a b"),
        ("Grüße\n\tdir", "Grüße dir"),
    ],
)
def test_subjects(field, subject):
    assert mail_of(message(headers=f"Subject: {field}\n")).subject == subject


@pytest.mark.parametrize(
    ("field", "name", "address"),
    [
        ('"Shop, Ltd" <Orders@Shop.example>', "Shop, Ltd", "orders@shop.example"),
        ("orders@shop.example (Shop)", "Shop", "orders@shop.example"),
        ("Bank team ,_<a@evil.example>", "Bank team", "a@evil.example"),
        ("Bank,(<a@evil.example>)", "Bank", "a@evil.example"),
        ('Bank <"a@evil.example">', "Bank", "a@evil.example"),
        ("help@bank.example <a@evil.example>", "help@bank.example", "a@evil.example"),
        ('"<help@bank.example>" a@evil.example', "<help@bank.example>", "a@evil.example"),
        ("<help@bank.example> <a@evil.example>", "<help@bank.example>", "a@evil.example"),
        ("<a@evil.example> (<help@bank.example>)", "<help@bank.example>", "a@evil.example"),
        ("=?utf-8?q?<help@bank.example>?= a@evil.example", "<help@bank.example>", "a@evil.example"),
        ("=?utf-8?q?Bank_=3Ca=40evil.example=3E?=", "Bank", "a@evil.example"),
        ('"Bank <a@evil.example>', "Bank", "a@evil.example"),
        ("Shop [mailto:orders@shop.example]", "Shop", "orders@shop.example"),
        ("a@evil.example<mailto:a@evil.example>", "a@evil.example", "a@evil.example"),
        ("<a@evil.example> ((a) <help@bank.example>)", "(a) <help@bank.example>", "a@evil.example"),
        ("Only A Name", "Only A Name", ""),
    ],
)
def test_senders(field, name, address):
    sender = mail_of(message(headers=f"From: {field}\n")).sender
    assert (sender.name, sender.address) == (name, address)


def test_reply_to_lists_each_mailbox():
    mail = mail_of(message(headers=HEADERS + 'Reply-To: "Desk, Help" <a@x.example>, b@y.example\n'))
    assert [(each.name, each.domain) for each in mail.reply_to] == [
        ("Desk, Help", "x.example"),
        ("", "y.example"),
    ]


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ("(filename=a.txt) filename=a.js", "a.js"),
        ("filename=a.js (notes.txt)", "a.js"),
        ("filename=a(1).js", "a(1).js"),
        (r'filename="a.\js"', "a.js"),
        ("filename=a.txt; filename*1=s; filename*0=a.j", "a.js"),
    ],
)
def test_file_names(parameters, name):
    raw = multipart(part("words", headers=f"Content-Disposition: attachment; {parameters}\n"))
    assert mail_of(raw).attachments[0].name == name


def test_attachments_are_listed_and_only_those_with_content_are_children():
    split_name = "Content-Disposition: attachment; filename*0*=utf-8''r%C3%A9; filename*1=sum.txt\n"
    artifact = read_one(
        multipart(
            part("Hi."), part("words", headers=split_name), part("", 'image/png; name="a.png"')
        )
    )
    assert [(a.name, a.content_type, a.size) for a in artifact.content.attachments] == [
        ("résum.txt", "text/plain", 5),
        ("a.png", "image/png", 0),
    ]
    assert [child.name for child in artifact.children] == ["résum.txt"]
    assert artifact.content.text == "Hi."


@pytest.mark.parametrize("content_type", ["message/rfc822", "application/octet-stream; name=a.eml"])
def test_attached_mail_is_a_child_whose_headers_earn_no_trust(content_type):
    artifact = read_one(multipart(part("See this."), part(message(LURE), content_type)))
    (inner,) = enclosed(artifact)
    assert (artifact.content.enclosed, inner.content.enclosed) == (False, True)
    assert links(inner) == ["http://lure.example/a"]


@pytest.mark.parametrize(
    "raw",
    [
        message("MIIB", content_type="application/pkcs7-mime; smime-type=enveloped-data"),
        multipart(part("Version: 1", "application/pgp-encrypted"), subtype="encrypted"),
        message("-----BEGIN PGP MESSAGE-----\n\nhQEM\n-----END PGP MESSAGE-----"),
    ],
)
def test_an_encrypted_body_is_unread(raw):
    assert "encrypted" in read_one(raw).unread[0]


def test_nesting_past_the_limit_is_named_and_its_text_is_still_read():
    raw = part(LURE)
    for depth in range(mime.MAX_DEPTH + 5):
        raw = multipart(raw, boundary=f"b{depth}", headers="")
    artifact = read_one(raw)
    assert "nested" in artifact.unread[0]
    assert links(artifact) == ["http://lure.example/a"]


@pytest.mark.parametrize(
    ("module", "limit", "word"),
    [
        (mime, "MAX_PARTS", "parts"),
        (body, "MAX_TEXT_BYTES", "text"),
        (message_module, "MAX_LINKS", "links"),
    ],
)
def test_passing_a_limit_leaves_the_message_incomplete(monkeypatch, module, limit, word):
    monkeypatch.setattr(module, limit, 3)
    raw = multipart(*(part(f"http://{n}.example/") for n in "abcde"))
    assert word in read_one(raw).unread[0]


WORDS = st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1, max_size=120)
FILES = st.lists(
    st.tuples(st.text("aé中 .-", min_size=1, max_size=90), st.binary(max_size=200)), max_size=3
)


@settings(max_examples=60)
@given(WORDS, WORDS, FILES, st.sampled_from(["base64", "quoted-printable", "8bit"]), st.booleans())
def test_what_the_standard_library_writes_is_read_back(text, markup, files, encoding, crlf):
    written = EmailMessage(SMTP if crlf else default)
    written.set_content(text, cte=encoding)
    written.add_alternative(markup, subtype="html", cte=encoding)
    for name, data in files:
        written.add_attachment(data, "application", "octet-stream", filename=name)
    plain, html, *attached = parse_mime(written.as_bytes()).parts
    assert (plain.text(999).rstrip("\r\n"), html.text(999).rstrip("\r\n")) == (text, markup)
    assert (plain.passed_over, html.passed_over) == (True, False)
    assert [(p.filename, p.data) for p in attached] == [(" ".join(n.split()), d) for n, d in files]


@given(
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 8), st.binary(max_size=4)), max_size=5)
)
def test_no_damage_makes_a_message_unreadable(edits):
    raw = bytearray(
        multipart(part(LURE_BASE64, encoding="base64"), part("<a href=x>y</a>", "text/html"))
    )
    for position, length, replacement in edits:
        raw[position + len(HEADERS) : position + len(HEADERS) + length] = replacement
    assert mail_of(bytes(raw)).sender.domain == "shop.example"
