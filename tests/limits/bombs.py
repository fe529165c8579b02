"""Inputs that pass a limit, or that come close to one in the costliest way that we know."""

import gzip
import struct
import zlib

from benchmarks.soak.attachment_bombs import BOMBS, MB
from tests.attachments import builders as files
from tests.attachments.containers import winmail_of, zip_of
from tests.endpoint import builders as endpoint
from tests.mail_reading.builders import HEADERS, mailbox, message, multipart, part
from tests.network import builders as network
from tests.programs.builders import HEADER_AT, program


def _page(markup):
    return message(markup, content_type="text/html")


def _packed(start, megabytes, filler=b"a"):
    """A huge input that costs little to build or to store."""
    return gzip.compress(start) + gzip.compress(filler * MB) * megabytes


def _nested_parts(depth):
    raw = part("a " * MB)
    for level in range(depth):
        raw = multipart(raw, boundary=f"b{level}-", headers=HEADERS)
    return raw


def _enclosed(depth):
    raw = message()
    for _ in range(depth):
        raw = message(raw, content_type="message/rfc822")
    return raw


def _winmail(*properties):
    """One list of properties, each a type, an id and what follows them."""
    listed = b"".join(struct.pack("<HH", type, id) + value for type, id, value in properties)
    data = struct.pack("<I", len(properties)) + listed
    return winmail_of({}) + struct.pack("<BII", 1, 0x69003, len(data)) + data + bytes(2)


def _rich_text(rtf):
    stored = struct.pack("<II4sI", len(rtf) + 12, len(rtf), b"MELA", 0) + rtf
    return _winmail((0x0102, 0x1009, struct.pack("<II", 1, len(stored)) + stored))


def _strays(depth):
    """Text that holds undeclared parts, which hold text that does."""
    raw = part("a " * MB)
    for level in range(depth):
        raw = part(b"--s%d-\n%s\n--s%d---\n" % (level, raw, level))
    return HEADERS.encode() + raw


def _results(field):
    return message(headers=f"Received: by a.example\nAuthentication-Results: a.example;{field}\n")


def _sections(count):
    data = bytearray(program())
    struct.pack_into("<H", data, HEADER_AT + 6, count)
    return bytes(data)


def _zeek_log():
    return network.zeek_tsv(network.conn_records([network.Flow()]))


_ENCLOSED_HEADERS = "Content-Type: message/rfc822\n" + ("a" * 100 + "\n") * 9

# name: (how it is built, the limit that its result names)
PAST_A_LIMIT = {
    "large.eml.gz": (lambda: _packed(message(), 257), "256 MB"),
    "large.mbox.gz": (lambda: _packed(mailbox(message()), 257), "256 MB"),
    "headers.eml": (lambda: message(headers=HEADERS + "a:\n" * 2 * MB), "4 MB"),
    "parts.eml": (lambda: multipart(*[part("a")] * 200_000), "5,000 parts"),
    "deep.eml": (lambda: _nested_parts(150), "100 deep"),
    "enclosed.eml": (lambda: _enclosed(500), "12 levels"),
    "text.eml": (lambda: message("Hello there. " * 2 * MB), "16 MB"),
    "tags.eml": (lambda: _page("<b><p>" * 500_000), "200,000 tags"),
    "links.eml": (
        lambda: message(" ".join(f"http://a.example/{n}" for n in range(100_000))),
        "20,000 links",
    ),
    "sender.eml": (lambda: message(headers="From: " + '"\\(' * MB + "\n"), "5,000 characters"),
    "strays.eml": (lambda: _strays(1_000), "outside the parts"),
    "properties.dat": (lambda: _winmail(*[(3, 1, bytes(4))] * 600_000), "500,000 properties"),
    "values.dat": (lambda: _winmail((0x1003, 1, b"\xff" * MB)), "500,000 properties"),
    "rich.dat": (lambda: _rich_text(b"a" * 5 * MB), "4 MB"),
    "commands.rtf": (lambda: b"{\\rtf1 " + b"\\'41" * 3 * MB, "2,000,000 commands"),
    "sections.exe": (lambda: _sections(60_000), "2,048 sections"),
    "interfaces.pcapng": (
        lambda: network.pcapng([]) + network.block(1, bytes(8)) * 200_000,
        "10,000 sections or interfaces",
    ),
    "sections.pcapng": (lambda: network.pcapng([]) * 200_000, "10,000 sections or interfaces"),
    "byte-orders.pcapng": (
        lambda: (network.pcapng([]) + network.pcapng([], order=">")) * 100_000,
        "100 changes of byte order",
    ),
    "flows.parquet.gz": (lambda: _packed(b"PAR1", 300), "256 MB"),
    "record.pcap.gz": (lambda: _packed(network.pcap([]), 300, b"\xff"), "impossible length"),
    "line.conn.log.gz": (lambda: _packed(_zeek_log(), 300), "16 MB"),
    "joined.conn.log": (
        lambda: _zeek_log() + b"".join(b"#fields\tts\t%d\n" % n for n in range(100_000)),
        "200 kinds",
    ),
    "line.auth.log.gz": (
        lambda: _packed(endpoint.syslog(endpoint.failures(2)).encode(), 300),
        "16 MB",
    ),
    "unpacked.zip": (
        lambda: zip_of({f"{n}.zip": zip_of({"a": bytes(30 * MB)}) for n in range(14)}),
        "400 MB",
    ),
    "script.pdf": (
        lambda: files.pdf_opening(
            "/S/JavaScript/JS 6 0 R",
            objects=[files.pdf_stream(zlib.compress(b"a;" * 20 * MB), "/Filter/FlateDecode")],
        ),
        "8 MB",
    ),
} | {
    name: (BOMBS[name], limit)
    for name, limit in {
        "zeros.gz": "256 MB",
        "zeros.xz": "256 MB",
        "zeros.7z": "250 times",
        "fan.zip": "400 MB",
        "pages.pdf": "2,000",
        "pixels.png": "50 million",
        "tags.docx": "5,000,000 tags",
        "nested.html": "tags",
    }.items()
}

WITHIN_THE_LIMITS = {
    "tags-in-tags.eml": lambda: _page("<a" * 9_000 + "a" * 4 * MB),
    "attributes.eml": lambda: _page("<p " + " ".join(f"a{n}" for n in range(500_000)) + ">"),
    "header-lines.mbox": lambda: mailbox(*[message(_ENCLOSED_HEADERS)] * 20),
    "subject.eml": lambda: message(headers="From: a@b.example\nSubject:" + " =?x?q?a?=" * 300_000),
    "results.eml": lambda: _results("dkim=pass(a) header.d=b.example;" * 100_000),
    "comments.eml": lambda: _results('(\\"(a' * 700_000),
    "flowed.eml": lambda: message("a \n" * MB, HEADERS, "text/plain; format=flowed; delsp=yes"),
    "padding.eml": lambda: message("YQ==" * 500_000, encoding="base64"),
    "quotes.eml": lambda: message(("> " * 50 + "From: a@b.example\n") * 30_000),
    "marks.eml": lambda: message("a" + "\u0301\u0316" * 500_000),
    "wrappers.eml": lambda: message("https://www.google.com/url?q=" * 50_000),
    "open-flows.pcap": lambda: network.forged_flood(1_200_000),
    "words.js": BOMBS["words.js"],
}
