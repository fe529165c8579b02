"""Find the links in plain text."""

import re
from collections.abc import Iterator

from tellwhy.read.links.address import DEFANGED_COLON, DEFANGED_DOT, parse_address

_DOT = rf"(?:\.|{DEFANGED_DOT})"
# Chinese, Japanese and Korean text runs into a link with no space between.
_EAST_ASIAN = (
    "\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1c\uff1e\uff1f"
)
_NOT_BODY = rf"\s<>\"`|\u00ab\u00bb\u201c\u201d\u2026{_EAST_ASIAN}"
_SEPARATOR = rf"(?::[/\\]{{2}}|{DEFANGED_COLON})"

# Every marked link has one of these within its first few characters, and prose seldom has.
_MARK = re.compile(r"[:wW](?:(?<=:)[/\\\]]|[wW]{2})")
_BEFORE_MARK = len("hxxps[")
_MARKED_LINK = re.compile(
    rf"[hHfFwW](?i:(?<=h)(?:tt|xx|\*\*)ps?{_SEPARATOR}|(?<=f)[tx]p{_SEPARATOR}"
    rf"|(?<=w)(?<![a-z0-9.@-]w)ww{_DOT})(?:[^\]{_NOT_BODY}]++|\](?!\(http))++"
)
_LETTER = "a-z0-9\u00c0-\u024f\u0370-\u052f"
# Left for `re` to compile on first use: that takes milliseconds, and mail seldom needs it.
_BARE_LINK = (
    rf"(?i)(?<![{_LETTER}@_-])(?<![{_LETTER}]\.)(?P<name>(?:[{_LETTER}][{_LETTER}-]*+{_DOT}(?=[{_LETTER}]))*+)"
    rf"(?P<ending>[{_LETTER}-]*+)(?::\d++)?(?P<path>/[^{_NOT_BODY}]*+)?(?P<mailbox>@?)"
)
_CLOSING_BRACKETS = {")": "(", "]": "[", "}": "{"}
_SENTENCE_PUNCTUATION = ".,;:!?'*\u2019"

# People leave out the space after a full stop ("see you.call me"), and most short words are
# top-level domains. A name with one dot and no path or hyphen needs one of these endings.
_PLAIN_ENDING = re.compile(
    r"com|net|org|edu|gov|info|biz|xyz|top|icu|cfd|sbs|cyou|vip|site|online|shop|app|example"
    r"|live|club|cloud|tech|store|buzz|cam|bond|lat|xin"
    r"|(?!a[dmst]|b[ey]|do|es|i[dmnst]|m[adey]|n[aeo]|p[mys]|s[ehot]|t[eouv]|us)[a-z]{2}"
)


def find_links(text: str, *, bare: bool = False) -> list[str]:
    """The links in `text`, as they are written and in their order.

    A link starts with a scheme or `www.`, defanged or not. With `bare`, as in a text message,
    `parcel.example/track` is one too; so is `parcel[.]example` anywhere.
    """
    any_defanged = "[.]" in text
    if not (bare or any_defanged):
        return [_trim(marked[0]) for marked in _marked_links(text)]
    links: list[str] = []
    position = 0
    for marked in [*_marked_links(text), None]:
        between = text[position : marked.start() if marked else None]
        links += (link for link in _bare_links(between) if bare or "[.]" in link)
        if marked:
            links.append(_trim(marked[0]))
            position = marked.end()
    return links


def _marked_links(text: str) -> Iterator[re.Match[str]]:
    end = 0
    while (mark := _MARK.search(text, end)) and (
        link := _MARKED_LINK.search(text, max(end, mark.start() - _BEFORE_MARK))
    ):
        yield link
        end = link.end()


def _bare_links(text: str) -> Iterator[str]:
    dotted = [word for word in text.split() if "." in word[:-1] or "dot" in word.lower()]
    for found in re.finditer(_BARE_LINK, " ".join(dotted)) if dotted else ():
        name, ending, path, mailbox = found.group("name", "ending", "path", "mailbox")
        if not (name and ending) or mailbox:
            continue
        if path or "-" in name or "[" in name or _is_plain_ending(name, ending):
            written = _trim(found[0])
            if parse_address(written):
                yield written


def _is_plain_ending(name: str, ending: str) -> bool:
    if ending.istitle():  # The first word of the next sentence.
        return ending == "Com"
    return name.count(".") > 1 or _PLAIN_ENDING.fullmatch(ending.lower()) is not None


def _trim(link: str) -> str:
    """Drop the punctuation of the sentence around a link, but keep brackets that it opened."""
    if link[-1].isalnum():
        return link
    unopened = {
        closing: link.count(closing) - link.count(opening)
        for closing, opening in _CLOSING_BRACKETS.items()
        if closing in link
    }
    end = len(link)
    while (last := link[end - 1]) in _SENTENCE_PUNCTUATION or unopened.get(last, 0) > 0:
        if last in unopened:
            unopened[last] -= 1
        end -= 1
    return link[:end]
