"""Whether each sample of mail is read whole: its messages, their files and their links.

    python -m benchmarks.readers.mail DATA_DIR

The other reader is Python's own `email`, `mailbox` and `html.parser`. For Outlook's formats it is
olefile and tnefparse (`pip install tnefparse`), and those are compared by their files alone.
"""

import email
import mailbox
import re
import sys
from collections.abc import Iterable, Iterator
from email.message import Message
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

import olefile
from tnefparse import TNEF

from tellwhy.core.artifact import Artifact
from tellwhy.read.inputs import read_input
from tellwhy.read.links import link_artifacts

_WRITTEN_LINK = re.compile(r"https?://[^\s<>\"\])]*[\w/=]")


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
    return Contents(files, {link.name for link in link_artifacts(links)})


def _theirs(path: Path) -> list[Contents]:
    data = path.read_bytes()
    if path.suffix == ".msg":
        with olefile.OleFileIO(path) as ole:
            streams = [name for name in ole.listdir() if name[-1] == "__substg1.0_37010102"]
            return [Contents({ole.openstream(name).read() for name in streams}, set())]
    if path.suffix == ".dat":
        return [Contents({file.data for file in TNEF(data).attachments}, set())]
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
    for part in parts:
        yield from filter(None, [part.error, *part.unread])


def main(folder: Path) -> None:
    paths = sorted((folder / "email" / "samples").iterdir())
    agreed = messages = files = links = 0
    for path in paths:
        ours, theirs = list(read_input(path)), _theirs(path)
        notes = [note for pair in zip(ours, theirs, strict=True) for note in _differences(*pair)]
        agreed += not notes
        messages += len(theirs)
        files += sum(len(contents.files) for contents in theirs)
        links += sum(len(contents.links) for contents in theirs)
        for note in notes:
            print(f"{path.name}: {note}")
    print(f"{agreed} of {len(paths)} agree: {messages} messages, {files} files, {links} links.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
