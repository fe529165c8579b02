"""The first bytes of each kind of capture."""

from typing import Literal

from tellwhy.read.marks import Marks

ByteOrder = Literal["<", ">"]

PCAPNG_MARK = b"\x0a\x0d\x0d\x0a"
PCAPNG_BYTE_ORDERS: dict[bytes, ByteOrder] = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}

PCAP_MARKS: dict[bytes, tuple[ByteOrder, float]] = {
    b"\xd4\xc3\xb2\xa1": ("<", 1e-6),
    b"\xa1\xb2\xc3\xd4": (">", 1e-6),
    b"\x4d\x3c\xb2\xa1": ("<", 1e-9),
    b"\xa1\xb2\x3c\x4d": (">", 1e-9),
}
"""The byte order, and the length of the clock's tick."""

_CONVERT = "convert it with `editcap -F pcapng`"
_FROM_NFDUMP = "export it with `nfdump -o csv`"
_FROM_ARGUS = "export it with `ra -n -u -c ,`"
_FOREIGN = Marks(
    {
        f"a capture in the patched Red Hat pcap format; {_CONVERT}": rb"\x34\xcd\xb2\xa1",
        f"a Solaris snoop capture; {_CONVERT}": rb"snoop\0\0\0",
        f"a Network Monitor capture; {_CONVERT}": rb"GMBU",
        f"a binary nfcapd file; {_FROM_NFDUMP}": rb"\x0c\xa5[\1\2]\0",
        f"nfdump's plain text; {_FROM_NFDUMP}": (
            rb"Date f(?:irst seen|low start) |Event time +Event "
        ),
        f"nfdump's JSON; {_FROM_NFDUMP}": rb'\[\s*\{\s*"type" ?: "FLOW"',
        f"a binary Argus file; {_FROM_ARGUS}": rb"\x83\x10\0\x20",
        f"Argus's plain text; {_FROM_ARGUS}": rb" *StartTime +(?:Flgs|Dur|Proto) ",
        "tcpdump's text; have it write packets with `-w -`": (
            rb"\d\d:\d\d:\d\d\.\d{6} (?:IP6?|ARP,) "
        ),
        "a Zeek log with no #fields line; keep it with `zeek-cut -c`": rb"\d+\.\d{6}\tC\w{14,18}\t",
    }
)


def foreign_format(head: bytes) -> str | None:
    """What traffic in a format that is not read is, and how to get it into one that is."""
    return _FOREIGN.format_of(head)
