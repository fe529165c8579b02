"""Who did what, and when. It names items by their id, and never quotes them."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from tellwhy.site.store.database import Store
from tellwhy.site.store.tables import audit

RETRAINED, ROLLED_BACK = "retrained", "rolled back"
COMMAND_LINE = "command line"
"""The actor of whatever is not done through the server."""


def log(store: Store, actor: str, action: str, detail: str = "") -> None:
    """Add an entry."""
    with store.writing() as connection:
        log_within(connection, actor, action, detail)


def log_within(connection: Connection, actor: str, action: str, detail: str) -> None:
    """Add an entry that stands or falls with the change that it describes."""
    entry = {"at": int(time.time()), "actor": actor, "action": action, "detail": detail}
    connection.execute(audit.insert(), entry)


def entries(
    store: Store, *, limit: int, before: int = 0, actions: Sequence[str] = ()
) -> Sequence[Row[Any]]:
    """The latest entries, newest first: all, or those `before` an id, or of some `actions`."""
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    if before:
        query = query.where(audit.c.id < before)
    if actions:
        query = query.where(audit.c.action.in_(actions))
    with store.reading() as connection:
        return connection.execute(query).all()
