"""Rewrites a message so that its links can be read but not followed.

The new body is plain text, built from the parts as the scanner read them. So no markup is left
that a mail client could understand differently.
"""

import re
from collections import defaultdict
from email.message import MIMEPart
from email.policy import SMTP
from typing import NamedTuple

from tellwhy.read.html import Page
from tellwhy.read.mail.body import read_body
from tellwhy.read.mail.mime import parse_mime
from tellwhy.read.mail.parts import Part
from tellwhy.report.safe import inert, printable
from tellwhy.respond.headers import Field

_NOTICE = "[The mail server has disarmed the links in this message, and keeps the original.]"
_POLICY = SMTP.clone(cte_type="7bit")
_SIMPLE_TYPE = re.compile(r"(?!multipart/|message/)[a-z]{1,20}/[a-z0-9.+_-]{1,100}")
_LONGEST_FILENAME = 200


class Disarmed(NamedTuple):
    """A new body, and the fields that describe it in place of the old ones."""

    fields: list[Field]
    body: bytes


def describes_body(name: bytes) -> bool:
    """Whether a header must go when the body is replaced."""
    return name.lower().startswith((b"content-", b"mime-version"))


def disarm(raw: bytes) -> Disarmed:
    """The message's text with each link spelt out beside its words, and its attachments."""
    parts = parse_mime(raw).parts
    message = MIMEPart(_POLICY)
    message["MIME-Version"] = "1.0"
    text = _spelt_out(read_body(parts).page)
    message.set_content(f"{_NOTICE}\n\n{text}", cte="quoted-printable")
    for part in parts:
        if not part.is_body:
            _attach(message, part)
    # Writing the message chooses its boundary, so the fields are taken after that.
    body = message.as_bytes().partition(b"\r\n\r\n")[2]
    return Disarmed([(name, str(value)) for name, value in message.items()], body)


def _spelt_out(page: Page) -> str:
    lines = page.text.split("\n")
    targets: dict[int, dict[str, None]] = defaultdict(dict)
    for link in page.links:
        if link.target != link.text:
            targets[min(link.line, len(lines) - 1)][f"({link.target})"] = None
    return "\n".join(
        inert(" ".join([line, *targets.get(number, ())])) for number, line in enumerate(lines)
    )


def _attach(message: MIMEPart, part: Part) -> None:
    is_simple = _SIMPLE_TYPE.fullmatch(part.content_type)
    content_type = part.content_type if is_simple else "application/octet-stream"
    name = part.filename or ("message.eml" if part.content_type.startswith("message/") else "")
    name = printable(name[-_LONGEST_FILENAME:]).replace("=?", "=_")
    message.add_attachment(part.data, *content_type.split("/"), filename=name or None)
