"""What the mail server says on one connection, which may carry many messages. No I/O is done."""

import ipaddress
from collections.abc import Callable

from tellwhy.serve.milter import protocol
from tellwhy.serve.milter.protocol import ProtocolError
from tellwhy.serve.milter.transaction import Client, Transaction


class Session:
    """Gathers packets into messages, of which it holds the first `room()` bytes."""

    def __init__(self, room: Callable[[], int]) -> None:
        self._room = room
        self.is_over = False
        self._buffer = bytearray()
        self._options = 0
        self._client = Client()
        self._macros: dict[bytes, bytes] = {}
        """The latest packet of macros for each command."""
        self._message = Transaction(room())

    def receive(self, chunk: bytes) -> tuple[bytes, Transaction | None]:
        """The answers that are due, and the message that has ended, if one has."""
        self._buffer += chunk
        answers = bytearray()
        for command, data in protocol.take_packets(self._buffer):
            if command == protocol.END:
                self._message.add_body(data)
                return bytes(answers), self._finish()
            if command == protocol.NEGOTIATE:
                self._options, answer = protocol.negotiate(data)
                answers += answer
            else:
                self._note(command, data)
                if protocol.UNANSWERED.get(command, 0) & ~self._options:
                    answers += protocol.CONTINUE
        return bytes(answers), None

    def _note(self, command: int, data: bytes) -> None:
        match command:
            case protocol.HEADER:
                name, value, *_ = (data + b"\0").split(b"\0", 2)
                self._message.add_header(name, value if self._keeps_space else b" " + value)
            case protocol.MACROS:
                self._macros[data[:1]] = data[1:]
            case protocol.BODY:
                self._message.add_body(data)
            case protocol.MAIL:
                self._message = Transaction(self._room(), _address(data))
            case protocol.RECIPIENT:
                self._message.add_recipient(_address(data))
            case protocol.ABORT:
                self._forget_message()
            case protocol.CONNECT:
                self._client = _client(data)
            case protocol.HELO:
                self._client.helo = protocol.texts(data)[0]
            case protocol.NEXT_CLIENT:
                self._client, self._macros = Client(), {}
                self._forget_message()
            case protocol.QUIT:
                self.is_over = True
            case _ if command not in protocol.UNANSWERED:
                raise ProtocolError("it sent a command that the protocol does not have")

    @property
    def _keeps_space(self) -> bool:
        return bool(self._options & protocol.KEEP_LEADING_SPACE)

    def _finish(self) -> Transaction:
        message = self._message
        message.client, message.macros = self._client, protocol.macros(self._macros)
        message.space = b" " if self._keeps_space else b""
        self._forget_message()
        return message

    def _forget_message(self) -> None:
        self._message = Transaction(self._room())
        self._macros = {protocol.AT_CONNECT: self._macros.get(protocol.AT_CONNECT, b"")}


def _address(data: bytes) -> str:
    return protocol.texts(data)[0].removeprefix("<").removesuffix(">")


def _client(data: bytes) -> Client:
    """The packet holds a name, a letter for the family, a port in two bytes, and an address."""
    name, _, rest = data.partition(b"\0")
    written = protocol.texts(rest[3:])[0].removeprefix("IPv6:").partition("%")[0]
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return Client(name.decode(errors="replace"))
    # Sendmail, listening on IPv6, writes an IPv4 client as ::ffff:192.0.2.1.
    plain = getattr(address, "ipv4_mapped", None) or address
    return Client(name.decode(errors="replace"), str(plain))
