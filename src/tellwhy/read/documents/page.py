"""Web pages and SVG drawings as files: their forms, redirects and smuggled payloads."""

import binascii
import re
from collections.abc import Iterator
from html import unescape
from itertools import islice

from tellwhy.core.artifact import Artifact
from tellwhy.read.documents import encoded
from tellwhy.read.documents.document import LITTLE_TEXT, Code, Reading, is_known_file, whole_text
from tellwhy.read.html import read_html
from tellwhy.read.mail.headers import read_headers
from tellwhy.read.source import Source

_SCRIPT = re.compile(
    r"<(?:\w{1,20}:)?script\b([^<>]*+)>((?:[^<]++|<(?!/(?:\w{1,20}:)?script))*+)", re.IGNORECASE
)
_HANDLER = re.compile(
    r"""on(?:load|error|begin|pageshow|focus|click|submit)\s*+=\s*+(?:"([^"]*+)|'([^']*+))""",
    re.IGNORECASE,
)
_SCRIPT_SOURCE = re.compile(r"""(?:src|href)\s*+=\s*+["']?([^"'\s]++)""", re.IGNORECASE)
_DATA_URI = re.compile(r"data:([\w.+-]{0,40}/[\w.+-]{1,80})?[\w;=-]{0,40}?;base64,([\w+/=\s]++)")
_ORIGIN = re.compile(
    r"""saved from url=\(\d++\)(\S++)|<link rel=["']?canonical["']? href=["']?([^"'\s>]++)"""
    r"|Page saved with SingleFile\s++url: (\S++)"
)
_NAVIGATES = re.compile(
    r"""location(?:\.href|\[["']href["']\])?\s*+=(?!=)|location(?:\.|\[["'])(?:replace|assign)"""
)
_SAVES_FILE = re.compile(
    r"""\.download\s*+=|["']download["']\s*+[,\]]|msSave(?:OrOpen)?Blob|saveAs\("""
)
_SAVED_NAME = re.compile(
    r"""(?i:download["'\]]{0,2}\s*+[=,]|name\s*+=|Blob\(\w{1,40},|saveAs\(\w{1,40},)\s*+"""
    r"""["']([^"'/<>\n]{1,100}\.\w{2,5})["']"""
)
_DOWNLOAD_LINK = re.compile(r"<a\s[^<>]{0,500}?download\b|\sdownload\s*+=", re.IGNORECASE)
_SENDS_DATA = re.compile(r"fetch\s*+\(|XMLHttpRequest|\.(?:ajax|post)\s*+\(|sendBeacon|axios")
_MARKUP = re.compile(r"<(?:html|body|form|input|script|meta|iframe|a)[\s>]", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"\s*+https?://", re.IGNORECASE)
_PREFORMATTED = re.compile(r"<pre\b[^<>]*+>((?:[^<]++|<(?!/pre))*+)", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*+>")
_SHORT_SCRIPT, _NEAR, _CALLS_READ = 5_000, 300, 200


def read(source: Source) -> Iterator[Artifact]:
    reading, markup = Reading(source), whole_text(source)
    if origin := _ORIGIN.search(markup):
        reading.document.origin = next(filter(None, origin.groups()))
    _add_markup(reading, markup)
    with reading.part():
        _add_scripts(reading, markup)
        _add_data_uris(reading, markup)
        _add_shown_mail(reading, markup)
    yield reading.artifact("document")


def _add_markup(reading: Reading, markup: str) -> None:
    page, document = read_html(markup), reading.document
    page.links = [link for link in page.links if not _DATA_URI.match(link.target)]
    reading.add_page(page)
    document.title = document.title or page.title
    document.asks_password |= page.password_fields > 0
    for link in page.links:
        if link.tag in ("form", "button", "input"):
            document.form_targets.append(link.target)
        elif link.tag == "meta":
            document.redirects.append(link.target)


def _add_scripts(reading: Reading, markup: str) -> None:
    document, blocks = reading.document, []
    for attributes, block in _SCRIPT.findall(markup):
        if "json" not in attributes and "template" not in attributes:
            blocks += [
                block,
                *(uri for uri in _SCRIPT_SOURCE.findall(attributes) if "data:" in uri),
            ]
    blocks += [unescape(double or single) for double, single in _HANDLER.findall(markup)]
    if not (code := "\n".join(blocks).strip()):
        return
    layers, carried = encoded.revealed(code)
    for layer in layers[1:]:
        if _MARKUP.search(layer):
            document.writes_hidden_page = True
            _add_markup(reading, layer)
    plain = "\n".join(layers)
    document.page_scripts.append(Code(plain))
    if "vbscript" in markup[:_SHORT_SCRIPT].lower() or "ActiveXObject(" in plain:
        document.system_scripts.append(Code(plain))
    _add_destinations(reading, layers)
    _add_smuggled(reading, markup, layers, carried)


def _add_destinations(reading: Reading, layers: list[str]) -> None:
    """Where the scripts send the reader, or what the reader types."""
    document, plain = reading.document, "\n".join(layers)
    hidden = encoded.links_in_code("\n".join(filter(_BARE_ADDRESS.match, layers[1:])))
    reading.add_links(*hidden)
    if _NAVIGATES.search(plain):
        reading.add_links(*(links := hidden + _links_near(_NAVIGATES, plain)))
        if len(document.text) < LITTLE_TEXT:  # On a page with content, a click is needed.
            document.redirects += links
    if document.asks_password and _SENDS_DATA.search(plain):
        reading.add_links(*(links := hidden + _links_near(_SENDS_DATA, plain)))
        document.form_targets += links


def _links_near(call: re.Pattern[str], code: str) -> list[str]:
    """A long script is mostly libraries, whose links are their authors' home pages."""
    if len(code) > _SHORT_SCRIPT:
        places = (found.start() for found in islice(call.finditer(code), _CALLS_READ))
        code = "\n".join(code[max(place - _NEAR, 0) : place + _NEAR] for place in places)
    return [link for link in encoded.links_in_code(code) if "//www.w3.org/" not in link]


def _add_smuggled(reading: Reading, markup: str, layers: list[str], carried: list[bytes]) -> None:
    """Files that a script builds, from data in itself or in an element that it reads."""
    if not any(map(_SAVES_FILE.search, layers)) and not (
        "createObjectURL" in layers[0] and _DOWNLOAD_LINK.search(markup)
    ):
        return
    name = _saved_name("\n".join([*layers, markup]))
    carried += encoded.revealed(_DATA_URI.sub("", _SCRIPT.sub(r"\1", markup)))[1]
    files = [data for data in carried if is_known_file(data)]
    if not files and name and (len(layers) > 1 or carried) and "atob" in layers[0]:
        files = [max([*carried, *(layer.encode() for layer in layers[1:])], key=len)]
    for data in dict.fromkeys(files):
        _add_saved_file(reading, name, data)


def _add_data_uris(reading: Reading, markup: str) -> None:
    seen, clicks_by_itself = set(), ".click()" in markup
    for found in _DATA_URI.finditer(markup):
        media_type, digits = found[1] or "", found[2]
        if digits in seen or "font" in media_type:
            continue
        seen.add(digits)
        digits = "".join(digits.partition("=")[0].split())
        data = binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
        start, end = found.span()
        name = _saved_name(markup[max(start - _NEAR, 0) : start] + markup[end : end + _NEAR])
        if name and clicks_by_itself and not media_type.startswith("image/"):
            _add_saved_file(reading, name, data)
        elif data:
            reading.add_file(name or f"embedded {media_type.partition('/')[0] or 'file'}", data)


def _add_shown_mail(reading: Reading, markup: str) -> None:
    """The source of a delivered message, on a saved "Show original" page."""
    for block in _PREFORMATTED.findall(markup):
        raw = unescape(_TAG.sub("", block)).lstrip().encode(errors="replace")
        headers, _ = read_headers(raw, 0, len(raw))
        if "from" in headers and ("received" in headers or "message-id" in headers):
            reading.add_file("message.eml", raw)


def _add_saved_file(reading: Reading, name: str, data: bytes) -> None:
    reading.document.smuggled_names.append(name or "smuggled file")
    reading.add_file(name or "smuggled file", data)


def _saved_name(text: str) -> str:
    found = _SAVED_NAME.search(text)
    return found[1] if found else ""
