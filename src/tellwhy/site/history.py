"""Keeps what sorted mail says of its senders, and publishes it as a file for scans to read."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, func, select

from tellwhy.core.artifact import Artifact
from tellwhy.core.drafts import save_file
from tellwhy.core.signal import Batch
from tellwhy.detect.mail.history import Visit, history_of, visit_of
from tellwhy.detect.mail.message import gather_messages
from tellwhy.read.mail.content import Mail
from tellwhy.site.home import Home
from tellwhy.site.store.database import Store
from tellwhy.site.store.kept import Kept, matching
from tellwhy.site.store.tables import decisions, messages, senders

_IDENTIFYING = ("from", "date", "message-id", "authentication-results")
_NOBODY = Visit("", "", (), "", False, False, None)


class Sorted(NamedTuple):
    """A message that a person has called legitimate or unwanted."""

    digest: str
    unwanted: bool
    visit: Visit


class _Stamped(msgspec.Struct):
    stamp: str


def digest_of(mail: Mail) -> str:
    """The same for one message wherever it was stored."""
    parts = (*map(mail.headers.get, _IDENTIFYING), mail.subject, mail.text.split())
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def mail_meant(artifact: Artifact, unwanted: bool) -> Artifact:
    """The message that a label is about: who passes a lure on is not to blame for it."""
    while unwanted and (inside := [c for c in artifact.children if isinstance(c.content, Mail)]):
        artifact = inside[0]
    return artifact


def decided_mail(kept: Kept) -> Artifact | None:
    """The message that a decision is about, unless it cannot be read."""
    artifact = kept.artifact()
    if not isinstance(artifact.content, Mail):
        return None
    return mail_meant(artifact, kept.row.label == "unwanted")


def was_decided() -> ColumnElement[bool]:
    """Selects the mail that someone looked at, without the copies that only took its label."""
    return (messages.c.kind == "mail") & messages.c.id.in_(select(decisions.c.id))


def sort(batch: Batch, unwanted: bool) -> list[Sorted]:
    """What the history keeps of messages that have one label."""
    return [
        Sorted(digest_of(message.mail), unwanted, visit_of(message, batch.knowledge.settings))
        for message in batch.view(gather_messages)
    ]


def learn_senders(home: Home, store: Store) -> None:
    """Take in the decisions that are new or changed, and bring the history's file up to date."""
    is_noted = select(senders.c.id).where(
        senders.c.id == messages.c.id,
        (senders.c.legitimate > 0) == (messages.c.label == "legitimate"),
    )
    rows, knowledge = [], None
    for kept in matching(store, was_decided() & ~is_noted.exists()):
        knowledge = knowledge or home.knowledge()
        unwanted, mail = kept.row.label == "unwanted", decided_mail(kept)
        found = (
            sort(Batch([mail], knowledge), unwanted)[0] if mail else Sorted("", unwanted, _NOBODY)
        )
        rows.append(_row(kept.row.id, found))
    _write(store, rows)
    _publish(home, store)


def note_senders(home: Home, store: Store, mail: Iterable[Sorted]) -> None:
    """Add sorted mail to the history. A message that it has already takes the new label."""
    _write(store, [_row(message.digest, message) for message in mail])
    learn_senders(home, store)


def noted(store: Store) -> dict[str, Sorted]:
    """Every message in the history, by its digest. The latest word on each one holds."""
    query = select(*senders.c["digest", "legitimate", "visit"]).order_by(senders.c.noted_at)
    decode = msgspec.msgpack.Decoder(Visit).decode
    with store.reading() as connection:
        rows = connection.execute(query)
        return {digest: Sorted(digest, not good, decode(visit)) for digest, good, visit in rows}


def _row(id: str, message: Sorted) -> dict[str, Any]:
    return {
        "id": id,
        "digest": message.digest,
        "address": message.visit.address,
        "legitimate": int(not message.unwanted),
        "visit": msgspec.msgpack.encode(message.visit),
        "noted_at": time.time_ns() // 1000,
    }


def _write(store: Store, rows: list[dict[str, Any]]) -> None:
    if rows:
        insert = store.insert(senders)
        fresh = {name: insert.excluded[name] for name in rows[0]}
        with store.writing() as connection:
            connection.execute(
                insert.on_conflict_do_update(index_elements=["id"], set_=fresh), rows
            )


def _publish(home: Home, store: Store) -> None:
    with store.reading() as connection:
        number, latest = connection.execute(
            select(func.count(), func.max(senders.c.noted_at))
        ).one()
    stamp, path = f"{number} {latest}", home.history_path
    if not number or stamp == _stamp_of(path):
        return
    history = history_of((message.visit, message.unwanted) for message in noted(store).values())
    history.stamp = stamp
    with home.writing():
        save_file(path, msgspec.json.encode(history, order="deterministic"), private=True)
    # Another thread may have published a later state while this one was at work.
    _publish(home, store)


def _stamp_of(path: Path) -> str | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Stamped).stamp
    except (OSError, msgspec.DecodeError):
        return None
