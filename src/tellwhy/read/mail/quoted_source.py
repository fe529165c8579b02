"""A message's raw source inside other text: under a note, quoted, or as Gmail shows it."""

import re

from tellwhy.core.artifact import Artifact
from tellwhy.read.mail.headers import read_headers
from tellwhy.read.mail.message import read_message
from tellwhy.read.source import Source

_HOP = re.compile(rb"Received:(?<!-Received:) ++(?:from|by) ")
_FIRST_LINE = re.compile(rb"(?m)^([> ]{0,8}+)(?:Received|Delivered-To|Return-Path): ")
_NEXT_MESSAGE = re.compile(rb"\n\nFrom .{0,300} \d\d:\d\d")
_GARBLED = "it holds the source of mail, but not as it was sent: save the original as .eml or .mbox"


def add_quoted_source(artifact: Artifact, text: bytes, source: Source) -> None:
    """Make it a child, or name it as unread. As wording, its headers and encoding hide it."""
    if source.depth or not _HOP.search(text):
        return
    if (first := _FIRST_LINE.search(text)) and not _NEXT_MESSAGE.search(text, first.end()):
        raw = text[first.start() :]
        if margin := first[1]:
            # Editors drop the spaces that a margin leaves on a blank line.
            raw = re.sub(rb"(?m)^(?:%s|%s)" % (margin, margin.rstrip()), b"", raw)
        if "from" in read_headers(raw, 0, len(raw))[0]:
            artifact.children = [*artifact.children, read_message(raw, source)]
            return
    artifact.unread = [*artifact.unread, _GARBLED]
