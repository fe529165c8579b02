"""Rich text as HTML: the page that Outlook wrapped in it (MS-OXRTFEX), or its text and links."""

import re
from collections.abc import Iterator
from html import escape

import msgspec

from tellwhy.core.errors import Unreadable
from tellwhy.read.mail.charsets import decode_code_page

MAX_TOKENS = 2_000_000

_FONT = re.compile(rb"\\f(\d{1,5})[^;]{0,60}?\\fcharset(\d{1,3})")
_CODE_PAGE_OF_CHARSET = {
    128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254,
    177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_NOT_TEXT = frozenset((b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"objdata"))
_CHARACTERS = {
    b"par": "\n", b"line": "\n", b"row": "\n", b"\n": "\n", b"\r": "\n", b"tab": "\t", b"cell": " ",
    b"lquote": "\u2018", b"rquote": "\u2019", b"ldblquote": "\u201c", b"rdblquote": "\u201d",
    b"bullet": "\u2022", b"endash": "\u2013", b"emdash": "\u2014", b"~": "\xa0", b"_": "-",
}  # fmt: skip
_COMMANDS = b"ansicpg bin f fldinst fldrslt htmlrtf htmltag u uc".split()
_MEANINGFUL = b"|".join(word for word in (*_COMMANDS, *_NOT_TEXT, *_CHARACTERS) if word.isalpha())
# Most control words only format, and come in runs, each of which is one token.
_TOKEN = re.compile(
    rb"((?:\\(?!(?:%s)(?![a-zA-Z]))[a-zA-Z]{1,32}(?:-?\d{1,10})? ?[\r\n]*+)++)"
    rb"|\\([a-z]++)(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]++)" % _MEANINGFUL,
    re.DOTALL,
)
_HYPERLINK = re.compile(r'HYPERLINK\s+"?([^"\s]+)')
_HEAD_BYTES = 65_536
_MAX_DEPTH = 10_000


class _Group(msgspec.Struct, gc=False):
    """The state that a pair of braces keeps."""

    code_page: int = 1252
    fallback_length: int = 1
    skipped: bool = False
    rtf_only: bool = False
    in_instruction: bool = False
    closing_markup: str = ""


def rtf_to_html(rtf: bytes) -> str:
    """Read rich text, damaged or not. Raises `Unreadable` past the limit."""
    return _Reader(rtf).read()


class _Reader:
    def __init__(self, rtf: bytes) -> None:
        self._rtf = rtf
        self._wraps_html = b"\\fromhtml" in rtf[:1024]
        self._fonts = {
            int(font): _CODE_PAGE_OF_CHARSET[int(charset)]
            for font, charset in _FONT.findall(rtf, 0, _HEAD_BYTES)
            if int(charset) in _CODE_PAGE_OF_CHARSET
        }
        self._default_code_page = 1252
        self._groups = [_Group()]
        self._markup: list[str] = [] if self._wraps_html else ["<pre>"]
        self._instruction: list[str] = []
        self._pending = bytearray()
        self._fallback_left = 0
        self._starred = False

    def read(self) -> str:
        for token in self._tokens():
            formatting, word, number, hexadecimal, symbol, brace, text = token.groups()
            if hexadecimal or text or symbol in (b"\\", b"{", b"}"):
                data = bytes([int(hexadecimal, 16)]) if hexadecimal else text or symbol
                self._pending += data[self._fallback_left :]
                self._fallback_left = max(self._fallback_left - len(data), 0)
                continue
            if formatting and not self._starred:
                continue
            self._flush()
            if brace:
                self._brace(brace)
            else:
                self._control(word or symbol or formatting, int(number or 1))
        self._flush()
        # Characters beyond the first plane arrive as two halves.
        return "".join(self._markup).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _tokens(self) -> Iterator[re.Match[bytes]]:
        at = 0
        for _ in range(MAX_TOKENS):
            if (token := _TOKEN.search(self._rtf, at)) is None:
                return
            at = token.end()
            if token[2] == b"bin":
                at += max(int(token[3] or 0), 0)
            else:
                yield token
        raise Unreadable(f"its rich text has more than the limit of {MAX_TOKENS:,} commands")

    def _brace(self, brace: bytes) -> None:
        self._fallback_left = 0
        if brace == b"{" and len(self._groups) < _MAX_DEPTH:
            self._groups.append(msgspec.structs.replace(self._groups[-1], closing_markup=""))
        elif brace == b"}" and len(self._groups) > 1:
            self._markup.append(self._groups.pop().closing_markup)

    def _control(self, word: bytes, number: int) -> None:
        group = self._groups[-1]
        starred, self._starred = self._starred, word == b"*"
        match word:
            case b"htmltag":
                group.rtf_only, group.code_page = False, self._default_code_page
            case b"htmlrtf":
                group.rtf_only = number != 0
            case b"fldinst":
                group.in_instruction = True
                self._instruction.clear()
            case b"fldrslt":
                self._open_link(group)
            case b"ansicpg":
                group.code_page = self._default_code_page = number
            case b"f":
                group.code_page = self._fonts.get(number, self._default_code_page)
            case b"uc":
                group.fallback_length = min(max(number, 0), 4)
            case b"u":
                self._write(chr(number % 65_536))
                self._fallback_left = group.fallback_length
            case _ if starred or word in _NOT_TEXT:
                group.skipped = True
            case _:
                self._write(_CHARACTERS.get(word, ""))

    def _open_link(self, group: _Group) -> None:
        found = _HYPERLINK.search("".join(self._instruction))
        self._instruction.clear()
        if found and not self._wraps_html:
            self._markup.append(f'<a href="{escape(found[1])}">')
            group.closing_markup = "</a>"

    def _flush(self) -> None:
        if self._pending:
            self._write(decode_code_page(bytes(self._pending), self._groups[-1].code_page))
            self._pending.clear()

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if group.skipped or group.rtf_only or not text:
            return
        if group.in_instruction:
            self._instruction.append(text)
        else:
            self._markup.append(text if self._wraps_html else escape(text))
