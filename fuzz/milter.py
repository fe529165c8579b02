"""The milter's side of a connection: any bytes give whole packets or a `ProtocolError`."""

import struct
from contextlib import suppress

from tellwhy.respond.response import Response
from tellwhy.serve.milter import protocol
from tellwhy.serve.milter.session import Session

_ROOM = 2000
_RESPONSE = Response("deliver", "", [("X-Tellwhy-Verdict", "malicious")], "[Gefährlich]", b"Text")
_PLACE_BYTES = 4


def seeds() -> dict[str, bytes]:
    commands = [
        b"DCj\0mx.example.org\0{daemon_name}\0smtpd\0",
        b"Cmail.example.net\0006\0\x19IPv6:2001:db8::1\0",
        b"Hmail.example.net\0",
        b"DMi\0QUEUE1\0{auth_authen}\0mira\0",
        b"M<a@example.net>\0SIZE=1\0",
        b"R<b@example.org>\0",
        b"LSubject\0 Hello\n there\0",
        b"LContent-Type\0 text/plain\0",
        b"LX-Tellwhy-Pass\0 00\0",
        b"BSome words\r\n",
        *(b"E", b"A", b"K", b"Q"),
    ]
    return {
        f"version-{version}": b"".join(
            protocol.packet(command[:1], command[1:])
            for command in [b"O" + struct.pack("!III", version, actions, options), *commands]
        )
        for version, actions, options in ((2, 0x3F, 0x7F), (6, 0x1FF, 0x1FFFFF))
    }


def check(_: str, data: bytes) -> None:
    answers = _answers([data])
    pieces = [data[start : start + 7] for start in range(0, len(data), 7)]
    # A read that holds a fault loses the answers that were due before it.
    assert _answers(pieces).startswith(answers), "the answers depend on where the reads end"
    for letter, fields in protocol.take_packets(answers):
        if letter in b"im":
            name, _, end = fields[_PLACE_BYTES:].split(b"\0")
            assert name and not end
    assert not answers, "the last answer is cut short"


def _answers(chunks: list[bytes]) -> bytearray:
    """A mail server waits for the answer to a message, so empty reads take what follows one."""
    session, answers = Session(lambda: _ROOM), bytearray()
    with suppress(protocol.ProtocolError):
        for chunk in chunks:
            due, message = session.receive(chunk)
            while message:
                message.arrival()
                answers += due + message.answer(_RESPONSE) + message.answer_as_own()
                due, message = session.receive(b"")
            answers += due
    return answers
