"""What the views that people read say about a result, beyond its reasons."""

import re
from collections import Counter
from typing import Any

from tellwhy.core.result import REMAINDER, UNREAD, Event, Reason, Result, readable
from tellwhy.report.tally import INCOMPLETE, Tally, outcome

LABELS = {
    "malicious": "malicious",
    "suspicious": "suspicious",
    "unscanned": "not scanned",
    INCOMPLETE: "nothing found in what could be read",
    "benign": "nothing found",
}

_NOUNS = {"mail": "message", "url": "link", "text": "text message", "traffic": "capture"}
# A longer table among the details is for programs to read, and stays in the JSON.
_MOST_ENTRIES = 15
_MOST_SENTENCES, _FEWEST_SENTENCES = 5, 3
_ORDINARY_SCORE, _SLIGHT_WEIGHT = 0.25, 1.0
_BETWEEN_PIECES = re.compile("(; |(?<=”), )")
_LONG_WORD = re.compile(r"\w(?:\.?\w){3,}+")

_ADVICE_BY_CATEGORY = {
    "phishing": "Do not follow its links, call its numbers or reply. Report it, then delete it. "
    "If anyone has entered a password or card details, change or block them now.",
    "fraud": "Do not pay, reply or call its numbers. Check the request with the person or company "
    "it names, by a number that you already have. If money has been sent, call the bank now.",
    "spam": "Delete it or mark it as junk. Do not reply or follow its links.",
    "malware": "Do not open or run it, or anything in it. If anyone has, take that computer off "
    "the network and tell your security team.",
    "scan": "Find out who runs this address. Block it unless it is one of your own scanners, and "
    "check the services that answered it.",
    "dos": "Block or rate-limit the sources at the edge of your network, and check on the target.",
    "brute_force": "Block the source. Check whether any attempt succeeded, and if one did, reset "
    "that account's password.",
    "beacon": "Find the program that makes these connections. If it is not one you know, take the "
    "machine off the network and block the destination.",
    "dns_tunnel": "Block the domain at your resolver, and examine the machine that asked for it.",
    "exfiltration": "Find out what was sent and whether it was expected. If it was not, take the "
    "machine off the network and block the destination.",
    "anomaly": "Ask whoever runs this machine whether the activity is expected.",
}
_OF_MESSAGES_AND_FILES = ("phishing", "fraud", "spam", "malware")
_ADVICE_FOR_A_MACHINE = (
    "Ask whoever runs this machine whether the activity is theirs. If it is not, take the machine "
    "off the network, keep its logs, and reset the passwords that were used on it."
)
_ADVICE_FOR_A_LINK = (
    "Do not open it. Reach the company it names by typing its address yourself. If anyone has "
    "entered a password there, change it now."
)
_ADVICE_WHEN_IN_DOUBT = {
    "mail": "Leave its links and attachments alone until you have checked with the sender by "
    "another route, such as a number that you already have.",
    "text": "Leave its links and numbers alone. Check with the company it names through its own "
    "app or site.",
}
_ADVICE_WHEN_UNREAD = "Do not take it as safe. Check what was not read by other means."


def headline(result: Result) -> str:
    """The verdict in words, with its category."""
    label = LABELS[outcome(result)]
    return f"{label}: {result.category.replace('_', ' ')}" if result.category else label


def noun(kind: str) -> str:
    """What people call a kind of item."""
    return _NOUNS.get(kind, kind)


def counted(number: int, thing: str) -> str:
    """`1 link`, `1,200 links`."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def advice(result: Result) -> str:
    """What to do about a result. Empty when nothing needs doing."""
    if not result.flagged:
        return "" if outcome(result) == "benign" else _ADVICE_WHEN_UNREAD
    if result.kind == "url":
        return _ADVICE_FOR_A_LINK
    if result.kind in ("traffic", "log", "host") and result.category in _OF_MESSAGES_AND_FILES:
        return _ADVICE_FOR_A_MACHINE
    if result.verdict == "suspicious" and result.category == "phishing":
        return _ADVICE_WHEN_IN_DOUBT.get(result.kind, _ADVICE_BY_CATEGORY["phishing"])
    return _ADVICE_BY_CATEGORY[result.category or "anomaly"]


def main_reasons(result: Result) -> list[Reason]:
    """Up to five different sentences: those for the verdict, and then the strongest against it.

    One that convicts alone comes first, however much the model had to say.
    """
    named: list[Reason] = []
    for reason in sorted(result.reasons, key=lambda reason: not reason.convicts):
        if _is_telling(reason, result) and not any(_repeats(reason, said) for said in named):
            named.append(reason)
    agreeing = [reason for reason in named if (reason.weight > 0) == result.flagged]
    opposing = [reason for reason in named if (reason.weight > 0) != result.flagged]
    # A ceiling speaks for an item that is flagged, and is why it is no worse.
    opposing.sort(key=lambda reason: reason.id != result.decided_by)
    is_held_back = bool(opposing) and opposing[0].id == result.decided_by
    chosen = agreeing[: _MOST_SENTENCES - is_held_back]
    room = max(_FEWEST_SENTENCES - len(chosen), len(chosen) < _MOST_SENTENCES)
    return chosen + opposing[:room]


def case_against(result: Result) -> list[str]:
    """The sentences of the main reasons for which an item is flagged, if it is."""
    reasons = main_reasons(result) if result.flagged else []
    return [reason.text for reason in reasons if reason.weight > 0]


def _is_telling(reason: Reason, result: Result) -> bool:
    """Where rules flagged what the model found ordinary, its slight doubts explain nothing."""
    score = result.model_score
    overruled = result.flagged and score is not None and score < _ORDINARY_SCORE
    is_slight = not reason.rule and 0 < reason.weight < _SLIGHT_WEIGHT
    return reason.id not in (REMAINDER, UNREAD) and not (overruled and is_slight)


def _repeats(reason: Reason, said: Reason) -> bool:
    """Whether a sentence says, of the same evidence, much what another has said."""
    if reason.text == said.text:
        return True
    shorter, longer = sorted((reason.evidence, said.evidence), key=len)
    if not shorter or shorter not in longer or reason.weight * said.weight < 0:
        return False
    words, said_words = (set(_LONG_WORD.findall(one.text)) for one in (reason, said))
    return 2 * len(words & said_words) >= min(len(words), len(said_words)) > 0


def unread_notes(result: Result) -> list[str]:
    """A sentence for each part that was left unread."""
    if result.error:
        return [f"{result.error[0].upper()}{result.error[1:].rstrip('.')}."]
    return [reason.text for reason in result.reasons if reason.id == UNREAD]


def new_evidence(reason: Reason, said: str = "") -> str:
    """A reason's evidence, less what its sentence quotes or what was said before."""
    said += reason.text
    new = []
    pieces = ["", *_BETWEEN_PIECES.split(reason.evidence)]
    for separator, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if piece not in said:
            new += [separator, piece]
            said += piece
    return "".join(new[1:])


def flagged_children(result: Result) -> list[Result]:
    """The flagged items directly inside a result, worst first."""
    flagged = [child for child in result.children if child.flagged]
    return sorted(flagged, key=lambda child: -(child.score or 0.0))


def contents(result: Result) -> str:
    """What was checked inside an item: `3 links, 1 document`."""
    kinds = Counter(child.kind for child in result.children)
    return ", ".join(counted(number, noun(kind)) for kind, number in kinds.items())


def categories(tally: Tally) -> str:
    """What a run found, commonest first: `phishing (3), spam (1)`."""
    found = tally.categories.most_common()
    return ", ".join(f"{name.replace('_', ' ')} ({count:,})" for name, count in found)


def period(event: Event) -> str:
    """When an event took place, with no date given twice."""
    start, end = readable(event.start), readable(event.end)
    if end in ("", start):
        return start
    day = start.rpartition(" ")[0]
    return f"{start} to {end.removeprefix(f'{day} ')}"


def facts(result: Result) -> list[tuple[str, str]]:
    """A result's details, as labels and values."""
    return [
        (_label(name), text)
        for name, value in (result.details or {}).items()
        if (text := _as_text(value))
    ]


def _label(name: str) -> str:
    return name.upper() if name[-1:].isdigit() else name.replace("_", " ").capitalize()


def _as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.3f}".rstrip("0").rstrip(".")
        case dict() if len(value) > _MOST_ENTRIES:
            return ""
        case dict():
            return ", ".join(
                f"{str(k).replace('_', ' ')} ({_as_text(v)})" for k, v in value.items()
            )
        case list() | tuple():
            entries = [_as_text(entry) for entry in value]
            return (" " if all(entry.endswith(".") for entry in entries) else "; ").join(entries)
    return str(value)
