"""Documents, images, shortcuts and scripts, and every file that no other family claims."""

import re

from tellwhy.read.documents import extensions
from tellwhy.read.marks import Marks, unopened
from tellwhy.read.saved_text import as_utf8
from tellwhy.read.source import Format

_HERE = "tellwhy.read.documents"
PDF = Format("PDF", "document", f"{_HERE}.pdf:read")
OLE = Format("OLE", "document", f"{_HERE}.ole:read")
IMAGE = Format("image", "image", f"{_HERE}.image:read")
PAGE = Format("web page", "document", f"{_HERE}.page:read")
SVG = Format("SVG", "document", f"{_HERE}.page:read")
SHORTCUT = Format("shortcut", "file", f"{_HERE}.shortcut:read_lnk")
SCRIPT = Format("script", "file", f"{_HERE}.script:read")
TEXT = Format("text", "file", f"{_HERE}.plain:read_text")
INERT = Format("data", "file", f"{_HERE}.plain:read_inert")
UNKNOWN = Format("unknown", "file", f"{_HERE}.plain:refuse_unknown")

# Sound, video, fonts, icons, drawings, translations, certificates and what macOS leaves behind.
_INERT_MARK = (
    rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2\xf1\xf9]|OggS\0|fLaC\0|#!AMR|RIFF....(?:WAVE|AVI )|....ftyp"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|MThd\0|wOF[F2]|OTTO\0|ttcf\0|\0\x01\0\0\0"
    rb"|\0\0[\x01\x02]\0.\0|FLV\x01|\x01\0\0\0.{36} EMF|\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0\x03"
    rb"|\xde\x12\x04\x95|\x95\x04\x12\xde|\x30\x82..\x30\x82|\0\x05\x16\x07|\0\0\0\x01Bud1"
)
_CMS = rb"\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01"
_BINARY = Marks(
    {
        PDF: rb"%PDF-",
        OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        Format("RTF", "document", f"{_HERE}.rtf:read"): rb"\s{0,16}\{\\rt",
        IMAGE: rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftypavi[fs]"
        rb"|BM.{12}[\x0c\x28\x34\x38\x6c\x7c]\0\0\0",
        SHORTCUT: rb"L\0\0\0\x01\x14\x02\0",
        Format("S/MIME", "file", f"{_HERE}.plain:read_smime"): _CMS,
        unopened("HEIC", "image"): rb"....ftyp(?:hei[cxms]|m[is]f1)",
        unopened("OneNote", "document"): rb"\xe4\x52\x5c\x7b\x8c\xd8|\xa1\x2f\xff\x43\xd9\xef",
        unopened("Windows help (CHM)", "document"): rb"ITSF\x03\0",
        unopened("Access", "document"): rb"\0\x01\0\0Standard (?:Jet|ACE) DB",
        unopened("SYLK", "document"): rb"ID;P",
        unopened("Java class", "file"): rb"\xca\xfe\xba\xbe",
        unopened("Encrypted PGP", "file"): rb"\s{0,16}-----BEGIN PGP MESSAGE",
        INERT: _INERT_MARK,
    }
)
_LEAD_IN = rb"(?:\s++|<\?.*?\?>|<!--.*?-->)*+"
_TEXTUAL = Marks(
    {
        Format("calendar", "document", f"{_HERE}.calendar:read"): rb"(?i:\s*+BEGIN:VCALENDAR)",
        Format("Internet shortcut", "file", f"{_HERE}.shortcut:read_url"): (
            rb"(?i:(?:\s*+[\[;].{0,2000}?)?\s{0,16}\[InternetShortcut\])"
        ),
        Format("Office XML", "document", f"{_HERE}.office_xml:read"): (
            rb"\s*+<\?xml.{0,300}?(?:<\?mso-application|<w:wordDocument|<pkg:package)"
        ),
        SVG: _LEAD_IN + rb"(?:<!DOCTYPE svg|<(?:\w++:)?svg\b)",
        PAGE: _LEAD_IN + rb"(?i:<(?:!doctype html|html|head|body|script|meta|iframe|form|div|a|p"
        rb"|table|style|title|h[1-6]|span|center|img|input)[\s>/])",
    }
)
_SCRIPT_CONTENT = re.compile(
    rb"\A\s*+(?:@echo off|powershell|#@~\^|#!.{0,30}sh\b)|(?:ActiveX|Create)Object\s*+\(|<hta:app",
    re.IGNORECASE,
)
_NOT_IN_TEXT = bytes([*range(8), *range(14, 26), *range(28, 32)])


def recognise(head: bytes, name: str) -> Format:
    """Content decides. Only for text, whose meaning depends on what opens it, does the name."""
    ending = extensions.extension(name)
    format = _BINARY.format_of(head)
    if format and format is not INERT:
        return format
    # Browsers and script hosts skip whatever junk is put in front of the code.
    if ending in extensions.WINDOWS_SCRIPTS or ending in extensions.SHELL_SCRIPTS:
        return SCRIPT
    if ending in extensions.PAGES:
        return SVG if ending.startswith("svg") else PAGE
    head = as_utf8(head)
    is_text = len(head.translate(None, _NOT_IN_TEXT)) >= 0.99 * len(head)
    if b"%PDF-" in head[:1024] and (ending == "pdf" or b"endobj" in head):
        return PDF
    if not is_text:
        return format or UNKNOWN
    if format := _TEXTUAL.format_of(head):
        return format
    return SCRIPT if not ending and _SCRIPT_CONTENT.search(head) else TEXT
