"""The little of CSS that decides whether a reader can see a piece of text."""

import re
from collections.abc import Callable, Mapping
from math import nan
from typing import Final, TypedDict, TypeVar

Attributes = Mapping[str, str | None]
Colour = tuple[int, int, int]
_T = TypeVar("_T")

# Two colours whose channels differ by less than this in all look the same.
_SAME_COLOUR = 24
_UNREADABLE_PIXELS = 2
_OFF_SCREEN_PIXELS = -500
_FAINT_OPACITY = 0.05

_NAMED_COLOURS: dict[str, Colour] = {
    "white": (255, 255, 255),
    "snow": (255, 250, 250),
    "ivory": (255, 255, 240),
    "ghostwhite": (248, 248, 255),
    "black": (0, 0, 0),
}
_PIXELS_PER_UNIT = {
    "": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8,
    "em": 16, "rem": 16, "ex": 8, "ch": 8, "%": 0.16, "vw": 6, "vh": 6,
}  # fmt: skip
_DECLARATION = re.compile(
    r";\s*+(color|background(?:-color|-image)?|display|visibility|font(?:-size)?|white-space"
    r"|opacity|overflow|position|text-indent)\s*+:\s*+([^;!]*+)(!?)"
)
# What a shorthand sets, as far as we read it.
_LONGHAND = {"font": "font-size", "background": "background-color"}
# Comments, addresses and strings can hold anything. The last two are read as a question mark.
_OPAQUE = re.compile(r"""/\*(?s:.*?)(?:\*/|\Z)|url\([^)]*+|"[^"]*+"?|'[^']*+'?""")
_SIZE = re.compile(r";\s*+((?:max-)?(?:height|width))\s*+:\s*+([^;!]*+)")
_OFFSET = re.compile(r";\s*+(left|top)\s*+:\s*+([^;!]*+)")
_LENGTH = re.compile(r"(-?(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}))([a-z%]*)")
_HEX_COLOUR = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")
_RGB_COLOUR = re.compile(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[, /]+1)? *\)")
_TRANSPARENT = re.compile(r"transparent|rgba\((?: *\d+ *,){3} *0(?:\.0*)? *\)|#[0-9a-f]{6}00")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_SIMPLE_SELECTOR = re.compile(r"\*|[\w-]++(?:[.#]|(?!:))")
_SIMPLE_SELECTOR = re.compile(r"[.#]?[\w-]+|[a-z0-9]++[.#][\w-]+")


class Style(TypedDict, total=False):
    """What some declarations settle. A colour of None is one that we cannot tell."""

    removed: bool
    clipped: bool
    invisible: bool
    tiny: bool
    transparent: bool
    preformatted: bool
    colour: Colour | None
    background: Colour | None


PLAIN_PAGE = Style(
    removed=False,
    clipped=False,
    invisible=False,
    tiny=False,
    transparent=False,
    preformatted=False,
    colour=None,
    background=_NAMED_COLOURS["white"],
)
"""What the outermost element inherits."""

_HIDING: Final = ("removed", "invisible", "tiny", "transparent")
# Marks the key of a rule that outranks an element's own style.
_IMPORTANT = "!"
_STYLING_ATTRIBUTES = frozenset(("bgcolor", "background", "hidden", "color", "size"))
_CLIPPING = frozenset(("opacity", "text-indent", "overflow", "position"))
_TAG_STYLES = {"a": Style(colour=None), "pre": Style(preformatted=True)}


def own_style(tag: str, attributes: Attributes, rules: Mapping[str, Style]) -> Style | None:
    """What an element sets for itself: by its tag, its attributes, a stylesheet, or inline."""
    style = _TAG_STYLES.get(tag)
    if tag in rules:
        style = _over(style, rules[tag])
    if not attributes:
        return style
    if not _STYLING_ATTRIBUTES.isdisjoint(attributes):
        style = _over(_attribute_style(tag, attributes), style or {})
    if rules and (classes := attributes.get("class")):
        for name in classes.lower().split():
            if rule := rules.get("." + name):
                style = _over(style, rule)
    if rules and "id" in attributes and (rule := rules.get(f"#{attributes['id']}".lower())):
        style = _over(style, rule)
    if inline := attributes.get("style"):
        style = _over(style, _DECLARED[inline])
    # Important rules are kept only where they show text, so they matter only if a flag is set.
    if rules and style and True in style.values():
        classes = (attributes.get("class") or "").replace(" ", " .")
        for key in f"* {tag} .{classes} #{attributes.get('id')}".lower().split():
            if rule := rules.get(_IMPORTANT + key):
                style = style | rule
    return style


def _over(weaker: Style | None, stronger: Style) -> Style:
    return weaker | stronger if weaker else stronger


def _attribute_style(tag: str, attributes: Attributes) -> Style:
    style = _DECLARED[f"background:{attributes.get('bgcolor') or 'none'}"].copy()
    if attributes.get("background"):
        style["background"] = None
    if "hidden" in attributes:
        style["removed"] = True
    if tag == "font":
        style |= _DECLARED[f"color:{attributes.get('color') or 'inherit'}"]
        if "size" in attributes:
            style["tiny"] = False
    return style


def is_unreadable(style: Style) -> bool:
    """Whether text in this style, laid over `PLAIN_PAGE`, is lost on the reader."""
    if style["removed"] or style["clipped"] or style["invisible"]:
        return True
    if style["tiny"] or style["transparent"]:
        return True
    ink, paper = style["colour"], style["background"]
    if ink is None or paper is None:
        return False
    return abs(ink[0] - paper[0]) + abs(ink[1] - paper[1]) + abs(ink[2] - paper[2]) < _SAME_COLOUR


class _Remembered(dict[str, _T]):
    """What `parse` makes of each text, since mail repeats its styles endlessly.

    The answers are shared, so nobody may change them.
    """

    def __init__(self, parse: Callable[[str], _T], entries: int, *, longest: int) -> None:
        self._parse, self._entries, self._longest = parse, entries, longest

    def __missing__(self, text: str) -> _T:
        parsed = self._parse(text)
        if len(self) >= self._entries:
            self.clear()
        if len(text) < self._longest:
            self[text] = parsed
        return parsed


def _parse_declarations(declarations: str) -> Style:
    """Read a `style` attribute, or the inside of a rule."""
    declarations = ";" + declarations.lower()
    if "'" in declarations or '"' in declarations or "/*" in declarations or "url(" in declarations:
        declarations = _OPAQUE.sub(lambda found: "" if found[0][0] == "/" else "?", declarations)
    values = _winning_values(declarations)
    if not values:
        return {}
    style = _colours(values)
    if "display" in values:
        style["removed"] = values["display"] == "none"
    if "visibility" in values:
        style["invisible"] = values["visibility"] in ("hidden", "collapse")
    if size := values.get("font-size"):
        style["tiny"] = _at_most(size, _UNREADABLE_PIXELS)
    if "white-space" in values:
        style["preformatted"] = values["white-space"].startswith("pre")
    if not _CLIPPING.isdisjoint(values) and _is_clipped(values, declarations):
        style["clipped"] = True
    return style


def _winning_values(declarations: str) -> dict[str, str]:
    """The last value of each property, or the last that is marked important."""
    values: dict[str, str] = {}
    important: dict[str, str] = {}
    for name, value, mark in _DECLARATION.findall(declarations):
        (important if mark else values)[_LONGHAND.get(name, name)] = value.rstrip()
        if name == "background" and "?" in value:
            values["background-image"] = value
    return values | important


def _colours(values: Mapping[str, str]) -> Style:
    style: Style = {}
    if (ink := values.get("color", "inherit")) != "inherit":
        style["colour"] = _COLOURS[ink]
        style["transparent"] = bool(_TRANSPARENT.fullmatch(ink))
    paper = values.get("background-color") or "none"
    if values.get("background-image", "none") != "none":
        style["background"] = None
    elif paper not in ("none", "inherit", "initial") and not _TRANSPARENT.fullmatch(paper):
        style["background"] = _COLOURS[paper]
    return style


def _colour(value: str) -> Colour | None:
    if found := _HEX_COLOUR.fullmatch(value):
        digits = found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])
        red, green, blue = bytes.fromhex(digits)
        return red, green, blue
    if found := _RGB_COLOUR.fullmatch(value):
        return int(found[1]), int(found[2]), int(found[3])
    return _NAMED_COLOURS.get(value)


def _at_most(length: str, pixels: float) -> bool:
    found = _LENGTH.match(length)
    return found is not None and float(found[1]) * _PIXELS_PER_UNIT.get(found[2], nan) <= pixels


def _is_clipped(values: Mapping[str, str], declarations: str) -> bool:
    """Whether the box is see-through, squeezed shut or pushed off the screen."""
    sizes = dict(_SIZE.findall(declarations)) if values.get("overflow") == "hidden" else {}
    offsets = dict(_OFFSET.findall(declarations)) if "position" in values else {}
    shifts = (values.get("text-indent", ""), *offsets.values())
    return (
        _at_most(values.get("opacity", ""), _FAINT_OPACITY)
        or any(_at_most(size, 1) for size in sizes.values())
        or any(_at_most(shift, _OFF_SCREEN_PIXELS) for shift in shifts)
    )


def parse_stylesheet(sheet: str) -> dict[str, Style]:
    """The style that a sheet gives to each tag, `.class` and `#id`.

    A rule that holds only sometimes (in a media query, or under another element) can put
    hiding in doubt but cannot hide: text wrongly set aside would go unjudged.
    """
    return _SHEETS[sheet]


def _parse_sheet(sheet: str) -> dict[str, Style]:
    rules: dict[str, Style] = {}
    open_blocks: list[str] = []
    for block in _COMMENT.sub("", sheet).replace("<!--", "").replace("-->", "").split("}")[:-1]:
        open_blocks += block.split("{")
        text = open_blocks.pop()
        if open_blocks:
            selectors = open_blocks.pop()
            if style := _DECLARED[text]:
                is_important = "important" in text.lower()
                _add_rule(rules, selectors.rpartition(";")[2], style, is_important, not open_blocks)
    return rules


def _add_rule(
    rules: dict[str, Style], selectors: str, style: Style, is_important: bool, is_always: bool
) -> None:
    shows: Style = {}
    for hiding in _HIDING:
        if style.get(hiding) is False:
            shows[hiding] = False
    doubts = shows.copy()
    for colour in ("colour", "background"):
        if colour in style:
            doubts[colour] = None
    for key, is_simple in _SUBJECTS[selectors]:
        rules.setdefault(key, {}).update(style if is_always and is_simple else doubts)
        if is_important and shows:
            rules.setdefault(_IMPORTANT + key, {}).update(shows)


def _subjects(selectors: str) -> list[tuple[str, bool]]:
    """The tag, class or id that each selector ends in, and whether it asks for nothing else."""
    return [
        (last[0][::-1], _SIMPLE_SELECTOR.fullmatch(selector) is not None)
        for selector in map(str.strip, selectors.lower().split(","))
        # Reversed, so that the search starts at the end.
        if (last := _LAST_SIMPLE_SELECTOR.match(selector[::-1]))
    ]


_COLOURS = _Remembered(_colour, 1024, longest=100)
_DECLARED = _Remembered(_parse_declarations, 8192, longest=1000)
_SUBJECTS = _Remembered(_subjects, 4096, longest=500)
_SHEETS = _Remembered(_parse_sheet, 128, longest=50_000)
