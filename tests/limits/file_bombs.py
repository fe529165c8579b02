"""Documents, archives and programs that pass a limit, beside those of the benchmark."""

import struct
import zipfile
import zlib

from PIL import Image

from benchmarks.soak.attachment_bombs import MB
from tests.attachments import builders as files
from tests.attachments.containers import compound_file, sevenzip_of, zip_of
from tests.programs.builders import DATA, HEADER_AT, program, with_directory

_IMPORTS, _RESOURCES, _FIRST_SECTION = 1, 2, 0x1000


def _long_listing():
    data = zip_of({"a": "b"}, zipfile.ZIP_STORED)
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    listing = data[start:end] * 600_000
    return data[:start] + listing + struct.pack("<4s8x2I2x", b"PK\5\6", len(listing), start)


def _many_listed():
    one, many = (b"\x0d\xff" + struct.pack("<Q", count) for count in (1, 200_001))
    return sevenzip_of({"a": b"b"}).replace(one, many)


def _many_frames():
    """Each frame is one pixel on a large screen."""
    gif = files.saved(Image.new("P", (1, 1)), "GIF")
    start = gif.index(b",\0\0\0\0")
    return gif[:6] + struct.pack("<2H", 2000, 2000) + gif[10:start] + gif[start:-1] * 130 + b";"


def _long_macro():
    """Each chunk is one letter, and a token that copies it 4,095 times."""
    chunk = struct.pack("<H2BH", 0xB003, 2, ord("a"), 4092)
    streams = {f"VBA/{number}": b"\1" + chunk * 600 for number in range(4)}
    names = (struct.pack("<HIHHII", 0x32, 2, ord(str(n)), 0x31, 4, 0) for n in range(4))
    return compound_file(streams | {"VBA/dir": files.vba_compressed(b"".join(names))})


def _pdf_with_files(count, megabytes):
    entry = "(a)<</Type/Filespec/F(a)/EF<</F 6 0 R>>>>"
    stream = files.pdf_stream(zlib.compress(bytes(megabytes * MB)), "/Filter/FlateDecode")
    return files.pdf(
        catalog=f"/Names<</EmbeddedFiles<</Names[{entry * count}]>>>>", objects=[stream]
    )


def _with_table(directory, table):
    data = program(sections=[(".data", DATA, table + bytes(4 * MB))])
    return with_directory(data, directory, _FIRST_SECTION)


def _imports(libraries, functions):
    name_at = _FIRST_SECTION + 20 * (libraries + 1)
    listing = struct.pack("<I8x2I", name_at + 8, name_at, name_at + 8) * libraries + bytes(20)
    thunks = struct.pack("<Q", 1 << 63 | 1) * functions
    return _with_table(_IMPORTS, listing + b"a.dll\0\0\0" + thunks)


def _overlapping_sections():
    data = bytearray(program(sections=[(".data", DATA, b"a")] * 12, appended=bytes(20 * MB)))
    for number in range(12):
        struct.pack_into("<2I", data, HEADER_AT + 264 + 40 * number + 16, len(data) - 512, 512)
    return bytes(data)


_RESOURCE_LOOP = struct.pack("<14xH", 60_000) + struct.pack("<2I", 1, 0x80000000) * 60_000

# name: (how it is built, the limit that its result names)
FILES_PAST_A_LIMIT = {
    "large.pdf": (lambda: files.pdf() + bytes(101 * MB), "100 MB"),
    "large.rtf": (lambda: rb"{\rtf1 " + b"a" * 33 * MB, "32 MB"),
    "listing.zip": (_long_listing, "24 MB"),
    "listing.7z": (_many_listed, "200,000 members"),
    "deep.pdf": (
        lambda: b"%PDF-1.7\n1 0 obj\n<</JS" + b"[" * 200_000 + b"\nendobj",
        "limit of 100",
    ),
    "hungry.pdf": (lambda: _pdf_with_files(1, 300), "450 MB"),
    "output.pdf": (lambda: _pdf_with_files(30, 10), "200 MB"),
    "frames.gif": (_many_frames, "500 million"),
    "links.html": (
        lambda: files.page("".join(f"<a href=//a.test/{n}>" for n in range(10_000))),
        "5,000 links",
    ),
    "macro.doc": (_long_macro, "8 MB"),
    "winmail.dat": (
        lambda: b"\x78\x9f\x3e\x22\1\0" + struct.pack("<BH2xI2x", 1, 1, 0) * 500_001,
        "500,000 properties",
    ),
    "overlap.exe": (_overlapping_sections, "8 times"),
    "libraries.exe": (lambda: _imports(100_000, 1), "4,096 imported libraries"),
    "imports.exe": (lambda: _imports(4000, 60_000), "65,536 imports"),
    "resources.exe": (lambda: _with_table(_RESOURCES, _RESOURCE_LOOP), "131,072 resource"),
}
