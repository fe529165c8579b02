"""Characters that pass for Latin letters, and words that mix alphabets."""

import re
import unicodedata
from functools import lru_cache

# Matched by shape, not by sound: Cyrillic "р" passes for p. Accented, mathematical, circled and
# full-width forms are not listed, since Unicode's decompositions and names reveal them.
LOOKALIKES = {
    "a": "аαɑ⍺", "b": "ЬьƄƅᏏᖯб", "c": "сϲⲥᴄςҫꮯ", "d": "ԁᏧᑯꓒԀ", "e": "еєεҽ℮ɛԑꬲ",
    "f": "ꬵքſғϝꞙ", "g": "ɡցƍᶃ", "h": "һհᏂԧҺ", "i": "іιıɩꙇᎥꭵ", "j": "јϳȷյ",
    "k": "кκĸқҝⲕ", "l": "ӏǀӀƖꓲⲒ", "m": "мⲙ", "n": "ոռпηŋԥπ", "o": "оοօσⲟഠ໐๐०ဝ၀ჿ",
    "p": "рρⲣϱҏþ", "q": "ԛգզ", "r": "гⲅꭇꭈꮁ", "s": "ѕꮪƽ", "t": "тτ",
    "u": "υսʋμцꭎꭒ", "v": "νѵꮩ", "w": "ԝѡωաшщɯꮃ", "x": "хχҳᕁⲭ", "y": "уүγყɣұ",
    "z": "ꮓⲍ",
    "A": "АΑᎪᗅꓮⲀ", "B": "ВΒᏴᗷꓐⲂꞴв", "C": "СϹᏟꓚⲤᑕ", "D": "Ꭰᗞᗪꓓ", "E": "ЕΕᎬꓰⴹЄ",
    "F": "ϜᖴꓝҒ", "G": "ԌᏀᏳꓖ", "H": "НΗᎻᕼꓧⲎн", "I": "ІΙⵏ", "J": "ЈͿᎫᒍꓙ",
    "K": "КΚᏦꓗⲔҚ", "L": "ᏞᒪꓡⳐԼ", "M": "МΜϺᎷᗰꓟⲘ", "N": "ΝꓠⲚ", "O": "ОΟՕꓳⲞⵔ",
    "P": "РΡᏢᑭꓑⲢ", "Q": "Ԛⵕ", "R": "ᎡᏒᖇꓣƦ", "S": "ЅՏᏕᏚꓢ", "T": "ТΤᎢꓔⲦ",
    "U": "Սᑌꓴሀ", "V": "ѴᏙᐯꓦⴸ", "W": "ԜᎳᏔꓪ", "X": "ХΧᕽꓫⲬⵝ", "Y": "УΥҮᎩᎽꓬⲨ",
    "Z": "ΖᏃꓜ",
}  # fmt: skip
_LATIN_OF = {twin: letter for letter, twins in LOOKALIKES.items() for twin in twins}

_DECORATED_LETTER = re.compile(
    r"(?:NEGATIVE \w+ |PARENTHESIZED )?LATIN (?:(SMALL|CAPITAL) LETTER|LETTER SMALL CAPITAL) "
    r"([A-Z])(?: WITH .*| BAR)?"
)
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
# Japanese, Korean and Chinese are written with several of these, and with Latin, in one word.
_EAST_ASIAN = {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO"}
_LETTERS = re.compile(r"[^\W\d_]+")
_CACHED_CHARACTERS = 1 << 14


@lru_cache(_CACHED_CHARACTERS)
def is_invisible(character: str) -> bool:
    """Whether a character draws nothing and takes no room."""
    return (
        unicodedata.category(character) == "Cf"
        or character in _BLANK_LETTERS
        or "VARIATION SELECTOR" in unicodedata.name(character, "")
    )


@lru_cache(_CACHED_CHARACTERS)
def script(character: str) -> str:
    """A letter's script, such as "LATIN", "CYRILLIC" or "CJK"; empty for what has none."""
    letter = unicodedata.normalize("NFKC", character)[0]
    if not letter.isalpha() or unicodedata.category(letter) == "Lm":
        return ""
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if name in _EAST_ASIAN else name


@lru_cache(_CACHED_CHARACTERS)
def latin_twin(character: str) -> str:
    """The ASCII letter or digit that one character passes for, or the character itself."""
    if character in _LATIN_OF:
        return _LATIN_OF[character]
    base, *rest = list(unicodedata.normalize("NFKD", character))
    if all(map(unicodedata.combining, rest)):
        if base.isascii() and base.isalnum():
            return base
        if base in _LATIN_OF:
            return _LATIN_OF[base]
    if named := _DECORATED_LETTER.fullmatch(unicodedata.name(character, "")):
        return named[2] if named[1] == "CAPITAL" else named[2].lower()
    return character


def skeleton(text: str) -> str:
    """What a name looks like, in lower-case Latin letters: "РаyРаl" and "ṗäypal" give "paypal".

    Accents and invisible characters go. ASCII is only lower-cased ("paypa1" stays), and a letter
    that resembles no Latin one is kept. For comparing names, not for reading: it garbles Russian.
    """
    if text.isascii():
        return text.lower()
    visible = (c for c in text if not is_invisible(c) and not unicodedata.combining(c))
    return unicodedata.normalize("NFKC", "".join(map(latin_twin, visible))).lower()


def mixes_scripts(text: str) -> bool:
    """Whether any one word holds letters of two alphabets, as "pаypal" with a Cyrillic "а" does.

    "Яндекс Mail" does not, nor does Latin within Chinese, Japanese, Korean or Thai, which are
    written without a space beside a borrowed name.
    """
    if text.isascii():
        return False
    visible = "".join(c for c in text if not is_invisible(c))
    return any(
        len(set(map(script, word)) - {"", "CJK", "THAI"}) > 1 for word in _LETTERS.findall(visible)
    )
