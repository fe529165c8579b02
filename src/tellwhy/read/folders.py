"""Walks folders, in order, holding no more than the names in those that it is inside."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from tellwhy.read.formats import cause_of
from tellwhy.read.storage import Entry

# `tmp` holds deliveries that are not finished.
_HOUSEKEEPING = re.compile(
    r"(?P<file_manager>\.DS_Store|Thumbs\.db|desktop\.ini)|(?P<thunderbird>.+)\.msf"
    r"|(?P<maildir>dovecot[-.].*|courier.*|maildirfolder|maildirsize|subscriptions|\.uidvalidity"
    r"|\.mbsyncstate.*|tmp)"
)


def walk(entries: Iterable[Entry]) -> Iterator[Entry]:
    """The entries and all that is under them. A folder comes after what it holds."""
    inside: dict[str, Entry] = {}
    listings = [iter(entries)]
    while listings:
        entry = next(listings[-1], None)
        if entry is None:
            listings.pop()
            if inside:
                yield inside.popitem()[1]
        elif entry.type != "folder":
            yield entry
        # A symbolic link may lead back up.
        elif (real := entry.storage.real(entry.address)) not in inside:
            inside[real] = entry
            listings.append(_listing(entry))


def _listing(folder: Entry) -> Iterator[Entry]:
    try:
        yield from (
            entry for entry in folder.storage.listing(folder) if not _is_housekeeping(entry)
        )
    except OSError as error:
        yield replace(folder, type="file", problem=cause_of(error))


def _is_housekeeping(entry: Entry) -> bool:
    """Whether a file manager, a mail client or a mail server keeps it there for itself."""
    name = entry.name
    if not (found := _HOUSEKEEPING.fullmatch(name)):
        return False
    folder = entry.address.removesuffix("/").removesuffix(name)
    beside = ("cur", "new") if found["maildir"] else filter(None, [found["thunderbird"]])
    return all(entry.storage.find(folder + other) for other in beside)
