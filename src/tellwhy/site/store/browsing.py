"""The lists that the review page shows. Each reads a page's worth, however much is stored."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, Row, func, select, true

from tellwhy.core.times import DAY
from tellwhy.site.store.database import Store
from tellwhy.site.store.tables import decisions, messages, queue, trends

Rows = Sequence[Row[Any]]

_column = messages.c
FILTERS: dict[str, ColumnElement[bool]] = {
    "all": true(),
    "held": _column.quarantine == "held",
    "released": _column.quarantine == "released",
    "unwanted": _column.label == "unwanted",
    "legitimate": _column.label == "legitimate",
    "malicious": _column.outcome == "malicious",
    "suspicious": _column.outcome == "suspicious",
    "unread": _column.outcome.in_(("unscanned", "incomplete")),
}


class Backlog(NamedTuple):
    """What waits for someone."""

    campaigns: int
    held: int


def backlog(store: Store) -> Backlog:
    """How many campaigns are in the queue, and how many messages in quarantine."""
    count = select(func.count())
    with store.reading() as connection:
        campaigns = connection.execute(count.select_from(queue)).scalar_one()
        return Backlog(campaigns, connection.execute(count.where(FILTERS["held"])).scalar_one())


def waiting(store: Store, limit: int) -> Rows:
    """The newest copy of each waiting campaign, with `copies`. The most instructive is first."""
    query = select(messages, queue.c.copies).join(queue, queue.c.newest == _column.id)
    return _rows(store, query.order_by(queue.c.priority.desc(), queue.c.newest.desc()).limit(limit))


def waiting_before(store: Store, item: Row[Any]) -> Rows:
    """The other copies that a decision on an item may cover: `number` and `held` by `sender`."""
    is_covered = _column.label.is_(None) | (_column.decided_with == item.id)
    number, held = func.count().label("number"), func.count().filter(FILTERS["held"]).label("held")
    query = select(_column.sender, number, held).where(
        _column.campaign == item.campaign, _column.id < item.id, is_covered
    )
    return _rows(store, query.group_by(_column.sender).order_by(number.desc()))


def search(
    store: Store, words: Sequence[str], *, only: str, campaign: str, before: str, limit: int
) -> Rows:
    """The newest items that have all the words and pass the filter. Empty values do not narrow."""
    query = select(messages).where(
        FILTERS[only],
        *(_column.searchable.contains(word.casefold(), autoescape=True) for word in words),
    )
    if campaign:
        query = query.where(_column.campaign == campaign)
    if before:
        query = query.where(_column.id < before)
    return _rows(store, query.order_by(_column.id.desc()).limit(limit))


def daily_counts(store: Store, days: int) -> Rows:
    """The `number` for each `day`, `outcome` and `category` of the last days, in UTC."""
    return _rows(store, select(trends).where(trends.c.day > int(time.time() // DAY) - days))


def decision_counts(store: Store, days: int) -> Rows:
    """The `number` of decisions in the last days, for each `label` and scanned `outcome`."""
    keys = decisions.c.label, _column.outcome
    query = select(*keys, func.count().label("number")).join(messages).group_by(*keys)
    return _rows(store, query.where(decisions.c.decided_at > int(time.time()) - days * DAY))


def _rows(store: Store, query: Executable) -> Rows:
    with store.reading() as connection:
        return connection.execute(query).all()
