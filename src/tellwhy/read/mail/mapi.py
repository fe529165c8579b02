"""A message as Outlook holds it: numbered properties (MS-OXPROPS), in a .msg or a winmail.dat."""

import compressed_rtf
import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.mail.charsets import charset_of, decode_code_page
from tellwhy.read.mail.headers import Headers, read_headers
from tellwhy.read.mail.message import message_artifact
from tellwhy.read.mail.mime import parse_mime
from tellwhy.read.mail.parts import HTML, PLAIN, Message, Part
from tellwhy.read.mail.rtf import rtf_to_html
from tellwhy.read.source import Source

MAX_RTF_BYTES = 4 * MEGABYTE

Properties = dict[int, bytes | str | int]
"""By property id. Bytes where text is expected are in the message's code page."""

_SUBJECT = 0x0037
_TRANSPORT_HEADERS = 0x007D
_PLAIN_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_INTERNET_CODE_PAGE, _MESSAGE_CODE_PAGE = 0x3FDE, 0x3FFD
# The author comes before whoever sent it for them, and SMTP before Exchange's own addresses.
_SENDER_NAMES = (0x0042, 0x0C1A)
_SENDER_ADDRESSES = (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_FIELDS = {"to": 0x0E04, "cc": 0x0E03, "message-id": 0x1035, "in-reply-to": 0x1042}
_ATTACHMENT_DATA, _ATTACHMENT_TYPE, _ATTACHMENT_CONTENT_ID = 0x3701, 0x370E, 0x3712
_ATTACHMENT_NAMES = (0x3707, 0x3704, 0x3001)


class MapiAttachment(msgspec.Struct):
    """An attached file, or an attached message."""

    properties: Properties
    message: "MapiMessage | None" = None


class MapiMessage(msgspec.Struct):
    """A message's own properties, and its attachments."""

    properties: Properties
    attachments: list[MapiAttachment] = []


def read_mapi(message: MapiMessage, source: Source) -> Artifact:
    """The mail artifact of an Outlook message."""
    return message_artifact(as_message(message), source)


def as_message(mapi: MapiMessage) -> Message:
    """The headers and parts that the message would have had in MIME."""
    own = mapi.properties
    declared = own.get(_MESSAGE_CODE_PAGE, own.get(_INTERNET_CODE_PAGE))
    code_page = declared if isinstance(declared, int) else 1252
    message = Message(_headers(own, code_page), [])
    _add_bodies(message, own, code_page)
    for attachment in mapi.attachments:
        if attachment.message:
            message.enclosed.append(as_message(attachment.message))
        else:
            _add_file(message, attachment.properties, code_page)
    return message


def _text(properties: Properties, code_page: int, *ids: int) -> str:
    """The first of these properties that holds any text."""
    for value in map(properties.get, ids):
        text = decode_code_page(value, code_page) if isinstance(value, bytes) else value
        if isinstance(text, str) and (text := text.rstrip("\0")):
            return text
    return ""


def _headers(properties: Properties, code_page: int) -> Headers:
    """The headers that it arrived with. Mail that never left Exchange has only properties."""
    raw = _text(properties, code_page, _TRANSPORT_HEADERS).encode().lstrip()
    received = read_headers(raw, 0, len(raw))[0]
    name = _text(properties, code_page, *_SENDER_NAMES).replace('"', "")
    addresses = (_text(properties, code_page, id) for id in _SENDER_ADDRESSES)
    address = next((f" <{address}>" for address in addresses if "@" in address), "")
    stored = {field: _text(properties, code_page, id) for field, id in _FIELDS.items()}
    stored["from"] = f'"{name}"{address}' if name else address
    stored["subject"] = _text(properties, code_page, _SUBJECT)
    missing = [(field, value) for field, value in stored.items() if value and field not in received]
    return Headers(received.fields + missing)


def _add_bodies(message: Message, properties: Properties, code_page: int) -> None:
    html, rtf = properties.get(_HTML_BODY), properties.get(_RTF_BODY)
    if not html and isinstance(rtf, bytes):
        html = _unpack_rtf(rtf, message.unread)
    if isinstance(html, str) and html:
        message.parts.append(Part(HTML, html.encode(), "utf-8"))
    elif isinstance(html, bytes) and html:
        declared = properties.get(_INTERNET_CODE_PAGE)
        charset = charset_of(declared) if isinstance(declared, int) else ""
        message.parts.append(Part(HTML, html, charset))
    if plain := _text(properties, code_page, _PLAIN_BODY):
        message.parts.append(Part(PLAIN, plain.encode(), "utf-8", passed_over=bool(html)))


def _unpack_rtf(packed: bytes, unread: list[str]) -> str:
    if len(packed) > MAX_RTF_BYTES:
        unread.append(f"its rich text is larger than the limit of {MAX_RTF_BYTES // MEGABYTE} MB")
        return ""
    try:
        return rtf_to_html(compressed_rtf.decompress(packed))
    except Unreadable as limit:
        unread.append(str(limit))
    except Exception:  # The library raises nothing narrower.
        unread.append("its rich text is damaged")
    return ""


def _add_file(message: Message, properties: Properties, code_page: int) -> None:
    name = _text(properties, code_page, *_ATTACHMENT_NAMES)
    content_type = _text(properties, code_page, _ATTACHMENT_TYPE).lower()
    data = properties.get(_ATTACHMENT_DATA)
    if not isinstance(data, bytes):
        message.unread.append(f"the attachment “{name}” is an embedded object or is kept elsewhere")
    elif content_type == "multipart/signed":
        # Outlook keeps signed mail whole, as its one attachment (MS-OXOSMIME).
        signed = parse_mime(data)
        message.parts = [part for part in message.parts if not part.is_body] + signed.parts
        message.unread += signed.unread
    else:
        inline = _ATTACHMENT_CONTENT_ID in properties and content_type.startswith("image/")
        content_type = content_type or "application/octet-stream"
        message.parts.append(Part(content_type, data, filename=name, attached=not inline))
