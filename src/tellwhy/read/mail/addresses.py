"""Who a From or Reply-To field names, however it is mangled to fool the reader."""

import re

import msgspec

from tellwhy.read.mail.charsets import decode_words
from tellwhy.read.mail.comments import COMMENT, QUOTED
from tellwhy.read.mail.headers import readable

MAX_FIELD = 5_000

# What is inside quotes, a comment or an encoded word is shown to the reader but is no address.
_DISPLAYED = re.compile(rf"\\.|{QUOTED}(?!@)|{COMMENT}|=\?[^?\s]*+\?[bqBQ]\?[^?]*+\?=")
_BRACKETED = re.compile(r"(?:<|\[mailto:)\s*+(?:mailto:)?([^<>\]@]*+@[^<>\]]*+)[>\]]?")
_BARE = re.compile(r"""(?<![^\s<>,;:"'()\[\]])([^\s<>,;:"'()\[\]@]++@[^\s<>,;:"'()\[\]]++)""")


class Address(msgspec.Struct, frozen=True, gc=False):
    """A display name and the address behind it, in lower case. Either may be empty."""

    name: str = ""
    address: str = ""

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2].strip(" .")

    def __str__(self) -> str:
        if self.name and self.address:
            return f"{self.name} <{self.address}>"
        return self.name or self.address


def read_sender(field: str) -> Address:
    """The one sender. With several addresses, the last is real and the others are decoration."""
    if len(field) > MAX_FIELD:
        field = f"{field[: MAX_FIELD // 2]} {field[-MAX_FIELD // 2 :]}"
    found = _find_addresses(_mask_displayed(field))
    if not found:
        field = decode_words(field)
        found = _find_addresses(field)
    if not found:
        return Address(_display_name(field))
    last = found[-1]
    name = _display_name(f"{field[: last.start()]} {field[last.end() :]}")
    return Address(name, "".join(last[1].split()).strip("\"'").lower())


def read_addresses(field: str) -> list[Address]:
    """Each mailbox of a list such as Reply-To."""
    field = field[:MAX_FIELD]
    addresses, start = [], 0
    for entry in _mask_displayed(field).split(","):
        end = start + len(entry)
        if (mailbox := read_sender(field[start:end])).address:
            addresses.append(mailbox)
        start = end + 1
    return addresses


def _mask_displayed(field: str) -> str:
    return _DISPLAYED.sub(lambda shown: " " * len(shown[0]), field)


def _find_addresses(field: str) -> list[re.Match[str]]:
    return list(_BRACKETED.finditer(field)) or list(_BARE.finditer(field))


def _display_name(text: str) -> str:
    name = readable(text.replace('\\"', "").replace('"', "")).removesuffix("( )")
    name = name.lstrip(" ,;").rstrip(" ,;_")
    wrapped = name[:1] + name[-1:] in ("()", "''")
    return name[1:-1].strip() if wrapped else name
