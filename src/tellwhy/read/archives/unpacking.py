"""Takes members out of a container, within the limits that stop a bomb."""

import math

from tellwhy.core import limits
from tellwhy.core.errors import Unreadable
from tellwhy.read.archives.limits import FREE_EXPANSION
from tellwhy.read.archives.members import DAMAGE, Member
from tellwhy.read.source import Source


class OverLimit(Unreadable):
    """A member is refused for its size, so its container was not scanned."""


def damaged(error: Exception) -> str:
    """Why a container, or one of its members, could not be read."""
    return str(error) if isinstance(error, Unreadable) else f"it is damaged ({error})"


class Unpacker:
    """Judges each member by its stated size before any of it is inflated."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.room = math.inf  # Gzip watches its own ratio, and a tar from a pipe has none.
        if (packed := source.size) is not None:
            self.room = max(FREE_EXPANSION, limits.GZIP_RATIO * packed)

    def admit(self, member: Member) -> None:
        """Count a member that is about to be unpacked, or raise `Unreadable`."""
        if member.encrypted:
            raise Unreadable("it is encrypted with a password")
        if member.size > self.room:
            raise OverLimit(
                f"it unpacks past the limit of {limits.GZIP_RATIO} times its packed size"
            )
        self.room -= member.size

    def read(self, member: Member) -> bytes:
        """A member's content. The caller spends the item's budget on it."""
        self.admit(member)
        if member.size > limits.FILE_BYTES:
            megabytes = limits.FILE_BYTES // limits.MEGABYTE
            raise OverLimit(f"it unpacks past the limit of {megabytes} MB for one file")
        if member.size > self._source.budget.size:
            megabytes = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise OverLimit(f"it unpacks past the limit of {megabytes} MB for one item")
        try:
            return member.read()
        except DAMAGE as error:
            # Inflating it took time, even though nothing came of it.
            self._source.budget.spend(member.size, parts=0)
            raise Unreadable(damaged(error)) from error
