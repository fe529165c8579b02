"""Whether a scan is under way, for code that otherwise keeps a cache on disk."""

from contextvars import ContextVar

SCANNING = ContextVar("scanning", default=False)
