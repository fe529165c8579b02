"""The text parts of a message, joined into the one page that its reader sees."""

import msgspec

from tellwhy.core.limits import MEGABYTE
from tellwhy.read.html import Page, read_html
from tellwhy.read.html_parsing import MAX_TAGS
from tellwhy.read.links import find_links
from tellwhy.read.mail.parts import HTML, Part

MAX_TEXT_BYTES = 16 * MEGABYTE


class Body(msgspec.Struct):
    """What is shown, and what only some clients would show."""

    page: Page
    plain: str = ""
    other_links: list[str] = []
    """The links of the alternatives that are passed over."""
    unread: list[str] = []


def read_body(parts: list[Part]) -> Body:
    """Read the parts that are body text, in their order."""
    body = Body(Page())
    shown: list[Page] = []
    plain: list[str] = []
    room = MAX_TEXT_BYTES
    for part in parts:
        if not part.is_body:
            continue
        if len(part.data) > room:
            body.unread = [f"its text is longer than the limit of {MAX_TEXT_BYTES // MEGABYTE} MB"]
        text = part.text(room)
        room = max(room - len(part.data), 0)
        page = read_html(text) if part.content_type == HTML else _plain_page(text)
        if page.truncated:
            body.unread = [f"its HTML has more than the limit of {MAX_TAGS:,} tags"]
        if not part.passed_over:
            shown.append(page)
            continue
        body.other_links += links_of(page)
        if part.content_type != HTML:
            plain.append(page.text)
    body.page = shown[0] if len(shown) == 1 else _join(shown)
    body.plain = "\n".join(plain).strip()
    if not (body.page.text or body.page.images):
        body.page.text = body.plain
    return body


def links_of(page: Page) -> list[str]:
    """Where a page leads. An address that only labels a link to somewhere else is left out."""
    written = find_links(page.text)
    if written and page.links:
        labels = set(find_links(" ".join([link.text for link in page.links])))
        written = [address for address in written if address not in labels]
    return [link.target for link in page.links] + written


def _plain_page(text: str) -> Page:
    return Page(text.replace("\r\n", "\n") if "\r" in text else text)


def _join(pages: list[Page]) -> Page:
    whole = Page("\n".join(page.text for page in pages))
    whole.hidden_text = " ".join(page.hidden_text for page in pages if page.hidden_text)
    lines = 0
    for page in pages:
        for link in page.links:
            link.line += lines
        lines += page.text.count("\n") + 1
        whole.links += page.links
        whole.images += page.images
        whole.password_fields += page.password_fields
    return whole
