"""Plays the mail server's part in the milter protocol, written apart from the milter's own code."""

import re
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass

from tests.serve.server import LOOPBACK

EVERY_OPTION = 0x1FFFFF

_NO_REPLY = {b"C": 0x1000, b"H": 0x2000, b"M": 0x4000, b"R": 0x8000, b"L": 0x80, b"B": 0x80000}
_LEADING_SPACE = 0x100000
_HEADER = re.compile(rb"([!-9;-~]+)[ \t]*:(.*(?:\n[ \t].*)*)\n")


@dataclass
class Outcome:
    """The milter's last word, and the message after its changes."""

    reply: str
    headers: list[list[bytes]]
    body: bytes

    @property
    def raw(self):
        return (
            b"".join(b"%b:%b\n" % (name, value) for name, value in self.headers) + b"\n" + self.body
        )

    def values(self, name):
        return [v.strip().decode() for n, v in self.headers if n.lower() == name.lower().encode()]


class MailServer:
    """One connection, which stands for one SMTP client."""

    def __init__(self, port, client="203.0.113.9", options=EVERY_OPTION, daemon="mx.example.org"):
        self.told_to_wait = threading.Event()
        self._socket = socket.create_connection((LOOPBACK, port), timeout=120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = self._socket.makefile("rwb", 1 << 17)
        self._tell(b"O", struct.pack("!III", 6, 0x1FF, options))
        self._options = struct.unpack("!III", self._hear()[1][:12])[2]
        self._tell(b"D", b"Cj\0mx.example.org\0{daemon_name}\0%b\0" % daemon.encode())
        self._tell(b"C", b"mail.example.net\0004\0\x19%b\0" % client.encode())
        self._tell(b"H", b"mail.example.net\0")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ConnectionError):
            self._stream.close()
        self._socket.close()

    def begin(self, raw, sender="bounce@example.net", recipient="user@example.org", login=""):
        """Show a message but for its end. Answers its headers and its body."""
        self._tell(
            b"D", b"Mi\0QUEUE1\0" + (b"{auth_authen}\0%b\0" % login.encode() if login else b"")
        )
        self._tell(b"M", b"<%b>\0SIZE=1\0" % sender.encode())
        self._tell(b"R", b"<%b>\0" % recipient.encode())
        raw, headers, position = raw.replace(b"\r\n", b"\n").replace(b"\0", b""), [], 0
        while header := _HEADER.match(raw, position):
            position = header.end()
            if header[1].lower() != b"return-path":
                headers.append([header[1], header[2]])
                self._tell(b"L", b"%b\0%b\0" % (header[1], header[2][0 if self._spaced else 1 :]))
        body = raw[position:].removeprefix(b"\n").replace(b"\n", b"\r\n")
        for start in range(0, len(body), 65_535):
            self._tell(b"B", body[start : start + 65_535])
        return headers, body

    def abort(self):
        self._tell(b"A")

    def give_up_on(self, raw):
        """End a message, and abort it on being told to wait."""
        self.begin(raw)
        self._tell(b"E")
        assert self._hear()[0] == b"p"
        self.abort()

    def pass_on(self, raw, more_body=(), **envelope):
        headers, body = self.begin(raw, **envelope)
        for chunk in more_body:
            self._tell(b"B", chunk)
        self._tell(b"E")
        chunks = []
        while (answer := self._hear())[0] in b"imbp":
            if answer[0] == b"b":
                chunks.append(answer[1])
            elif answer[0] == b"p":
                self.told_to_wait.set()
            else:
                self._change(headers, *answer)
        reply = {b"c": "accept", b"d": "discard"}.get(answer[0]) or answer[1][:-1].decode()
        return Outcome(reply, headers, b"".join(chunks) if chunks else body)

    @property
    def _spaced(self):
        return self._options & _LEADING_SPACE

    def _change(self, headers, letter, data):
        index, (name, value, _) = int.from_bytes(data[:4]), data[4:].split(b"\0")
        header = [name, value if self._spaced else b" " + value]
        if letter == b"i":
            headers.insert(index, header)
        else:
            place = [i for i, (n, _) in enumerate(headers) if n.lower() == name.lower()][index - 1]
            headers[place : place + 1] = [header] if value else []

    def _tell(self, letter, data=b""):
        self._stream.write(struct.pack("!I", len(data) + 1) + letter + data)
        if letter in _NO_REPLY and not self._options & _NO_REPLY[letter]:
            assert self._hear() == (b"c", b"")

    def _hear(self):
        self._stream.flush()
        data = self._stream.read(int.from_bytes(self._stream.read(4)))
        if not data:
            raise ConnectionError("the milter has hung up")
        return data[:1], data[1:]
