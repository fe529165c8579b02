"""Version 6 of Sendmail's milter protocol: packets, and what is agreed when a connection opens.

A packet is its length in four bytes, a letter, and fields that each end in a zero byte.
"""

import struct
from collections.abc import Iterator, Mapping

ABORT, BODY, CONNECT, MACROS, END, HELO, NEXT_CLIENT = b"ABCDEHK"
HEADER, MAIL, END_OF_HEADERS, NEGOTIATE, QUIT, RECIPIENT, DATA, UNKNOWN = b"LMNOQRTU"

UNANSWERED = {
    HEADER: 0x80,
    CONNECT: 0x1000,
    HELO: 0x2000,
    MAIL: 0x4000,
    RECIPIENT: 0x8000,
    DATA: 0x10000,
    UNKNOWN: 0x20000,
    END_OF_HEADERS: 0x40000,
    BODY: 0x80000,
}
"""The commands that need an answer, unless their option has been agreed."""
KEEP_LEADING_SPACE = 0x100000

AT_CONNECT = b"C"
LARGEST_PACKET = 16 << 20

_VERSION = 6
_ADD_HEADERS_AND_CHANGE_BOTH = 0x01 | 0x02 | 0x10
_CHOOSE_MACROS = 0x100
_SKIP_END_OF_HEADERS_UNKNOWN_AND_DATA = 0x40 | 0x100 | 0x200
_WANTED = sum(UNANSWERED.values()) | KEEP_LEADING_SPACE | _SKIP_END_OF_HEADERS_UNKNOWN_AND_DATA
_MACROS = {AT_CONNECT: (0, b"j {daemon_name}"), b"M": (2, b"i {auth_authen}"), b"E": (5, b"i")}
"""By the command that they come before: the number of its stage, and the macros that are needed."""
_BODY_CHUNK = 65_535
_OFFER = struct.Struct("!III")
_LENGTH_AND_LETTER = struct.Struct("!IB")


class ProtocolError(Exception):
    """The other end is no mail server, or one that cannot do what is needed."""


def packet(letter: bytes, data: bytes = b"") -> bytes:
    return (len(data) + 1).to_bytes(4) + letter + data


CONTINUE, DISCARD, PROGRESS = packet(b"c"), packet(b"d"), packet(b"p")


def take_packets(buffer: bytearray) -> Iterator[tuple[int, bytes]]:
    """The letter and the data of each whole packet, which is taken out of the buffer."""
    while len(buffer) >= _LENGTH_AND_LETTER.size:
        length, letter = _LENGTH_AND_LETTER.unpack_from(buffer)
        if not 0 < length <= LARGEST_PACKET:
            raise ProtocolError("it does not speak the milter protocol")
        if (end := 4 + length) > len(buffer):
            return
        data = bytes(buffer[5:end])
        del buffer[:end]
        yield letter, data


def negotiate(offer: bytes) -> tuple[int, bytes]:
    """The options that hold from now on, and the packet that says so."""
    if len(offer) < _OFFER.size:
        raise ProtocolError("its greeting is cut short")
    version, actions, options = _OFFER.unpack_from(offer)
    if ~actions & _ADD_HEADERS_AND_CHANGE_BOTH:
        raise ProtocolError("it does not let a milter change messages")
    agreed = options & _WANTED
    actions &= _ADD_HEADERS_AND_CHANGE_BOTH | _CHOOSE_MACROS
    answer = _OFFER.pack(min(version, _VERSION), actions, agreed)
    if actions & _CHOOSE_MACROS:
        # A site may have shortened the mail server's own lists to suit another milter.
        answer += b"".join(stage.to_bytes(4) + names + b"\0" for stage, names in _MACROS.values())
    return agreed, packet(b"O", answer)


def texts(data: bytes) -> list[str]:
    """The fields of a packet."""
    return data.decode(errors="replace").removesuffix("\0").split("\0")


def macros(packets: Mapping[bytes, bytes]) -> dict[str, str]:
    """The value of each macro, out of the fields that came before each command."""
    values = {}
    for command in _MACROS:
        fields = texts(packets.get(command, b""))
        for name, value in zip(fields[::2], fields[1::2], strict=False):
            values[name.strip("{}")] = value
    return values


def smtp_reply(line: str) -> bytes:
    """Refuses the message, for now or for good as the line's code says."""
    return packet(b"y", line.encode() + b"\0")


def insert_header(name: bytes, value: bytes) -> bytes:
    """Puts a header above all others."""
    return packet(b"i", bytes(4) + name + b"\0" + value + b"\0")


def change_header(name: bytes, occurrence: int, value: bytes) -> bytes:
    """Changes one of the headers of that name, counted from 1. No value removes it."""
    return packet(b"m", occurrence.to_bytes(4) + name + b"\0" + value + b"\0")


def replace_body(body: bytes) -> bytes:
    starts = range(0, len(body), _BODY_CHUNK)
    return b"".join([packet(b"b", body[start : start + _BODY_CHUNK]) for start in starts])
