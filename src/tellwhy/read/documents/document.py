"""What a document, image, shortcut or script was found to do, whatever its format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read import archives, programs
from tellwhy.read.documents import OLE, PDF, SHORTCUT, encoded, extensions, recognise
from tellwhy.read.links import find_links, link_artifacts
from tellwhy.read.mail.charsets import decode_text
from tellwhy.read.source import HEAD_BYTES, Source

if TYPE_CHECKING:
    from tellwhy.read.html import Page

MAX_DOCUMENT_BYTES = 100 * MEGABYTE
MAX_TEXT_BYTES = 32 * MEGABYTE
MAX_LINKS = 5_000
LITTLE_TEXT = 300
"""A page with fewer letters than this has nothing to say."""
KEPT_LETTERS = 20_000
"""How much of the text is kept for its wording. Links are taken from all of it."""
_SMALLEST_FILE = 32
_ZIP_MARK = b"PK\3\4"
_SHARE = re.compile(r"(?:file:/*+)?\\\\([^\\@?]++)(?:@\w++)*+\\?(.*)", re.IGNORECASE)


class Code(msgspec.Struct, gc=False):
    text: str
    trigger: str = ""
    """What starts it with no click, such as a macro's `AutoOpen`."""


class Command(msgspec.Struct, gc=False):
    line: str
    started_by: str
    """In words: "a launch action", "a DDE field"."""


class RemotePart(msgspec.Struct, gc=False):
    """Something that is fetched with no click."""

    role: str
    """One of "template", "object", "frame", "document", "picture", "icon" and "target"."""
    target: str


class Document(msgspec.Struct):
    text: str = ""
    title: str = ""
    encrypted: bool = False
    links: list[str] = []
    """As written, whatever their scheme. Those that lead to a site are also children."""
    link_list: bool = False
    """A text file, scanned on its own, whose lines are mostly links."""
    qr_links: list[str] = []
    macros: list[Code] = []
    pdf_scripts: list[Code] = []
    page_scripts: list[Code] = []
    """JavaScript for a browser, with whatever it decodes."""
    system_scripts: list[Code] = []
    """Code that runs with the user's rights: a script file, or the command in a shortcut."""
    commands: list[Command] = []
    remote_parts: list[RemotePart] = []
    self_loading_objects: list[str] = []
    """The class of each embedded object that loads with no click."""
    smuggled_names: list[str] = []
    """Files that a page's script, or a `data:` link, saves from within the page."""
    fillable: bool = False
    """A PDF with form fields, which have honest uses for scripts."""
    asks_password: bool = False
    writes_hidden_page: bool = False
    """A script decodes markup that the file does not show."""
    form_targets: list[str] = []
    redirects: list[str] = []
    origin: str = ""
    """The address from which a page says that it was saved."""


class Reading:
    """Gathers what a reader finds, and makes the artifact."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = Document()
        self._links: dict[str, None] = {}
        self._children: list[Artifact] = []
        self._problems: list[str] = []

    def add_text(self, text: str) -> None:
        self.add_links(*find_links(text))
        if (room := KEPT_LETTERS - len(self.document.text)) > 0 and text.strip():
            self.document.text += text[:room] + "\n"

    def add_page(self, page: "Page") -> None:
        self.add_links(*(link.target for link in page.links if link.tag != "base"))
        self.add_text(page.text)
        if page.truncated:
            self.fail("it passes the limit on tags in one page")

    def add_script(self, code: str) -> None:
        """Code that runs with the user's rights."""
        self.document.system_scripts.append(Code(self._revealed(code)))

    def add_macro(self, macro: Code) -> None:
        self.document.macros.append(Code(self._revealed(macro.text), macro.trigger))

    def add_command(self, command: Command) -> None:
        self.document.commands.append(command)
        self.add_script(command.line)

    def _revealed(self, code: str) -> str:
        """Code with what it decodes. The links and files that it carries become children."""
        layers, carried = encoded.revealed(code)
        for data in filter(is_known_file, carried):
            self.add_file("embedded file", data)
        plain = "\n".join(layers)
        self.add_links(*encoded.links_in_code(plain))
        return plain

    def add_links(self, *addresses: str) -> None:
        self._links.update(dict.fromkeys(addresses))

    def add_remote_part(self, role: str, target: str) -> None:
        if share := _SHARE.match(target):
            target = f"file://{share[1]}/" + share[2].replace("\\", "/")
        self.document.remote_parts.append(RemotePart(role, target))
        self.add_links(target)

    def add_file(self, name: str, data: bytes) -> None:
        """Judge an embedded file. Raises `Unreadable` once the item has too many parts."""
        self._children += self.source.read_child(name, data)
        self.source.budget.spend(0, parts=0)  # `read_child` itself never raises.

    def fail(self, cause: str) -> None:
        """Make the document `unscanned`, unless what was read already flags it."""
        if cause and cause not in self._problems:
            self._problems.append(cause)

    def fail_encrypted(self) -> None:
        self.document.encrypted = True
        self.fail("it is encrypted with a password")

    @contextmanager
    def part(self) -> Iterator[None]:
        """Read one part. If it is broken, the others still count."""
        try:
            yield
        except Unreadable as cause:
            self.fail(str(cause))
        except Exception:  # Damage takes many forms, and must not hide other findings.
            self.fail("a part of it is damaged")

    def artifact(self, kind: str) -> Artifact:
        self._add_zip_behind()
        if len(self._links) > MAX_LINKS:
            self.fail(f"it has more than the limit of {MAX_LINKS:,} links")
        # A bare `report.zip` or `setup.py` in a document is a file beside it, and no site.
        self.document.links = list(filter(_is_address, self._links))[:MAX_LINKS]
        links = link_artifacts([*self.document.qr_links, *self.document.links])
        for link in links:
            link.source = self.source.location
        return Artifact(
            kind,
            self.source.name,
            self.document,
            children=[*self._children, *links],
            unread=self._problems[1:],
            error=next(iter(self._problems), None),
        )

    def _add_zip_behind(self) -> None:
        """A zip is opened from its end, so a file of that name may begin as anything else."""
        data = self.source.data or b""
        if extensions.extension(self.source.name) == "zip" and (start := data.find(_ZIP_MARK)) > 0:
            self._children += self.source.read_child("appended data", data[start:])


def is_known_file(data: bytes) -> bool:
    """Whether decoded bytes are a program, archive or document, and no key, hash or chance word."""
    if len(data) < _SMALLEST_FILE:
        return False
    head = data[:HEAD_BYTES]
    is_program = programs.recognise(head, "") is not None and b"\0\0\0" in head[:64]
    return (
        is_program
        or bool(archives.recognise(head, ""))
        or recognise(head, "") in (PDF, OLE, SHORTCUT)
    )


def _is_address(link: str) -> bool:
    return ":" in link or "[.]" in link or link.lstrip().lower().startswith(("//", "www."))


def whole(source: Source, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """A source's content, or `Unreadable` if it is larger than this format's limit."""
    if len(data := source.read_all()) > limit:
        raise Unreadable(f"larger than the limit of {limit // MEGABYTE} MB for this kind of file")
    return data


def whole_text(source: Source) -> str:
    """A source's text, with plain line feeds."""
    return decode_text(whole(source, MAX_TEXT_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
