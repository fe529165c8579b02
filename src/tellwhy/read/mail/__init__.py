"""Mail, saved or pasted: one message, a mailbox, or Apple Mail's file."""

import re

from tellwhy.read.mail.pasted import MAIL_FIELD, as_plain_bytes, find_headers
from tellwhy.read.source import Format

MESSAGE = Format("eml", "mail", "tellwhy.read.mail.saved:read_eml")
APPLE_MESSAGE = Format("emlx", "mail", "tellwhy.read.mail.saved:read_emlx")
MAILBOX = Format("mbox", "mail", "tellwhy.read.mail.mbox:read", many=True)

_ENVELOPE = re.compile(rb"From [^:\n](?:.*\n[!-9;-~]+:|.{0,300} \d\d:\d\d)")
_SECOND_ENVELOPE = re.compile(rb"\n\r?\nFrom \S+ .{0,300} \d\d:\d\d")
_LENGTH_LINE = re.compile(rb"\d{1,10}[ \t\r]*\n[\w-]+:")
_BINARY = re.compile(rb"[\x00-\x08\x10-\x19]")
_MAILBOX_NAME = re.compile(r"(?i)\.mbo?x(?:\.\d++)?$")
_MARK_BYTES = 32


def recognise(head: bytes, name: str) -> Format | None:
    """The mail format of a file that starts so. Outlook's .msg is found among OLE documents."""
    is_indented = head.startswith((b" ", b"\t"))
    head = as_plain_bytes(head)
    named_as_many = bool(_MAILBOX_NAME.search(name))
    if not head and named_as_many:
        return MAILBOX
    # Stray bytes in the first header do not make mail a binary file.
    if _BINARY.search(head, 0, _MARK_BYTES):
        head = _BINARY.sub(b"", head[:_MARK_BYTES]) + head[_MARK_BYTES:]
        if not MAIL_FIELD.match(head):
            return None
    named_as_one = name.lower().endswith(".eml")
    if _ENVELOPE.match(head):
        is_one = (named_as_one or is_indented) and not _SECOND_ENVELOPE.search(head)
        return MESSAGE if is_one else MAILBOX
    if named_as_many and _SECOND_ENVELOPE.search(head):  # Under a title, or a piece of a large one.
        return MAILBOX
    if _LENGTH_LINE.match(head):
        return APPLE_MESSAGE
    if find_headers(head) is not None or (named_as_one and not _BINARY.search(head)):
        return MESSAGE
    return None
