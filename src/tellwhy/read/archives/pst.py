"""Outlook's PST and OST files, a message at a time. The worker process opens them."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.extras import has_extra, needs_extra
from tellwhy.read import worker
from tellwhy.read.archives.properties import Stored, decoded
from tellwhy.read.mail.mapi import MapiAttachment, MapiMessage, read_mapi
from tellwhy.read.source import Source

Part = TypeVar("Part")

NOT_OPEN = "the store is not open"
_TASKS = "tellwhy.read.archives.pst_store"
_SUBJECT, _CLASS = 0x0037, 0x001A
_NOT_MAIL = ("ipm.appointment", "ipm.contact", "ipm.distlist", "ipm.task", "ipm.stickynote")
_tickets = itertools.count()


class Folder(msgspec.Struct):
    names: list[str]
    place: list[int]
    messages: int


class Item(msgspec.Struct):
    properties: list[Stored]
    attachments: list[list[Stored]]


def read(source: Source) -> Iterator[Artifact]:
    if not has_extra("pst"):
        raise Unreadable(needs_extra("an Outlook PST file", "pst"))
    store = _Store(source)
    folders = store.ask("folders", Folder)
    for folder in folders.parts:
        for index in range(folder.messages):
            location = f"{'/'.join([source.location, *folder.names])}#{index + 1}"
            outcome = store.ask("message", Item, folder.place, index)
            if outcome.problem:
                yield Artifact("mail", source.name, source=location, error=outcome.problem)
            elif _is_mail(message := _message(outcome.parts[0])):
                artifact = read_mapi(message, source.item(source.name, location, b""))
                artifact.size = _size(outcome.parts[0])
                yield artifact
    if folders.problem:
        raise Unreadable(folders.problem)


class _Store:
    """A store that stays open in the worker, and is opened again if the worker is replaced."""

    def __init__(self, source: Source) -> None:
        path = Path(str(getattr(source.stream, "name", "")))
        # A file on disk may be gigabytes, so the worker reads it from there.
        self._content = str(path.resolve()) if path.is_file() else source.read_all()
        self._source = source
        self._ticket = next(_tickets)

    def ask(self, task: str, part: type[Part], *arguments: object) -> worker.Outcome[Part]:
        budget = self._source.item("", "", b"").budget
        run = partial(worker.run, budget, f"{_TASKS}:{task}", part, self._ticket)
        outcome = run(None, *arguments)
        return run(self._content, *arguments) if outcome.problem == NOT_OPEN else outcome


def _message(item: Item) -> MapiMessage:
    properties = decoded(item.properties)
    subject = properties.get(_SUBJECT)
    # A subject may start with a mark and the length of its "Re: ".
    if isinstance(subject, str | bytes) and subject[:1] in ("\1", b"\1"):
        properties[_SUBJECT] = subject[2:]
    return MapiMessage(properties, [MapiAttachment(decoded(part)) for part in item.attachments])


def _is_mail(message: MapiMessage) -> bool:
    """The calendar and the address book are in the same file, and matter only for their files."""
    kind = message.properties.get(_CLASS, "")
    name = kind.decode("latin-1") if isinstance(kind, bytes) else str(kind)
    return bool(message.attachments) or not name.lower().startswith(_NOT_MAIL)


def _size(item: Item) -> int:
    return sum(len(data) for part in (item.properties, *item.attachments) for _, _, data in part)
