"""One message, as the mail server tells of it piece by piece, and the answer about it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import NamedTuple

from tellwhy.respond.disarm import describes_body
from tellwhy.respond.headers import PASS, Field, as_block, is_ours, tagged
from tellwhy.respond.response import Response
from tellwhy.serve.milter import protocol
from tellwhy.site.store.entry import Envelope

_NO_PART_OF_A_NAME = re.compile(r"[^\w.:\[\]-]", re.ASCII)
_LONGEST_NAME = 255
_SUBMISSION = "ORIGINATING"
"""What Postfix's stock `master.cf` calls the services on which users hand in their mail."""

Header = tuple[bytes, bytes]
"""The value keeps the space before it, and its lines end in a bare line feed."""


@dataclass
class Client:
    """The other end of the SMTP connection."""

    name: str = ""
    address: str = ""
    helo: str = ""


class Arrival(NamedTuple):
    """A message that the mail server is waiting to accept."""

    raw: bytes
    envelope: Envelope
    whole: bool
    """False when it passed the limit on size, so that `raw` is only its start."""


@dataclass
class Transaction:
    """Everything that belongs to one message, so that dropping it leaves nothing behind."""

    room: int
    """How many more bytes are held."""
    sender: str = ""
    recipients: list[str] = field(default_factory=list)
    headers: list[Header] = field(default_factory=list)
    claiming_ours: list[Header] = field(default_factory=list)
    """The headers that only this server may write. They are no part of what is scanned."""
    body: list[bytes] = field(default_factory=list)
    client: Client = field(default_factory=Client)
    macros: dict[str, str] = field(default_factory=dict)
    space: bytes = b""
    """What the mail server wants before the value of a header."""

    def add_recipient(self, address: str) -> None:
        self._make_room(len(f"<{address}>"))
        self.recipients.append(address)

    def add_header(self, name: bytes, value: bytes) -> None:
        self._make_room(len(name) + len(b":\r\n") + len(value))
        (self.claiming_ours if is_ours(name) else self.headers).append((name, value))

    def add_body(self, chunk: bytes) -> None:
        self.room -= len(chunk)
        if chunk and self.room >= 0:
            self.body.append(chunk)

    @property
    def passes(self) -> list[str]:
        """What the message shows as proof that this server sent it."""
        name = PASS.encode()
        return [value.strip().decode("latin-1") for key, value in self.claiming_ours if key == name]

    @property
    def is_submitted(self) -> bool:
        """Whether one of the site's own users has handed it in."""
        return bool(self.macros.get("auth_authen")) or self.macros.get("daemon_name") == _SUBMISSION

    def arrival(self) -> Arrival:
        """The message as it would be delivered. The body is handed over, and not held twice."""
        lines = b"".join([b"%b:%b\n" % header for header in self.headers])
        headers = lines.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        raw = b"".join([as_block(self._trace()), headers, b"\r\n", *self.body])
        self.body.clear()
        queue_id = self.macros.get("i", "")
        envelope = Envelope(self.sender, tuple(self.recipients), self.client.address, queue_id)
        return Arrival(raw, envelope, whole=self.room >= 0)

    def answer(self, response: Response) -> bytes:
        """The packets that carry out a response."""
        if response.fate == "quarantine":
            return protocol.DISCARD
        if response.fate != "deliver":
            return protocol.smtp_reply(response.reply)
        packets = _removals(self.claiming_ours)
        if response.body is not None:
            packets += _removals(header for header in self.headers if describes_body(header[0]))
        if response.subject_tag:
            packets += self._tagging(response.subject_tag)
        for name, text in reversed(response.fields):
            packets.append(protocol.insert_header(name.encode(), self.space + text.encode()))
        if response.body is not None:
            packets.append(protocol.replace_body(response.body))
        return b"".join([*packets, protocol.CONTINUE])

    def answer_as_outbound(self) -> bytes:
        """Lets it through, less the headers that claim to be ours."""
        return self.answer(Response("deliver"))

    def answer_as_own(self) -> bytes:
        """Lets it through, less its pass."""
        passes = [header for header in self.claiming_ours if header[0] == PASS.encode()]
        return b"".join([*_removals(passes), protocol.CONTINUE])

    def _make_room(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            # A header that is not held could be a forgery of ours, and would be left in place.
            raise protocol.ProtocolError("the headers of a message pass the limit on its size")

    def _trace(self) -> list[Field]:
        """A milter is not shown these two headers, though they tell who handed the mail in."""
        client, server = self.client, self.macros.get("j", "")
        # Postfix gives a client's address in brackets where it has no name for it.
        name = "unknown" if client.name.startswith("[") else client.name
        address = f"IPv6:{client.address}" if ":" in client.address else client.address
        origin = f"from {_word(client.helo)} ({_word(name)} [{address}])"
        return [
            ("Return-Path", f"<{''.join(self.sender.split())}>"),
            ("Received", f"{origin}\n\tby {_word(server)} with ESMTP; {formatdate()}"),
        ]

    def _tagging(self, tag: str) -> list[bytes]:
        subjects = [header for header in self.headers if header[0].lower() == b"subject"]
        return [
            protocol.change_header(name, occurrence, self.space + tagged(tag, value))
            for occurrence, (name, value) in enumerate(subjects, 1)
        ] or [protocol.insert_header(b"Subject", self.space + tagged(tag, b""))]


def _removals(headers: Iterable[Header]) -> list[bytes]:
    """The packets that remove headers, last first so that the others keep their numbers."""
    return [
        protocol.change_header(name, occurrence, b"")
        for name, count in Counter(name.lower() for name, _ in headers).items()
        for occurrence in range(count, 0, -1)
    ]


def _word(text: str) -> str:
    """A client chooses its own greeting, which must not pass for another part of the header."""
    return _NO_PART_OF_A_NAME.sub("?", text[:_LONGEST_NAME]) or "unknown"
