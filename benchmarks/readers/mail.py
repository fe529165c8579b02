"""Whether each sample of mail is read whole: its messages, their files and their links.

    python -m benchmarks.readers.mail DATA_DIR

The other reader is Python's own `email`, `mailbox` and `html.parser`. For Outlook's formats it is
olefile and tnefparse, with compressed-rtf for rich text. They come with the `bench` extra.
"""

import email
import html
import mailbox
import re
from collections.abc import Iterable, Iterator
from email.message import Message
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

import click
import compressed_rtf
import olefile
from tnefparse import TNEF

from benchmarks.arguments import FOLDER
from tellwhy.core.artifact import Artifact
from tellwhy.read.inputs import read_input
from tellwhy.read.links import link_artifacts

_WRITTEN_LINK = re.compile(r"https?://[^\s<>\"\])]*[\w/=]")
_RICH_TEXT_LINK = re.compile(r'(?:HYPERLINK |<a [^<>]*?href=)"(http[^"]+)"', re.IGNORECASE)
_CONTROL_WORD = re.compile(r"\\[a-z]+\d* ?")


class Contents(NamedTuple):
    files: set[bytes]
    links: set[str]


class _Anchors(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.targets: list[str] = []
        self.feed(markup)

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        target = dict(attributes).get("href") or ""
        if tag == "a" and target.startswith("http"):
            self.targets.append(target)


def _of_message(message: Message) -> Contents:
    files, links = set(), []
    for part in message.walk():
        data = part.get_payload(decode=True)
        if not data or part.get_content_maintype() == "message":
            continue
        if part.get_filename() or part.get_content_maintype() != "text":
            files.add(data)
            continue
        text = data.decode(part.get_content_charset() or "latin-1", "replace")
        is_page = part.get_content_subtype() == "html"
        links += _Anchors(text).targets if is_page else _WRITTEN_LINK.findall(text)
    return Contents(files, _named(links))


def _of_msg(path: Path) -> Contents:
    """By the names of the streams, which MS-OXMSG gives, at any depth."""
    files, links = set(), []
    with olefile.OleFileIO(path) as ole:
        for name in (name for name in ole.listdir() if name[0] != "__nameid_version1.0"):
            tag, data = name[-1].removeprefix("__substg1.0_"), ole.openstream(name).read()
            text = data.decode("utf-16le" if tag.endswith("001F") else "latin-1", "replace")
            if tag == "37010102":
                files.add(data)
            elif tag.startswith("1000"):
                links += _WRITTEN_LINK.findall(text)
            elif tag.startswith("1013"):
                links += _Anchors(text).targets
            elif tag == "10090102":
                links += _rich_text_links(compressed_rtf.decompress(data))
    return Contents(files, _named(links))


def _of_winmail(winmail: TNEF) -> Contents:
    plain, page = (
        body.decode("latin-1") if isinstance(body, bytes) else body or ""
        for body in (winmail.body, winmail.htmlbody)
    )
    links = _WRITTEN_LINK.findall(plain) + _Anchors(page).targets
    links += _rich_text_links(winmail.rtfbody or b"")
    return Contents({file.data for file in winmail.attachments}, _named(links))


def _rich_text_links(rtf: bytes) -> list[str]:
    found = _RICH_TEXT_LINK.findall(rtf.decode("latin-1"))
    return [html.unescape(_CONTROL_WORD.sub("", link)) for link in found]


def _named(links: list[str]) -> set[str]:
    return {link.name for link in link_artifacts(links)}


def _theirs(path: Path) -> list[Contents]:
    data = path.read_bytes()
    if path.suffix == ".msg":
        return [_of_msg(path)]
    if path.suffix == ".dat":
        return [_of_winmail(TNEF(data))]
    if path.suffix == ".mbox":
        return [_of_message(message) for message in mailbox.mbox(path, create=False)]
    if path.suffix == ".emlx":
        length, _, rest = data.partition(b"\n")
        data = rest[: int(length)]
    return [_of_message(email.message_from_bytes(data))]


def _tree(artifacts: Iterable[Artifact]) -> Iterator[Artifact]:
    for artifact in artifacts:
        yield artifact
        yield from _tree(artifact.children)


def _differences(ours: Artifact, theirs: Contents) -> Iterator[str]:
    parts = list(_tree([ours]))
    held = [part.file.packed or part.file.data or b"" for part in parts if part.file]
    # Readers differ on whether the line end before a boundary belongs to the part.
    for data in {file.strip() for file in theirs.files} - {b"", *map(bytes.strip, held)}:
        yield f"missed a file of {len(data)} bytes"
    for link in sorted(theirs.links - {part.name for part in parts if part.kind == "url"}):
        yield f"missed {link}"


def _unread(artifacts: list[Artifact]) -> list[str]:
    """Some samples are damaged on purpose, or lack their files."""
    causes = [(part.name, [part.error, *part.unread]) for part in _tree(artifacts)]
    return [f"“{name}” is not read whole: {one}" for name, some in causes for one in some if one]


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    paths = sorted((data / "email" / "samples").iterdir())
    agreed = messages = files = links = outlook_links = 0
    for path in paths:
        ours, theirs = list(read_input(path)), _theirs(path)
        notes = [note for pair in zip(ours, theirs, strict=True) for note in _differences(*pair)]
        agreed += not notes
        outlook_links += len(theirs[0].links) if path.suffix in (".msg", ".dat") else 0
        messages += len(theirs)
        files += sum(len(contents.files) for contents in theirs)
        links += sum(len(contents.links) for contents in theirs)
        for note in notes + _unread(ours):
            print(f"{path.name}: {note}")
    print(f"{agreed} of {len(paths)} agree: {messages} messages, {files} files, {links} links,")
    print(f"{outlook_links} of them in Outlook's formats.")


if __name__ == "__main__":
    main()
