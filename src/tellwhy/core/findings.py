"""The signals of one batch, as a table that is measured only where it is read."""

from collections.abc import Iterator, Mapping

from tellwhy.core.signal import Batch, Column, Sighting, Signal


class Findings(Mapping[str, Column]):
    """Maps a signal's id to its column."""

    def __init__(self, signals: Mapping[str, Signal], batch: Batch) -> None:
        self.signals = signals
        self.batch = batch
        self._columns: dict[str, Column] = {}

    def __getitem__(self, id: str) -> Column:
        column = self._columns.get(id)
        if column is None:
            column = self._columns[id] = self.signals[id].measure(self.batch)
        return column

    def __contains__(self, id: object) -> bool:
        return id in self.signals

    def __iter__(self) -> Iterator[str]:
        return iter(self.signals)

    def __len__(self) -> int:
        return len(self.signals)

    def observe(self, id: str, row: int) -> Sighting | None:
        """What a signal saw in one item."""
        return self.signals[id].observe(self.batch, row)
