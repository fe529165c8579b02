"""What the server counts, for Prometheus."""

import collections
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from tellwhy.core.result import Result
from tellwhy.report.tally import outcome

_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """Labels come from short fixed lists, and never from what was scanned."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._scanned = Counter(
            "tellwhy_scanned", "Items judged.", ["origin", "outcome"], registry=registry
        )
        self.seconds = Histogram(
            "tellwhy_scan_seconds",
            "From an item's last byte to its answer.",
            ["origin"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.mail = Counter(
            "tellwhy_mail", "What the milter did with each message.", ["fate"], registry=registry
        )
        self.unrecorded = Counter(
            "tellwhy_unrecorded", "Judged items that the database did not take.", registry=registry
        )
        self.refused = Counter(
            "tellwhy_refused_requests", "HTTP requests turned away.", ["status"], registry=registry
        )

    def count(self, origin: str, results: Iterable[Result]) -> None:
        for name, number in collections.Counter(map(outcome, results)).items():
            self._scanned.labels(origin, name).inc(number)
