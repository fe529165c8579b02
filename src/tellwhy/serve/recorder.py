"""Writes judged items to the database: at once if they are kept, and otherwise many together."""

import threading
from collections.abc import Sequence

from tellwhy.serve.metrics import Metrics
from tellwhy.site.store import recording
from tellwhy.site.store.database import Store, StoreError
from tellwhy.site.store.entry import Entry

_MOST_WAITING = 500


class Recorder:
    """Of benign mail only a line for searches and a count are stored, and no sender waits on that.

    Threads may share one.
    """

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store, self._metrics = store, metrics
        self._waiting: list[Entry] = []
        self._lock = threading.Lock()

    def put_off(self, entries: Sequence[Entry]) -> bool:
        """Leave entries for the next `write`, unless one is kept or too many wait already."""
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING or any(entry.kept for entry in entries):
                return False
            for entry in entries:
                entry.original = b""
            self._waiting += entries
            return True

    def write(self, entries: Sequence[Entry]) -> int:
        """Store these and all that wait, or raise `StoreError`. Answers how many there were."""
        with self._lock:
            entries, self._waiting = [*self._waiting, *entries], []
        try:
            recording.record(self._store, entries)
        except StoreError:
            self._metrics.unrecorded.inc(len(entries))
            raise
        return len(entries)
