"""Recording scanned items, a batch in each transaction."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import case

from tellwhy.core.times import DAY
from tellwhy.report.records import json_lines
from tellwhy.report.tally import outcome
from tellwhy.site.store.database import Store
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.tables import contents, messages, queue, trends

_LONGEST_FIELD, _LONGEST_SEARCHABLE = 300, 2_000


def record(store: Store, entries: Sequence[Entry]) -> None:
    """Store all of them, or raise `StoreError` and store none."""
    if not entries:
        return
    # Servers that lock rows in the same order cannot deadlock.
    kept = sorted((entry for entry in entries if entry.kept), key=lambda entry: entry.campaign)
    counts = Counter(
        (int(entry.received_at // DAY), outcome(entry.result), entry.result.category or "")
        for entry in entries
    )
    rows = [
        (messages, [_message(entry) for entry in entries]),
        (contents, [_content(entry) for entry in kept]),
        (queue, [_queued(entry) for entry in kept]),
        (trends, [_trend(*key, number) for key, number in sorted(counts.items())]),
    ]
    statements = _statements(store)
    with store.writing(durable=any(entry.is_only_copy for entry in kept)) as connection:
        for table, values in rows:
            if values:
                connection.execute(statements[table], values)


@lru_cache(maxsize=1)
def _statements(store: Store) -> dict[Any, Any]:
    joining, counting = store.insert(queue), store.insert(trends)
    greater = {
        name: case(
            (joining.excluded[name] > queue.c[name], joining.excluded[name]), else_=queue.c[name]
        )
        for name in ("newest", "priority")
    }
    return {
        messages: messages.insert(),
        contents: contents.insert(),
        queue: joining.on_conflict_do_update(
            index_elements=queue.primary_key,
            set_={"copies": queue.c.copies + joining.excluded.copies, **greater},
        ),
        trends: counting.on_conflict_do_update(
            index_elements=trends.primary_key,
            set_={"number": trends.c.number + counting.excluded.number},
        ),
    }


def _message(entry: Entry) -> dict[str, Any]:
    result, envelope, kept = entry.result, entry.envelope, entry.kept
    subject = result.name[:_LONGEST_FIELD] if kept else ""
    sender = (entry.sender or envelope.sender)[:_LONGEST_FIELD]
    flagged = [item.name for item in result.walk() if item.flagged][1:] if kept else []
    searchable = " ".join([sender, subject, envelope.queue_id, *flagged, *envelope.recipients])
    return {
        "id": entry.id,
        "received_at": int(entry.received_at),
        "origin": entry.origin,
        "kind": result.kind,
        "outcome": outcome(result),
        "category": result.category,
        "score": result.score,
        "sender": sender,
        "subject": subject,
        "searchable": searchable[:_LONGEST_SEARCHABLE].casefold(),
        "actions": " ".join(entry.actions),
        "campaign": entry.campaign if kept else None,
        "priority": entry.priority if kept else None,
        "quarantine": "held" if entry.quarantined else None,
    }


def _content(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "result": json_lines([entry.result]),
        "envelope": json_lines([entry.envelope]),
        "original": entry.original,
    }


def _queued(entry: Entry) -> dict[str, Any]:
    return {"campaign": entry.campaign, "newest": entry.id, "copies": 1, "priority": entry.priority}


def _trend(day: int, outcome: str, category: str, number: int) -> dict[str, Any]:
    return {"day": day, "outcome": outcome, "category": category, "number": number}
