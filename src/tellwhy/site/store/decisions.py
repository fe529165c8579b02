"""What people decided, which is what retraining learns from."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, func, select, true

from tellwhy.core.errors import TellwhyError
from tellwhy.site.store import audit
from tellwhy.site.store.database import Store
from tellwhy.site.store.entry import Label
from tellwhy.site.store.tables import decisions, messages, queue


def decide(store: Store, id: str, label: Label, actor: str, *, copies: bool = False) -> int:
    """Label one item, and with `copies` those that waited with it. Answers how many in all.

    A forgery can share a campaign with the real thing, so only copies from the same sender are
    called legitimate. Deciding again replaces the decision, for the copies too.
    """
    column = messages.c
    with store.writing() as connection:
        item = connection.execute(select(messages).where(column.id == id)).first()
        if item is None or item.campaign is None:
            raise TellwhyError("No kept item has that id.")
        update = messages.update().where(column.campaign == item.campaign)
        undone = update.where(column.decided_with == id)
        connection.execute(undone.values(label=None, decided_with=None))
        chosen = column.id == id
        if copies:
            is_alike = column.sender == item.sender if label == "legitimate" else true()
            chosen |= column.label.is_(None) & (column.id < id) & is_alike
        labelling = update.where(chosen).values(label=label, decided_with=id)
        number = connection.execute(labelling).rowcount
        made = {"label": label, "decided_at": int(time.time())}
        insert = store.insert(decisions).values(id=id, **made)
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=made))
        requeue(store, connection, [item.campaign])
        audit.log_within(connection, actor, "decided", f"{id} is {label}, {number} in all")
    return number


def requeue(store: Store, connection: Connection, campaigns: Collection[str]) -> None:
    """Make the places of campaigns in the queue agree with the copies that still wait."""
    connection.execute(queue.delete().where(queue.c.campaign.in_(campaigns)))
    column = messages.c
    waiting = (
        select(column.campaign, func.max(column.id), func.count(), func.max(column.priority))
        .where(column.campaign.in_(campaigns), column.label.is_(None))
        .group_by(column.campaign)
    )
    insert = store.insert(queue).from_select(list(queue.c), waiting)
    connection.execute(insert.on_conflict_do_nothing())
