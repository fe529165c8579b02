"""Forgetting old mail. Held mail goes only once someone has called it unwanted."""

import time

from sqlalchemy import select

from tellwhy.core.times import DAY
from tellwhy.site.store import audit
from tellwhy.site.store.database import Store
from tellwhy.site.store.decisions import requeue
from tellwhy.site.store.entry import id_at
from tellwhy.site.store.tables import claims, decisions, messages

_AT_ONCE = 500
_PAUSE_SECONDS = 0.02


def purge(store: Store, days: float) -> int:
    """Delete what was received, and last decided, over `days` ago. Answers how many items."""
    cutoff = time.time() - days * DAY
    purged, last = 0, ""
    while ids := _purge_some(store, cutoff, after=last):
        purged, last = purged + len(ids), max(ids)
        # SQLite has one writer and no queue, so arriving mail needs a gap to get its turn.
        time.sleep(_PAUSE_SECONDS)
    with store.writing() as connection:
        connection.execute(claims.delete().where(claims.c.claimed_at < cutoff))
        if purged:
            audit.log_within(connection, "retention", "purged", f"{purged} older than {days} days")
    return purged


def _purge_some(store: Store, cutoff: float, after: str) -> list[str]:
    column = messages.c
    is_fresh = select(decisions.c.id).where(
        decisions.c.id == column.decided_with, decisions.c.decided_at >= cutoff
    )
    may_go = column.quarantine.is_distinct_from("held") | (column.label == "unwanted")
    is_due = (column.id < id_at(cutoff)) & may_go & ~is_fresh.exists()
    with store.writing(durable=False) as connection:
        due = select(column.id).where(column.id > after, is_due).order_by(column.id)
        ids = connection.scalars(due.limit(_AT_ONCE).with_for_update()).all()
        deletion = messages.delete().where(column.id.in_(ids)).returning(column.campaign)
        requeue(store, connection, set(filter(None, connection.scalars(deletion))))
    return list(ids)
