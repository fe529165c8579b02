"""The indicators in MISP attributes."""

from collections.abc import Iterator, Mapping
from typing import Any

from tellwhy.site.feeds.indicator import Indicator

# For each type, which part of a value such as `invoice.exe|HASH` is the indicator.
_PARTS = {
    **dict.fromkeys(("domain|ip", "ip-dst|port", "ip-src|port", "hostname|port"), 0),
    **dict.fromkeys(("filename|md5", "filename|sha1", "filename|sha256", "malware-sample"), -1),
}
_WHOLE = (
    *("url", "domain", "hostname", "ip-dst", "ip-src", "email-src", "email", "email-reply-to"),
    *("md5", "sha1", "sha256"),
)


def from_misp(attribute: Mapping[str, Any]) -> Iterator[Indicator]:
    """An attribute's value, if it is marked for detection. The others are only context."""
    if _is_set(attribute["to_ids"]) and not _is_set(attribute.get("deleted")):
        sort, value = str(attribute.get("type")).strip().lower(), str(attribute.get("value", ""))
        if sort in _PARTS:
            yield Indicator(value.split("|")[_PARTS[sort]])
        else:
            yield Indicator(value if sort in _WHOLE else "")


def _is_set(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "true", "yes")
