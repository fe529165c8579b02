"""Parts whose content is plainly not what their headers say.

Some clients follow the label and some the content, and a relay may mend either.
"""

import re

from msgspec.structs import replace

from tellwhy.read.mail.charsets import is_known, is_unlike_ascii
from tellwhy.read.mail.encodings import decode_base64, undo_transfer_encoding
from tellwhy.read.mail.parts import HTML, PLAIN, SNIFFED_BYTES, Message, Part, text_type

_BASE64 = re.compile(rb"\s*+[A-Za-z0-9+/]{60}[A-Za-z0-9+/=\r\n]*+\s*+")
_SOFT_BREAK = re.compile(rb"=(?<=[^\n]{60}[^=\n]=)\r?\n")
_QUOTED_ATTRIBUTE = re.compile(rb"=3D(?:(?<=href=3D)|(?<=style=3D)|(?<=src=3D))")
_SOFT_BREAKS_OF_AN_ENCODER = 3
_STARTS_AS_MARKUP = re.compile(
    rb"\s*+<(?:!doctype html|html|head|meta|style|body|center|div|table|font|span|p|b|br|h\d|a|img)"
    rb"[\s>]|[^<]{0,200}+(?:<[^<]{0,200}+){0,8}?<(?:!doctype html|html|body)[\s>]",
    re.IGNORECASE,
)
_STARTS_AS_RECORD = re.compile(rb"\s*+(?i:begin:v|version: 1|received:|return-path:)")
_STARTS_AS_MAIL = re.compile(rb"\s*+(?:>?From |[\w.-]++[ \t]*+:|\Z)")
_SHIFT_TO_JAPANESE = b"\x1b$B"
_CONTROLS = bytes([*range(1, 9), *range(14, 27), *range(28, 32)])
_BYTES_TO_A_CONTROL = 20


def add_other_readings(message: Message) -> None:
    """Put before each such part what it looks like, and say that the message is in doubt."""
    declared, message.parts = message.parts, []
    has_text = any(part.is_shown for part in declared)
    others = []
    for part in declared:
        if part.is_body:
            other = None if part.passed_over else _of_text(part)
        else:
            other = _of_file(part, has_text)
        if other:
            others.append(other)
            message.parts.append(other)
        message.parts.append(part)
    # A lone text under a wrong type can only be the body.
    is_the_body = not has_text and len(others) == 1 and others[0].is_body
    if others and not is_the_body:
        message.unread.append("a part of it is not what its headers say")
    if any(part.is_shown and _lacks_its_charset(part) for part in declared):
        message.unread.append("its text is in a character set that it does not name")


def _of_text(part: Part) -> Part | None:
    data, head = part.data, part.data[:SNIFFED_BYTES]
    if _BASE64.fullmatch(data) and not _is_binary(decode_base64(head)):
        return _as_text(part, decode_base64(data))
    if _QUOTED_ATTRIBUTE.search(head) or _has_soft_breaks(head):
        return _as_text(part, undo_transfer_encoding(data, "quotedprintable"))
    if is_unlike_ascii(head, part.charset):
        narrow = replace(part, data=data.lstrip(b"\xff\xfe"), charset="")
        has_gaps = 100 * (head.count(b" ") + head.count(b"\n")) > len(head)
        is_narrow = has_gaps and 10 * head.count(0) < len(head)
        return narrow if is_narrow and narrow.text(len(data)) != part.text(len(data)) else None
    if part.charset.lower().endswith("utf-7") and not head.isascii():
        return replace(part, charset="")
    if part.content_type == PLAIN and b"<" in head and _STARTS_AS_MARKUP.match(head):
        return replace(part, content_type=HTML)
    if _SHIFT_TO_JAPANESE in head and not part.declared_charset().lower().endswith("2022-jp"):
        return replace(part, charset="iso-2022-jp")
    if _is_binary(head):
        return replace(part, content_type="application/octet-stream")
    return None


def _of_file(part: Part, has_text: bool) -> Part | None:
    is_text_file = part.filename and part.content_type.startswith("text/plain")
    if not is_text_file and _BASE64.fullmatch(part.data):
        return replace(part, data=decode_base64(part.data))
    head, is_mail = part.data[:SNIFFED_BYTES], part.content_type.startswith("message/")
    if part.filename or (_STARTS_AS_MAIL.match(head) if is_mail else _STARTS_AS_RECORD.match(head)):
        return None
    is_page = text_type(head) == HTML and not part.attached
    is_writing = (b" " in head or not head.isascii()) and not _is_binary(head)
    is_text = is_writing and (is_page or is_mail or not has_text)
    return _as_text(part, part.data) if is_text else None


def _lacks_its_charset(part: Part) -> bool:
    """Whether it is in a script other than Latin, and neither UTF-8 nor labelled."""
    if is_known(part.declared_charset()) or is_unlike_ascii(part.data, ""):
        return False
    head = part.data[:SNIFFED_BYTES]
    return 4 * head.decode(errors="replace").count("\ufffd") > len(head)


def _as_text(part: Part, data: bytes) -> Part:
    content_type = HTML if part.content_type == HTML else text_type(data)
    return Part(content_type, data, part.charset)


def _has_soft_breaks(head: bytes) -> bool:
    return len(_SOFT_BREAK.findall(head)) >= _SOFT_BREAKS_OF_AN_ENCODER


def _is_binary(sample: bytes) -> bool:
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > 2 and controls * _BYTES_TO_A_CONTROL > len(sample)
