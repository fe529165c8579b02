"""However a message is broken or padded, it is read as a client shows it, or is incomplete."""

import base64
import quopri
import random
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.read.mail.headers import MAX_HEADER_BYTES
from tests.attachments.builders import DROPPER
from tests.attachments.containers import zip_of
from tests.limits.breakages import BREAKAGES
from tests.mail_reading.builders import HEADERS, links, message, multipart, part, read_one

LINK = "http://lure.example/a"
LURE = f"Sign in at {LINK} now".encode()
ENCODED = base64.b64encode(LURE)
ARCHIVE = base64.b64encode(zip_of({"run.ps1": DROPPER}))
REAL_PARTS = b"--real\n" + part(ENCODED, encoding="base64") + b"\n--real--\n"
DECOY_PARTS = b"--decoy\n" + part("Hello") + b"\n--decoy--\n"


def spaced(encoded):
    return b" ".join(encoded[start : start + 4] for start in range(0, len(encoded), 4))


SHOWN = {
    "base64 with spaces": message(spaced(ENCODED), encoding="base64"),
    "base64 after a bracket": message(b"<" + ENCODED, encoding="base64"),
    "base64 after words": message(b"Dear good soul \n" + ENCODED, encoding="base64"),
    "misspelt base64": message(ENCODED, encoding="Base-64"),
    "base64 in a comment": message(LINK, encoding="7bit (base64)"),
    "a comment first": message(ENCODED, encoding="(8bit) base64"),
    "a type in a comment": message(f"<a href={LINK}>", content_type="(image/png) text/html"),
    "encoded multipart": message(
        base64.encodebytes(REAL_PARTS), HEADERS, "multipart/mixed; boundary=real", "base64"
    ),
    "quoted multipart": message(
        quopri.encodestring(REAL_PARTS).replace(b"--", b"=2D-"),
        content_type="multipart/mixed; boundary=real",
        encoding="quoted-printable",
    ),
    "parts above a decoy's": message(
        REAL_PARTS + DECOY_PARTS, content_type="multipart/mixed; boundary=decoy; boundary=real"
    ),
    "parts below a decoy's": message(
        DECOY_PARTS + REAL_PARTS, content_type="multipart/mixed; boundary=real; boundary*0=decoy"
    ),
    "utf-16 that is valid utf-8": message(
        LURE.decode().encode("utf-16-le") + "é".encode(), HEADERS, "text/plain; charset=utf-16le"
    ),
    "utf-7 that is valid utf-8": message(
        "é +AGgAdAB0AHAAOgAvAC8AbAB1AHIAZQAu-example/a", HEADERS, "text/plain; charset=utf-7"
    ),
    "flowed markup": message(f"<a \nhref={LINK}>", HEADERS, "text/html; format=flowed; delsp=yes"),
    "a quoted type": message(f"<a href={LINK}>", content_type='"Text / HTML"'),
    "a type in a nested comment": message(LINK, content_type="((a) image/png) text/plain"),
    "NULs in the link": message(LINK.replace("u", "\0u")),
    "utf-16 claimed by markup": message(
        f"<meta charset=utf-16>\0<a href={LINK}>", HEADERS, "text/html"
    ),
    "not uuencoded at all": message(LINK, encoding="x-uuencode"),
    "a link in a footer": multipart(part("Hello there, all of you.")) + LINK.encode(),
    "delsp without flowed": message(f"{LINK} \nnow", content_type="text/plain; delsp=yes"),
}


@pytest.mark.parametrize("trick", SHOWN)
def test_the_link_that_a_client_shows_is_found(trick):
    assert links(read_one(SHOWN[trick])) == [LINK]


@pytest.mark.parametrize("content_type", ["application/zip", "text/plain; name=a.zip"])
def test_an_attachment_whose_base64_looks_like_words_is_opened(content_type):
    assert tellwhy.scan(multipart(part(spaced(ARCHIVE), content_type, "base64"))).flagged


_PLAIN = "Content-Type: text/plain\n"
_AS_IT_IS = "Content-Transfer-Encoding: 7bit\n"
_PADDING = f"X-Padding: {'a' * 900}\n" * (MAX_HEADER_BYTES // 900)
DOUBTFUL = {
    "unknown encoding": (message(ENCODED, encoding="x-gzip64"), "encoding"),
    "two encodings": (message(ENCODED, HEADERS + _AS_IT_IS, encoding="base64"), "disagree"),
    "two encodings in one": (message(ENCODED, encoding="7bit, base64"), "encoding"),
    "two types": (message(REAL_PARTS, HEADERS + _PLAIN, "multipart/mixed"), "disagree"),
    "two senders": (message(headers=HEADERS + "From: <b@other.example>\n"), "disagree"),
    "no charset": (message("Подтвердите пароль".encode("koi8-r")), "character set"),
    "two pages": (
        multipart(part("<p>a", "text/html"), part("<p>b", "text/html"), subtype="alternative"),
        "rival",
    ),
    "only headers": (f"Received: by mx.example.org\n{HEADERS}".encode(), "ends in its headers"),
    "a long sender": (message(headers=f"From: {'a' * 5_001}\nSubject: Hi\n"), "5,000 characters"),
    "no parts": (message("", content_type="multipart/mixed; boundary=b"), "has none"),
    "only a last boundary": (multipart(), "has none"),
    "long headers": (message(ENCODED, HEADERS + _PADDING, encoding="base64"), "4 MB"),
    "long headers in a part": (multipart(part(ENCODED, "text/plain", "base64", _PADDING)), "4 MB"),
    "uuencoded files": (message("begin 644 a\n`\nend\n" * 5_001), "5,000 parts"),
}


@pytest.mark.parametrize("trick", DOUBTFUL)
def test_what_clients_may_read_otherwise_is_incomplete(trick):
    raw, cause = DOUBTFUL[trick]
    assert any(cause in sentence for sentence in read_one(raw).unread)


@pytest.mark.parametrize(
    "raw",
    [
        *(message("Hi.", encoding=name) for name in ("7-bit", "8BITS", '"binary"', "7bit;")),
        message("Hi.", HEADERS + _PLAIN + _AS_IT_IS, "text/plain; charset=utf-8", "8bit"),
        multipart(part("")),
        multipart(part("Hi.")).replace(b"--b\n", b"This message is in MIME format.\n--b\n"),
        message("BEGIN:VCALENDAR\nSUMMARY:Team lunch\nEND:VCALENDAR", HEADERS, "text/calendar"),
        multipart(part("Not delivered."), part(DOUBTFUL["no parts"][0], "message/rfc822")),
    ],
)
def test_a_harmless_slip_is_complete(raw):
    assert tellwhy.scan(raw).complete


SCAM = (
    "Dear customer,\n\nWe have detected unusual activity and your account has been suspended. "
    "Please verify your identity and confirm your password within 24 hours, or your account will "
    "be closed for good — this is your final notice.\n\nSecurity team\n"
)


def scam(layout, encoding):
    """A message that only its body gives away."""
    built = EmailMessage()
    built["From"], built["Subject"] = "Lee Park <lee@parkstudio.example>", "Notice"
    target = "http://192.0.2.7/secure/login.php"
    page = f'<html><body><p>{SCAM}</p><a href="{target}">https://www.paypal.com/</a></body></html>'
    if layout == "plain":
        built.set_content(f"{SCAM}{target}\n", cte=encoding)
    elif layout == "page":
        built.set_content(page, "html", cte=encoding)
    else:
        built.set_content("Please see the notes that we spoke of.", cte=encoding)
    if layout == "alternative":
        built.add_alternative(page, "html", cte=encoding)
    elif layout == "mixed":
        built.add_attachment(base64.b64decode(ARCHIVE), "application", "zip", filename="notes.zip")
    if built.is_multipart():
        built.set_boundary("edge")
    return built.as_bytes()


SCAMS = [
    scam(layout, encoding)
    for layout in ("plain", "page", "alternative", "mixed")
    for encoding in ("8bit", "quoted-printable", "base64")
]


@pytest.fixture(scope="module")
def scanner():
    return tellwhy.Scanner()


def test_the_unbroken_scams_are_flagged_and_complete(scanner):
    assert all(result.flagged and result.complete for result in scanner.scan_all(SCAMS))


@pytest.mark.parametrize("breakage", BREAKAGES)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32))
def test_no_breakage_clears_a_scam(scanner, breakage, seed):
    chance = random.Random(seed)
    broken = [BREAKAGES[breakage](raw, chance) for raw in chance.sample(SCAMS, 6)]
    for raw, result in zip(broken, scanner.scan_all(broken), strict=True):
        assert result.flagged or not result.complete, raw[:2000]
