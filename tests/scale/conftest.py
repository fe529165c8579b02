import signal

import pytest

from tellwhy.read import items


@pytest.fixture(autouse=True)
def small_parcels(monkeypatch):
    """So that a small file is cut as a huge one is."""
    monkeypatch.setattr(items, "RUN_BYTES", 10_000)


@pytest.fixture(autouse=True)
def own_signal_handler():
    before = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, before)
