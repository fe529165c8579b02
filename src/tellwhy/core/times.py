"""Times are seconds since 1970 inside, and ISO 8601 in results."""

from datetime import UTC, datetime

MINUTE, HOUR, DAY = 60, 3600, 86_400


def from_iso(time: str) -> float:
    """Seconds, in UTC unless a zone is named. Raises `ValueError` if it is no such time."""
    moment = datetime.fromisoformat(time)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
