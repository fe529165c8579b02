"""Builds small archives, disc images and compound files in memory."""

import io
import lzma
import struct
import tarfile
import zipfile
import zlib

SECTOR = 2048


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def encrypted_zip(files):
    """Marked as encrypted, which is all that a reader without the password can tell."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
            archive.getinfo(name).flag_bits |= 1
    return packed.getvalue()


def zip_of_zeros(megabytes, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive, archive.open("zeros", "w") as member:
        for _ in range(megabytes):
            member.write(bytes(1 << 20))
    return packed.getvalue()


def tar_of(files, compression="", format=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}", format=format) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def sevenzip_of(files, method=b"\x21"):
    """One solid LZMA2 block. Another `method` only changes what the header claims."""

    def number(value):
        return b"\xff" + struct.pack("<Q", value)

    content = b"".join(files.values())
    lzma2 = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 16}]
    packed = lzma.compress(content, lzma.FORMAT_RAW, filters=lzma2)
    names = b"\0" + "".join(f"{name}\0" for name in files).encode("utf-16-le")
    sizes = b"".join(number(len(data)) for data in list(files.values())[:-1])
    header = b"".join(
        [
            b"\x01\x04\x06\x00\x01\x09" + number(len(packed)) + b"\x00",
            b"\x07\x0b\x01\x00\x01" + bytes([0x20 | len(method)]) + method + b"\x01\x08",
            b"\x0c" + number(len(content)) + b"\x00",
            b"\x08\x0d" + number(len(files)) + b"\x09" + sizes + b"\x00\x00",
            b"\x05" + number(len(files)) + b"\x11" + number(len(names)) + names + b"\x00\x00",
        ]
    )
    start = struct.pack("<QQI", len(packed), len(header), zlib.crc32(header))
    checked = struct.pack("<I", zlib.crc32(start)) + start
    return b"7z\xbc\xaf\x27\x1c\x00\x04" + checked + packed + header


def iso_of(files, *, root_contains_itself=False):
    """A Joliet image with its files in the root folder."""

    def record(name, sector, size, flags=0):
        fields = struct.pack("<xI4xI4x7xB6xB", sector, size, flags, len(name)) + name
        return bytes([len(fields) + 1]) + fields

    root, sector, content = record(b"\0", 18, SECTOR, 2), 19, b""
    listing = root + (record("x".encode("utf-16-be"), 18, SECTOR, 2) * root_contains_itself)
    for name, data in files.items():
        place = sector + len(content) // SECTOR
        listing += record(f"{name};1".encode("utf-16-be"), place, len(data))
        content += data + bytes(-len(data) % SECTOR)
    descriptor = (b"\x02CD001\x01".ljust(88, b"\0") + b"%/E").ljust(156, b"\0") + root
    sectors = [descriptor, b"\xffCD001\x01", listing]
    return bytes(16 * SECTOR) + b"".join(part.ljust(SECTOR, b"\0") for part in sectors) + content


def udf_descriptors(name, data):
    """The first 512 bytes of each sector of a UDF image with one file, from its anchor on."""

    def descriptor(tag, numbers, rest=b""):
        fields = bytearray(struct.pack("<H", tag).ljust(512, b"\0"))
        for at, number in numbers.items():
            struct.pack_into("<I", fields, at, number)
        return bytes(fields[: 512 - len(rest)] + rest)

    def file_entry(content):
        return descriptor(261, {34: 3, 172: len(content)}, content.ljust(336, b"\0"))

    listing = struct.pack("<H17xB4xI10x", 257, len(name) + 1, 2) + b"\x08" + name.encode()
    volume = [descriptor(2, {20: 257}), descriptor(5, {188: 259}), descriptor(6, {252: 0})]
    return b"".join([*volume, descriptor(256, {404: 1}), file_entry(listing), file_entry(data)])


def udf_of(descriptors):
    marks = b"".join(mark.ljust(SECTOR, b"\0") for mark in (b"\0BEA01", b"\0NSR02"))
    starts = range(0, max(len(descriptors), 17 * 512), 512)
    sectors = (descriptors[at : at + 512].ljust(SECTOR, b"\0") for at in starts)
    return (bytes(16 * SECTOR) + marks).ljust(256 * SECTOR, b"\0") + b"".join(sectors)


def winmail_of(files, body=""):
    def attribute(level, id, data):
        return (
            struct.pack("<BII", level, id, len(data)) + data + struct.pack("<H", sum(data) % 65536)
        )

    parts = [attribute(1, 0x2800C, body.encode() + b"\0")] if body else []
    for name, data in files.items():
        parts += [
            attribute(2, 0x69002, bytes(14)),
            attribute(2, 0x18010, name.encode() + b"\0"),
            attribute(2, 0x6800F, data),
        ]
    return b"\x78\x9f\x3e\x22\x01\x00" + b"".join(parts)


def compound_file(streams):
    """An OLE file of the streams, by their `a/b` paths. All of them lie in the mini stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries = {"": {"name": "Root Entry", "type": 5}}
    mini, mini_fat = b"", []
    for path, data in streams.items():
        assert 0 < len(data) < 4096
        steps = path.split("/")
        for depth, name in enumerate(steps):
            key, parent = "/".join(steps[: depth + 1]), entries["/".join(steps[:depth])]
            if key not in entries:
                entries[key] = {"name": name, "type": 1, "sibling": parent.get("child", free)}
                parent["child"] = len(entries) - 1
        entries[path] |= {"type": 2, "start": len(mini_fat), "size": len(data)}
        mini += data + bytes(-len(data) % 64)
        mini_fat += [*range(len(mini_fat) + 1, len(mini) // 64), end]

    fat, starts = [0xFFFFFFFD], []
    for size in (len(mini), 4 * len(mini_fat), 128 * len(entries)):
        starts.append(len(fat))
        fat += [*range(len(fat) + 1, len(fat) + -(-size // 512)), end]
    entries[""] |= {"start": starts[0], "size": len(mini)}
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            entry["name"].encode("utf-16-le"),
            2 * len(entry["name"]) + 2,
            entry["type"],
            1,
            free,
            entry.get("sibling", free),
            entry.get("child", free),
            entry.get("start", 0),
            entry.get("size", 0),
        )
        for entry in entries.values()
    )
    counts = (1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], end, 0, 0)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, *counts
    )
    tables = [struct.pack(f"<{len(table)}I", *table) for table in (fat, mini_fat)]
    blocks = [(header, 255), (tables[0], 255), (mini, 0), (tables[1], 255), (directory, 0)]
    return b"".join(data + bytes([fill]) * (-len(data) % 512) for data, fill in blocks)
