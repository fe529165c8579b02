"""Bytes as text, in the charsets that mail names, and encoded words in headers."""

import binascii
import re
from functools import lru_cache

import webencodings

from tellwhy.read.mail.encodings import decode_base64
from tellwhy.read.saved_text import is_utf16

DEFAULT_CHARSET = "windows-1252"

_CODE_PAGES = {
    866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 1200: "utf-16le",
    20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 50221: "iso-2022-jp", 51932: "euc-jp",
    51949: "euc-kr", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8",
}  # fmt: skip
# Browsers dropped these, but Outlook shows them.
_OUTSIDE_THE_WEB = {
    "utf-7": "utf-7", "unicode-1-1-utf-7": "utf-7", "x-unicode-2-0-utf-7": "utf-7",
    "iso-2022-kr": "iso-2022-kr", "hz-gb-2312": "hz", "utf-32": "utf-32", "utf-32le": "utf-32-le",
    "utf-32be": "utf-32-be", "ibm037": "cp037", "cp037": "cp037", "ibm500": "cp500",
    "cp500": "cp500", "ibm1026": "cp1026", "ibm01140": "cp1140",
}  # fmt: skip
_SHIFTED = ("utf-7", "iso-2022", "hz")
_WIDE = ("utf-16", "utf-32")
_ENCODED_WORD = re.compile(r"=\?([^?\s]*+)\?([bq])\?([^?]*+)\?=(?:\s++(?==\?))?", re.IGNORECASE)
_ENCODED_RUN = re.compile(f"(?:{_ENCODED_WORD.pattern})++", re.IGNORECASE)


def decode_text(data: bytes, charset: str = "") -> str:
    """Text in the charset that it names, unless it is plainly UTF-8: labels are often wrong."""
    encoding = _encoding_named(charset) or DEFAULT_CHARSET
    # Text in these can be valid UTF-8 as well, which would read as something else.
    is_wide = encoding.startswith(_WIDE) and b"\0" in data
    is_shifted = encoding.startswith(_SHIFTED) and (encoding == "utf-7" or data.isascii())
    if not (is_wide or is_shifted):
        try:
            return data.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            pass
    if encoding in _OUTSIDE_THE_WEB.values():
        # UTF-7 can hold unpaired surrogates.
        return data.decode(encoding, "replace").encode(errors="replace").decode()
    text: str = webencodings.decode(data, encoding)[0]
    return text


def is_known(charset: str) -> bool:
    return bool(_encoding_named(charset))


def is_unlike_ascii(data: bytes, charset: str) -> bool:
    """Whether its label or its first bytes make it UTF-16, UTF-32 or EBCDIC."""
    return is_utf16(data) or _encoding_named(charset).startswith((*_WIDE, "cp"))


@lru_cache(maxsize=64)
def _encoding_named(charset: str) -> str:
    if dropped := _OUTSIDE_THE_WEB.get(charset.lower()):
        return dropped
    encoding = webencodings.lookup(charset)
    return encoding.name if encoding and encoding.name != "replacement" else ""


def decode_code_page(data: bytes, code_page: int) -> str:
    """Text in a Windows code page, which Outlook and rich text name by number."""
    return decode_text(data, charset_of(code_page))


def charset_of(code_page: int) -> str:
    """The MIME name of a Windows code page."""
    if 28_591 <= code_page <= 28_606:
        return f"iso-8859-{code_page - 28_590}"
    return _CODE_PAGES.get(code_page, f"windows-{code_page}")


def decode_words(value: str) -> str:
    """A header's value with its `=?charset?q?words?=` (RFC 2047) decoded."""
    return _ENCODED_RUN.sub(_decode_run, value) if "=?" in value else value


def _decode_run(run: re.Match[str]) -> str:
    # Neighbouring words are joined as bytes, since senders split characters between them.
    groups: list[tuple[str, bytearray]] = []
    for label, encoding, text in _ENCODED_WORD.findall(run[0]):
        charset = label.partition("*")[0].lower()
        if not groups or groups[-1][0] != charset or charset.startswith("iso-2022"):
            groups.append((charset, bytearray()))
        data = text.encode()
        is_base64 = encoding in "bB"
        groups[-1][1].extend(decode_base64(data) if is_base64 else binascii.a2b_qp(data, True))
    return "".join(decode_text(bytes(data), charset) for charset, data in groups)
