"""A scanned item on its way into the database, and what is kept of it."""

import os
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.result import Result
from tellwhy.read.mail.content import Mail
from tellwhy.site.priority import priority
from tellwhy.site.store.campaigns import campaign_of

Label = Literal["legitimate", "unwanted"]

MILTER, API, REPORT, PAGE = "milter", "api", "report", "page"
"""The ways in."""


class Envelope(msgspec.Struct, frozen=True):
    """What SMTP said of a message, which is what a release needs."""

    sender: str = ""
    recipients: tuple[str, ...] = ()
    client: str = ""
    queue_id: str = ""


def id_at(seconds: float) -> str:
    """What every id given out from that moment on sorts after."""
    return f"{int(seconds * 1e6):014x}"


def sender_of(artifact: Artifact) -> str:
    """The address in From, if it is a message that could be read."""
    return artifact.content.sender.address if isinstance(artifact.content, Mail) else ""


@dataclass
class Entry:
    """One scanned item. Its text is kept only if it is in doubt, or was changed or held."""

    result: Result
    original: bytes
    origin: str
    """Which of the ways in it came by."""
    sender: str = ""
    """The address in From."""
    envelope: Envelope = field(default_factory=Envelope)
    actions: tuple[str, ...] = ()
    """What was done, a word each."""
    changed: bool = False
    quarantined: bool = False
    reported: bool = False
    """A person handed it in, so it is kept for review whatever its verdict."""
    doubtful: bool = False
    """Its score is one that the site has asked to review, whatever its verdict."""
    received_at: float = field(default_factory=time.time)

    @cached_property
    def id(self) -> str:
        """Unique among all servers, and known before the item is recorded."""
        return id_at(self.received_at) + os.urandom(5).hex()

    @cached_property
    def priority(self) -> float:
        """Its place in the queue, where the highest is shown first."""
        return priority(self.result)

    @property
    def is_only_copy(self) -> bool:
        """Whether the recipients do not get the original."""
        return self.changed or self.quarantined

    @property
    def kept(self) -> bool:
        in_doubt = self.doubtful or self.result.verdict != "benign" or not self.result.complete
        return in_doubt or self.is_only_copy or self.reported

    @cached_property
    def campaign(self) -> str:
        """What copies of one mailing share."""
        return campaign_of(self.result, self.sender, self.envelope.recipients) or self.id
