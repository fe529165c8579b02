"""Each message of a batch, with the facts that several of its signals share."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np

from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import Batch
from tellwhy.detect.mail.authentication import Check, fails_dmarc, receiver_checks
from tellwhy.detect.mail.identity import Identity, identity_of
from tellwhy.detect.text.wording import SCAM_CUES, Wording, read_wordings
from tellwhy.detect.url.brands import Brand, brand_named
from tellwhy.detect.url.domains import is_reserved
from tellwhy.detect.url.popularity import BAND_LIMITS
from tellwhy.language.cues import find_cues
from tellwhy.read.mail.content import Mail

LETTERS_READ = 4000
"""How much of a long text is weighed: its start, and a quarter of this from its end."""

LETTERS_SEARCHED = 200_000
"""How much of what lies between is searched for a lure that padding was meant to bury."""

_PASSAGE = 1000
_PHRASES_OF_A_LURE = 3

_NO_TEXT_TO_SPEAK_OF = 40
_LIST_FOOTER = re.compile(
    r"_{47}\n[\w.-]++ mailing list\b(?:.{0,120}+\n?){1,3}+"
    r"|You received this message because you are subscribed to the Google Groups.{0,120}+\n"
    r"To unsubscribe from this group.{0,200}+(?:\nTo view this discussion.{0,300}+)?"
)
_LINK = re.compile(r"://\S++")
_MAILBOX = re.compile(r"(?<![\w.+=-])[\w.+=-]++@[\w.-]++")


class Message(msgspec.Struct, gc=False):
    """A mail, its judged links, and what was made of its sender and text."""

    mail: Mail
    sender: Identity
    checks: list[Check]
    links: list[Artifact]
    wording: Wording
    """Of the display name, the subject and the body, without their links and addresses."""
    letters: str
    """That text in lower case and without spaces, as a domain would spell a name in it."""
    subject_brand: Brand | None
    popularity: dict[str, float]
    """The rank band of each domain in the batch, or a half if it is merely linked to.

    A masked domain has none.
    """

    @property
    def delivered(self) -> bool:
        """Whether it has its transport headers. Pasted and exported mail often has none."""
        return "received" in self.mail.headers

    @property
    def forged(self) -> bool:
        """Whether the receiver found the From address false, so that it earns no credit."""
        return fails_dmarc(self.checks)

    @property
    def throwaway_sender(self) -> bool:
        """Whether the sender's domain could have been had this morning, and proves nothing."""
        return self.sender.cheap and not self.popularity.get(self.sender.domain)


def gather_messages(batch: Batch) -> Sequence[Message]:
    """The view on which the mail signals are measured."""
    servers = batch.knowledge.settings.authentication_servers
    popularity: dict[str, float] = {}
    wordings = read_wordings([_prose(_written(artifact)) for artifact in batch.artifacts])
    messages = [
        _message(artifact, wording, servers, popularity)
        for artifact, wording in zip(batch.artifacts, wordings, strict=True)
    ]
    domains = {message.sender.domain for message in messages}
    domains |= {link.content.domain for message in messages for link in message.links}
    named = [domain for domain in domains if domain and not is_reserved(domain)]
    bands, citations = batch.knowledge.model("popularity").look_up(named)
    popularity.update(zip(named, np.maximum(bands, (citations > 0) / 2).tolist(), strict=True))
    return messages


def gather_wordings(batch: Batch) -> Sequence[Wording]:
    """The view on which the wording signals are measured."""
    return [message.wording for message in batch.view(gather_messages)]


def standing(band: float) -> str:
    """A value of `Message.popularity`, in words."""
    if band < 1:
        return "an established site" if band else "not a well-known site"
    return f"among the {BAND_LIMITS[int(band) - 1]:,} most visited sites"


def _message(
    artifact: Artifact, wording: Wording, servers: Sequence[str], popularity: dict[str, float]
) -> Message:
    mail: Mail = artifact.content
    return Message(
        mail,
        identity_of(mail.sender),
        receiver_checks(mail.headers, servers) if servers or not mail.arriving else [],
        [child for child in artifact.children if child.kind == "url" and not child.error],
        wording,
        wording.text.lower().replace(" ", "").replace("-", ""),
        brand_named(mail.subject[:400]),
        popularity,
    )


def _written(artifact: Artifact) -> str:
    mail: Mail = artifact.content
    return f"{mail.sender.name[:200]}\n\n{mail.subject[:400]}\n\n{_body(artifact)}"


def _body(artifact: Artifact) -> str:
    """The text that the sender wrote. Quoted history counts only where it cannot be history."""
    mail: Mail = artifact.content
    if any(child.kind == "mail" for child in artifact.children):
        return mail.text
    if len(mail.text) < _NO_TEXT_TO_SPEAK_OF and not mail.threaded:
        return f"{mail.text}\n\n{mail.quoted or mail.plain}"
    return mail.text or mail.quoted


def _prose(text: str) -> str:
    """Less its links, addresses and list footer, which as words only tell where it was received."""
    if "mailing list" in text or "Google Groups" in text:
        text = _LIST_FOOTER.sub("", text)
    if "://" in text:
        text = _LINK.sub("", text).replace("https", "").replace("http", "")
    if len(text) > LETTERS_READ:
        start, end = LETTERS_READ * 3 // 4, 2 - LETTERS_READ // 4
        text = f"{_buried_lure(text[start:end])}{text[:start]}\n\n{text[end:]}"
    if "@" in text:
        lines = text.split("\n")
        text = "\n".join([_MAILBOX.sub("", line) if "@" in line else line for line in lines])
    return text


def _buried_lure(middle: str) -> str:
    """The passage that is thickest with the phrases of scams, if it is thick enough."""
    middle = middle[:LETTERS_SEARCHED]
    if _scam_phrases(middle) < _PHRASES_OF_A_LURE:
        return ""
    passages = (middle[at : at + _PASSAGE] for at in range(0, len(middle), _PASSAGE // 2))
    thickest = max(passages, key=_scam_phrases)
    return f"{thickest}\n\n" if _scam_phrases(thickest) >= _PHRASES_OF_A_LURE else ""


def _scam_phrases(text: str) -> int:
    return sum(len(found) for cue, found in find_cues(text).items() if cue in SCAM_CUES)
