"""Markup to a tree, in linear time and memory even when it was written to stall a parser."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

# The parser is quadratic in nesting, so a huge page is read a slice at a time.
TAGS_PER_SLICE = 10_000
MAX_TAGS = 200_000
# The parser copies an unclosed formatting element into each later paragraph, and merges repeated
# roots. Where that could fill this many bytes, such elements are renamed, which stops it.
_MAX_COPIED_BYTES = 30_000_000
_COPIED_TAG = re.compile(
    rb"</?+(?=(?:a|b|big|body|code|em|font|html|i|nobr|s|small|strike|strong|tt|u)[\s/>]|frame)",
    re.IGNORECASE,
)
# It is quadratic in one tag's attributes too, so a long tag with 300 is made text.
_LONG_TAG = 4000
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG_START = re.compile(rb"<(?=/?[a-zA-Z])")
_TAG = re.compile(rb"</?[^\s/>]++(?:%b){0,299}+(?P<more>%b)?" % (_ATTRIBUTE, _ATTRIBUTE))
_MAX_REREADINGS = 20
# A browser drops all that follows a frameset, but mail clients drop the frameset. So frames are
# renamed on every page.
_FRAME_TAG = re.compile(rb"<(?=frame)", re.IGNORECASE)
TRUE_NAMES = {"x-a": "a", "x-font": "font", "x-frame": "frame"}
"""The renamed elements whose names matter to the reader of the tree."""


def parse(markup: str) -> tuple[Iterator[LexborHTMLParser], bool]:
    """A tree for each slice of the markup, and whether some was left out."""
    data = markup.encode(errors="ignore")
    tags, cuts = data.count(b"<"), [0]
    if tags > TAGS_PER_SLICE:
        starts = islice(re.finditer(b"<", data), TAGS_PER_SLICE, MAX_TAGS + 1, TAGS_PER_SLICE)
        cuts += [start.start() for start in starts]
    if tags <= MAX_TAGS:
        cuts.append(len(data))
    trees = (_tree(data[start:end], min(tags, TAGS_PER_SLICE)) for start, end in pairwise(cuts))
    return trees, tags > MAX_TAGS


def _tree(data: bytes, tags: int) -> LexborHTMLParser:
    if tags * len(data) > _MAX_COPIED_BYTES:
        data = _COPIED_TAG.sub(lambda tag: tag[0] + b"x-", data)
    else:
        data = _FRAME_TAG.sub(b"<x-", data)
    data = b"".join(
        [one if len(one) <= _LONG_TAG else _without_overloaded_tags(one) for one in _cut(data)]
    )
    return LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)


def _cut(data: bytes) -> Iterator[bytes]:
    """The markup in stretches, most of them short, such that no tag lies across two."""
    start, stride = 0, _LONG_TAG * 3 // 4
    while end := data.find(b">", start + stride) + 1:
        stretch = data[start:end]
        if _may_end_quoted(stretch, b'"') or _may_end_quoted(stretch, b"'"):
            stride = 2 * len(stretch)
        else:
            yield stretch
            start, stride = end, _LONG_TAG * 3 // 4
    yield data[start:]


def _may_end_quoted(stretch: bytes, quote: bytes) -> bool:
    return stretch.rpartition(quote)[0].rstrip().endswith(b"=")


def _without_overloaded_tags(data: bytes) -> bytes:
    """A tag may start inside what only looks like another, so each start is followed to its end."""
    effort, reached = _MAX_REREADINGS * len(data), 0

    def checked(start: re.Match[bytes]) -> bytes:
        nonlocal effort, reached
        # Past any honest amount of that, tags within tags are made text unseen.
        tag = _TAG.match(data, start.start()) if effort > 0 or start.start() >= reached else None
        if tag is None:
            return b"&lt;"
        effort, reached = effort - (tag.end() - tag.start()), max(reached, tag.end())
        return b"&lt;" if tag["more"] else b"<"

    return _TAG_START.sub(checked, data)
