"""HTML as its reader sees it: the visible text, the hidden text and where the links lead."""

import re
from contextlib import suppress
from html import unescape
from urllib.parse import urljoin

import msgspec
from selectolax.lexbor import LexborHTMLParser, LexborNode

from tellwhy.read.css import (
    PLAIN_PAGE,
    Attributes,
    Style,
    is_unreadable,
    own_style,
    parse_stylesheet,
)
from tellwhy.read.html_parsing import TRUE_NAMES, parse

_BLOCKS = frozenset((
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
    "h6", "header", "hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section",
    "summary", "table", "text", "tr", "ul",
))  # fmt: skip
_CELLS = frozenset(("td", "th"))
_NOT_SHOWN = frozenset(("script", "style", "title", "iframe", "noembed", "noframes"))
_LINK_ATTRIBUTES = {
    "a": "href",
    "area": "href",
    "v:roundrect": "href",
    "v:rect": "href",
    "base": "href",
    "form": "action",
    "button": "formaction",
    "input": "formaction",
    "iframe": "src",
    "frame": "src",
    "embed": "src",
    "object": "data",
    "meta": "content",
}
_NOTABLE = frozenset(("img", "title", "blockquote")).union(_LINK_ATTRIBUTES)
_MAX_QUOTE_DEPTH = 8
_LONGEST_BASE = 500
_REFRESH_TARGET = re.compile(r"""[\d.\s]*+[;,\s]*+(?:url\s*=\s*)?['"]?([^'"]*)""", re.IGNORECASE)
_HREF = re.compile(r"""\shref\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)


class Link(msgspec.Struct, gc=False):
    """Somewhere that a page leads, and the words that stand for it (none for a picture)."""

    target: str
    text: str = ""
    tag: str = "a"
    line: int = 0
    """Which line of the page's visible text it is on."""


class Page(msgspec.Struct):
    """What a page shows, hides and does."""

    text: str = ""
    """A line for each block. Quoted mail starts with "> ", as it does in plain text."""
    hidden_text: str = ""
    title: str = ""
    links: list[Link] = []
    images: list[str] = []
    """The source of each picture."""
    password_fields: int = 0
    truncated: bool = False
    """The page has more tags than the limit, and the rest was not read."""


def read_html(markup: str) -> Page:
    """Read a page, however badly it is written."""
    walk = _Walk()
    trees, walk.page.truncated = parse(markup)
    for tree in trees:
        walk.read(tree)
    return walk.finish()


class _Inside(msgspec.Struct, gc=False):
    """The content of an element that the walk has entered."""

    element: LexborNode
    tag: str
    outer: "_Inside | None"
    """None for the page itself."""
    quote_depth: int = 0
    label: list[str] | None = None
    """The text of the link that it is part of, so far."""
    style: Style | None = None
    """None until text calls for it. Much of a page is scaffolding, whose style is never needed."""


class _Walk:
    """One pass over the elements, in reading order."""

    def __init__(self) -> None:
        self.page = Page()
        self._rules: dict[str, Style] = {}
        self._lines: list[str] = []
        self._line: list[str] = []
        self._hidden: list[str] = []
        self._labels: list[tuple[Link, list[str]]] = []

    def read(self, tree: LexborHTMLParser) -> None:
        self._rules |= parse_stylesheet("".join([sheet.text() for sheet in tree.tags("style")]))
        line, node = self._line, tree.root
        if node is None:
            return
        inside = _Inside(node, "", None)
        while True:
            while node is None:
                if inside.outer is None:
                    self._end_line(inside)
                    return
                if line and inside.tag in _BLOCKS and not self._style(inside)["removed"]:
                    self._end_line(inside)
                node, inside = inside.element.next, inside.outer
            tag = node.tag or ""
            if tag == "-text":
                if line or not node.is_empty_text_node:
                    self._add_text(node.text_content or "", inside)
                node = node.next
            elif tag == "-comment":
                self._add_outlook_links(node.comment_content or "")
                node = node.next
            else:
                if tag in TRUE_NAMES:
                    tag = TRUE_NAMES[tag]
                inside = _Inside(node, tag, inside, inside.quote_depth, inside.label)
                if line and tag in _CELLS:
                    line.append(" ")
                elif line and tag in _BLOCKS and not self._style(inside)["removed"]:
                    self._end_line(inside)
                if tag in _NOTABLE:
                    self._note(inside)
                node = None if tag in _NOT_SHOWN else node.first_child

    def finish(self) -> Page:
        page = self.page
        page.text = "\n".join(self._lines)
        page.hidden_text = " ".join(" ".join(self._hidden).split())
        for link, pieces in self._labels:
            link.text = " ".join("".join(pieces).split())
        if base := next((link for link in page.links if link.tag == "base"), None):
            for link in page.links:
                with suppress(ValueError):
                    link.target = urljoin(base.target[:_LONGEST_BASE], link.target)
        return page

    def _style(self, inside: _Inside) -> Style:
        """Work the style out from the nearest element around whose own is known."""
        unstyled = []
        while not inside.style and inside.outer:
            unstyled.append(inside)
            inside = inside.outer
        style = inside.style or PLAIN_PAGE
        while unstyled:
            inside = unstyled.pop()
            if not style["removed"]:
                own = own_style(inside.tag, inside.element.attributes, self._rules)
                style = style | own if own else style
            inside.style = style
        return style

    def _add_text(self, text: str, inside: _Inside) -> None:
        style = inside.style or self._style(inside)
        if is_unreadable(style):
            self._hidden.append(text)
            if text.isspace() and not style["removed"]:
                self._line.append(" ")
            return
        if inside.label is not None:
            inside.label.append(text)
        if style["preformatted"]:
            *whole_lines, text = text.split("\n")
            for whole_line in whole_lines:
                self._line.append(whole_line)
                self._end_line(inside)
        self._line.append(text)

    def _end_line(self, inside: _Inside) -> None:
        if words := "".join(self._line).split():
            self._lines.append("> " * inside.quote_depth + " ".join(words))
        self._line.clear()

    def _note(self, inside: _Inside) -> None:
        """Record what an element does."""
        tag, attributes = inside.tag, inside.element.attributes
        if tag == "blockquote" and _is_quoted_mail(attributes):
            inside.quote_depth = min(inside.quote_depth + 1, _MAX_QUOTE_DEPTH)
        self._count(inside.element, tag, attributes)
        if tag in _LINK_ATTRIBUTES and (target := _link_target(tag, attributes)):
            link = Link(target, "", tag, len(self._lines))
            self.page.links.append(link)
            if tag == "a":
                inside.label = []
                self._labels.append((link, inside.label))

    def _count(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        page = self.page
        if tag == "img":
            page.images.append(attributes.get("src") or "")
        elif tag == "input":
            page.password_fields += (attributes.get("type") or "").lower() == "password"
        elif tag == "title" and not page.title:
            page.title = " ".join(node.text().split())

    def _add_outlook_links(self, comment: str) -> None:
        """Outlook draws what is in a conditional comment, so its links can be clicked."""
        if comment.startswith("[if") and "href" in comment.lower():
            line = len(self._lines)
            self.page.links += [Link(unescape(url), line=line) for url in _HREF.findall(comment)]


def _is_quoted_mail(attributes: Attributes) -> bool:
    return attributes.get("type") == "cite" or "_quote" in (attributes.get("class") or "")


def _link_target(tag: str, attributes: Attributes) -> str:
    target = attributes.get(_LINK_ATTRIBUTES[tag]) or attributes.get("xlink:href") or ""
    if tag == "meta":
        is_refresh = (attributes.get("http-equiv") or "").lower() == "refresh"
        target = found[1] if is_refresh and (found := _REFRESH_TARGET.match(target)) else ""
    return target.strip()
