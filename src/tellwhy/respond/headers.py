"""The headers that carry a verdict, and the tag in the subject."""

from email.header import Header

from tellwhy.core.result import Result
from tellwhy.report.safe import defanged, printable, shortened
from tellwhy.report.tally import outcome
from tellwhy.report.wording import case_against, unread_notes

Field = tuple[str, str]

PASS = "X-Tellwhy-Pass"
"""Lets mail that this server sends itself through its own milter."""

_PREFIX = b"x-tellwhy-"
_MOST_REASONS = 3
_LONGEST_REASON = 300


def is_ours(name: bytes) -> bool:
    """Whether a header is one that only this server may write."""
    return name.lower().startswith(_PREFIX)


def verdict_fields(result: Result, id: str) -> list[Field]:
    """What filters and readers are told. A message read in part is `incomplete`, not `benign`."""
    fields = [("X-Tellwhy-Verdict", outcome(result))]
    if result.category:
        fields.append(("X-Tellwhy-Category", result.category))
    if result.score is not None:
        fields.append(("X-Tellwhy-Score", f"{result.score:.4f}"))
    fields += [("X-Tellwhy-Reason", _encoded(sentence)) for sentence in sentences(result)]
    return [*fields, ("X-Tellwhy-Id", id)]


def sentences(result: Result) -> list[str]:
    """The strongest reasons against a message, or else what was not read, with no live link."""
    chosen = case_against(result) if result.flagged else unread_notes(result)
    return [defanged(shortened(text, _LONGEST_REASON)) for text in chosen[:_MOST_REASONS]]


def subject_tag(template: str, result: Result) -> str:
    """The policy's tag, filled in."""
    verdict = outcome(result)
    tag = template.replace("{verdict}", verdict).replace("{category}", result.category or verdict)
    return printable(tag)


def tagged(tag: str, subject: bytes) -> bytes:
    """The value of a Subject header with a tag before it."""
    subject = subject.lstrip()
    # The space between two encoded words is not shown, so the first must hold one.
    gap = " " if subject.startswith(b"=?") and not tag.isascii() else ""
    return b" ".join([_encoded(tag + gap).encode(), subject]).rstrip()


def as_block(fields: list[Field]) -> bytes:
    """Fields as lines for the top of a message."""
    lines = "".join(f"{name}: {value}\n" for name, value in fields)
    return lines.replace("\n", "\r\n").encode()


def _encoded(line: str) -> str:
    # A client would decode an encoded word in scanned text, so that is encoded once more.
    if line.isascii() and "=?" not in line and len(line) <= _LONGEST_REASON:
        return line
    return Header(line, "utf-8", maxlinelen=56).encode()
