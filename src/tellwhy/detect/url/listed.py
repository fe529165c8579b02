"""The lists that ship with the link detector, and how a domain is matched against one."""

import re
from collections.abc import Iterable
from pathlib import Path

# The countries where a large brand is sure to hold its name. Elsewhere, squatters often do.
_COUNTRY_ENDING = re.compile(
    r"com|(?:com?\.|ne\.)?(?:a[ertu]|b[egr]|c[ahlnz]|d[ek]|e[gsu]|f[ir]|gr|h[kru]|i[delnt]|jp|kr|lu"
    r"|m[xy]|n[loz]|p[ehklt]|r[ou]|s[aegk]|t[hrw]|u[aky]|vn|za)|com\.co"
)


def list_lines(name: str) -> list[str]:
    """The lines of one of the lists, without comments."""
    text = (Path(__file__).parent / "lists" / f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


class DomainSet:
    """Registrable domains, where `shop.*` stands for `shop.com`, `shop.de` and `shop.co.uk`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = frozenset(entries)
        self._names = {entry[:-2] for entry in self._entries if entry.endswith(".*")}

    def __contains__(self, domain: str) -> bool:
        if domain in self._entries:
            return True
        name, _, ending = domain.partition(".")
        return name in self._names and _COUNTRY_ENDING.fullmatch(ending) is not None
