"""winmail.dat (MS-OXTNEF): the files and the formatted body that Outlook wraps into one part."""

import io
import struct
from collections.abc import Iterator

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.archives.archive import Archive
from tellwhy.read.archives.properties import (
    BINARY,
    INTEGER,
    OBJECT,
    TEXT,
    UNICODE,
    Stored,
    decoded,
)
from tellwhy.read.mail.mapi import MapiAttachment, MapiMessage, as_message
from tellwhy.read.mail.message import message_artifact
from tellwhy.read.source import Source

MAX_PROPERTIES = 500_000
_MARK = b"\x78\x9f\x3e\x22"
_NEW_ATTACHMENT, _PROPERTY_LISTS, _CODE_PAGE = 0x9002, (0x9003, 0x9005), 0x9007
_ATTACHMENT_DATA = 0x3701
# Attributes that are older names of properties: subject, body, file name and file content.
_AS_PROPERTY = {0x8004: 0x0037, 0x800C: 0x1000, 0x8010: 0x3704, 0x800F: _ATTACHMENT_DATA}
_MESSAGE_CODE_PAGE = 0x3FFD
_OF_ATTACHMENT = 2
_ATTRIBUTE = struct.Struct("<BH2xI")
_MANY_VALUES, _FIRST_NAMED = 0x1000, 0x8000
_WIDE_TYPES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}
_GUID = 16


def read(source: Source) -> Iterator[Artifact]:
    """The files are children. So is the body, as a mail, with any messages that it encloses."""
    parser = _Parser()
    message = as_message(parser.message(source.read_all(), 0))
    files = [part for part in message.parts if part.filename or part.attached]
    message.parts = [part for part in message.parts if not (part.filename or part.attached)]
    names = [part.filename or "unnamed" for part in files]
    children = []
    if message.parts or message.enclosed or message.unread:
        body = message_artifact(message, source)
        body.source = f"{source.location}/body"
        children.append(body)
    for name, part in zip(names, files, strict=True):
        children += source.read_child(name, part.data)
    yield Artifact("archive", source.name, Archive(names), children=children, error=parser.problem)


class _Parser:
    def __init__(self) -> None:
        self.problem: str | None = None
        self._values_left = MAX_PROPERTIES

    def message(self, data: bytes, depth: int) -> MapiMessage:
        """As much of a message as comes before any damage."""
        message, stream = MapiMessage({}), io.BytesIO(data)
        stream.seek(len(_MARK) + 2)
        try:
            if depth > limits.NESTING:
                raise Unreadable(limits.TOO_DEEP)
            while len(header := stream.read(_ATTRIBUTE.size)) == _ATTRIBUTE.size:
                level, attribute, size = _ATTRIBUTE.unpack(header)
                self._add(message, level, attribute, _take(stream, size + 2)[:size])
        except Unreadable as cause:
            self.problem = str(cause)
        for attachment in message.attachments:
            content = attachment.properties.get(_ATTACHMENT_DATA)
            if isinstance(content, bytes) and content.startswith(_MARK):
                del attachment.properties[_ATTACHMENT_DATA]
                attachment.message = self.message(content, depth + 1)
        return message

    def _add(self, message: MapiMessage, level: int, attribute: int, value: bytes) -> None:
        self._count(1)
        of_attachment = level == _OF_ATTACHMENT
        if attribute == _NEW_ATTACHMENT or (of_attachment and not message.attachments):
            if len(message.attachments) >= limits.PARTS:
                raise Unreadable(limits.TOO_MANY_PARTS)
            message.attachments.append(MapiAttachment({}))
        properties = message.attachments[-1].properties if of_attachment else message.properties
        if attribute in _PROPERTY_LISTS:
            properties |= decoded(self._properties(io.BytesIO(value)))
        elif attribute in _AS_PROPERTY:
            properties.setdefault(_AS_PROPERTY[attribute], value)
        elif attribute == _CODE_PAGE:
            properties |= decoded([(_MESSAGE_CODE_PAGE, INTEGER, value[:4])])

    def _properties(self, stream: io.BytesIO) -> Iterator[Stored]:
        for _ in range(self._count(_number(stream))):
            type, id = struct.unpack("<HH", _take(stream, 4))
            if id >= _FIRST_NAMED:
                _take(stream, _GUID)
                is_text, name = _number(stream), _number(stream)
                _padded(stream, name if is_text else 0)
            single = type & ~_MANY_VALUES
            is_sized = single in (TEXT, UNICODE, BINARY, OBJECT)
            for _ in range(self._count(_number(stream)) if is_sized or type != single else 1):
                value = _padded(stream, _number(stream) if is_sized else _WIDE_TYPES.get(single, 4))
                yield id, type, value[_GUID:] if type == OBJECT else value

    def _count(self, values: int) -> int:
        self._values_left -= values
        if self._values_left < 0:
            raise Unreadable(f"it passes the limit of {MAX_PROPERTIES:,} properties")
        return values


def _take(stream: io.BytesIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise Unreadable("the winmail.dat is cut off or damaged")
    return data


def _number(stream: io.BytesIO) -> int:
    return int.from_bytes(_take(stream, 4), "little")


def _padded(stream: io.BytesIO, size: int) -> bytes:
    data = _take(stream, size)
    stream.read(-size % 4)
    return data
