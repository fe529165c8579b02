"""Undo mail's encodings as a mail client does: never refuse, show what there is."""

import binascii
import re
from contextlib import suppress
from functools import lru_cache

import webencodings

DEFAULT_CHARSET = "windows-1252"
KNOWN_ENCODINGS = ("", "base64", "quotedprintable", "uue", "xuue", "uuencode", "xuuencode")

_CODE_PAGES = {
    866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 1200: "utf-16le",
    20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 50221: "iso-2022-jp", 51932: "euc-jp",
    51949: "euc-kr", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8",
}  # fmt: skip
_BASE64_RUN = re.compile(rb"[^=]++=*+\s*+")
_PROSE = re.compile(rb"\s*+(?:<|(?:[^\s]{1,20}+ ){2}[^\s]{1,20}+\s)")
_READABLE_RUN = re.compile(rb"[ -~\0]{20}")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t][ \t]*+(?=\r?\n)")
_UUENCODED_LINE = re.compile(rb"^[!-M][ -`]*", re.MULTILINE)
_ENCODED_WORD = re.compile(r"=\?([^?\s]*+)\?([bq])\?([^?]*+)\?=(?:\s++(?==\?))?", re.IGNORECASE)
_ENCODED_RUN = re.compile(f"(?:{_ENCODED_WORD.pattern})++", re.IGNORECASE)


def decode_text(data: bytes, charset: str = "") -> str:
    """Text in the charset that it names, unless it is plainly UTF-8: labels are often wrong."""
    encoding = _encoding_named(charset)
    if encoding == "utf-7":
        # Browsers dropped UTF-7, but Outlook shows it. It can hold unpaired surrogates.
        return data.decode("utf-7", "replace").encode(errors="replace").decode()
    # Text in these can be valid UTF-8 as well, which would read as something else.
    is_wide = encoding.startswith("utf-16") and b"\0" in data
    is_shifted = encoding == "iso-2022-jp" and data.isascii()
    if not (is_wide or is_shifted):
        try:
            return data.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            pass
    text: str = webencodings.decode(data, encoding)[0]
    return text


@lru_cache(maxsize=64)
def _encoding_named(charset: str) -> str:
    if charset.lower().endswith("utf-7"):
        return "utf-7"
    encoding = webencodings.lookup(charset)
    return encoding.name if encoding and encoding.name != "replacement" else DEFAULT_CHARSET


def decode_code_page(data: bytes, code_page: int) -> str:
    """Text in a Windows code page, which Outlook and rich text name by number."""
    return decode_text(data, charset_of(code_page))


def charset_of(code_page: int) -> str:
    """The MIME name of a Windows code page."""
    if 28_591 <= code_page <= 28_606:
        return f"iso-8859-{code_page - 28_590}"
    return _CODE_PAGES.get(code_page, f"windows-{code_page}")


def is_prose(data: bytes) -> bool:
    """Whether it starts as words or markup do, and as no encoded content should."""
    return bool(_PROSE.match(data))


def undo_text_encoding(data: bytes, encoding: str) -> bytes:
    """A body, which a list or a relay may have decoded without changing its label."""
    decoded = undo_transfer_encoding(data, encoding)
    if "base64" not in encoding or not is_prose(data):
        return decoded
    # Clients skip what does not belong in base64, so words can be put in front as a decoy.
    return decoded + b"\n" + data if _READABLE_RUN.search(decoded) else data


def undo_transfer_encoding(data: bytes, encoding: str) -> bytes:
    """The bytes that an encoding stands for, as `transfer_encoding` spells it."""
    if "base64" in encoding:
        return _decode_base64(data)
    if "quotedprintable" in encoding:
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data))
    if "uue" in encoding:
        with suppress(binascii.Error):
            return b"".join(map(binascii.a2b_uu, _UUENCODED_LINE.findall(data)))
    return data


def _decode_base64(data: bytes) -> bytes:
    """Skip stray characters, and read on past padding that comes early."""
    return b"".join(map(_decode_base64_run, _BASE64_RUN.findall(data)))


def _decode_base64_run(run: bytes) -> bytes:
    for missing in (b"", b"==", b"A=="):
        try:
            return binascii.a2b_base64(run + missing)
        except binascii.Error:
            continue
    return b""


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
        groups[-1][1].extend(_decode_base64(data) if is_base64 else binascii.a2b_qp(data, True))
    return "".join(decode_text(bytes(data), charset) for charset, data in groups)
