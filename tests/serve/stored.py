"""What a server has put in its database."""

from sqlalchemy import select

from tellwhy.site.store.kept import fetch
from tellwhy.site.store.tables import contents, decisions, messages


def rows(store):
    with store.reading() as connection:
        return connection.execute(select(messages).order_by(messages.c.id)).all()


def held_ids(store):
    return [row.id for row in rows(store) if row.quarantine == "held"]


def originals(store):
    return [kept.original for row in rows(store) if (kept := fetch(store, row.id))]


def decided(store):
    """The `id`, `label`, `kind` and `original` of each item that someone judged, oldest first."""
    query = select(decisions, messages.c.kind, contents.c.original)
    query = query.select_from(decisions.join(messages).join(contents))
    with store.reading() as connection:
        return connection.execute(query.order_by(decisions.c.id)).all()
