"""Reading back an item that was kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Row, select

from tellwhy.core.artifact import Artifact
from tellwhy.core.result import Result
from tellwhy.read import formats
from tellwhy.read.inputs import in_memory
from tellwhy.read.links import link_artifact
from tellwhy.read.mail import MESSAGE
from tellwhy.read.mail.content import Mail
from tellwhy.site.store.database import Store
from tellwhy.site.store.entry import MILTER, REPORT, Envelope
from tellwhy.site.store.tables import contents, messages


@dataclass(frozen=True)
class Kept:
    """An item as it arrived, with its result and its row of `messages`."""

    row: Row[Any]
    result: Result
    envelope: Envelope
    original: bytes

    def artifact(self) -> Artifact:
        """The original, read again. What was cut off on arrival still cannot be cleared."""
        artifact = read_original(self.original, self.result.kind, self.row.origin, self.result.name)
        artifact.error = artifact.error or self.result.error
        return artifact


def read_original(original: bytes, kind: str, origin: str, name: str = "-") -> Artifact:
    """An item's bytes, read as its way in calls for."""
    if kind == "url":
        return link_artifact(name)
    source = in_memory("-" if kind == "mail" else name, "-", original)
    artifacts = formats.read(source, MESSAGE if origin == MILTER else None)
    artifact = next(iter(artifacts), Artifact(kind, name, error="it is empty"))
    if isinstance(artifact.content, Mail):
        artifact.content.arriving = origin == MILTER
        # Anyone can have written the headers of what was sent to the report mailbox.
        artifact.content.enclosed = origin == REPORT
    return artifact


def fetch(store: Store, id: str) -> Kept | None:
    """The item with that id, unless it was never kept or has been purged."""
    found = list(matching(store, messages.c.id == id))
    return found[0] if found else None


def matching(store: Store, condition: ColumnElement[bool]) -> Iterator[Kept]:
    """The kept items that meet a condition on `messages`, oldest first, a few at a time."""
    stored = contents.c.result, contents.c.envelope, contents.c.original
    query = select(messages, *stored).join(contents).where(condition).order_by(messages.c.id)
    with store.reading() as connection:
        for row in connection.execute(query.execution_options(yield_per=20)):
            result = msgspec.json.decode(row.result, type=Result)
            yield Kept(row, result, msgspec.json.decode(row.envelope, type=Envelope), row.original)
