"""One declaration to what it says of visibility. An invalid one says nothing, as in a browser.

Values are cut down to what matters, such as whether an offset leads off the page, so that
styles that differ only in their looks come out equal and share their work.
"""

import re
from collections.abc import Callable
from typing import Any

from . import colours

Settings = dict[str, Any]  # by property; a value of None stands for the parent's, or the default

NORMAL_SIZE = 16.0
_FAR_BEFORE, _FAR_AFTER = -500, 2000  # pixels from the page's top left corner
_SLIT = 1  # a box no larger shows nothing of its text

_LENGTH = re.compile(r"(?:calc\( ?)?([+-]?(?:\d*\.)?\d+(?:e[+-]?\d{1,2})?)([a-z]*|%)(?: ?\))?")
_WORD = re.compile(r"[\w-]*+\((?>(?:[^()]++|\([^()]*+\))*)\)|[^\s,/]++|/")
_COMPUTED = ("calc(", "min(", "max(", "clamp(")
_PIXELS = {
    "px": 1,
    "pt": 4 / 3,
    "pc": 16,
    "in": 96,
    "cm": 37.8,
    "mm": 3.78,
    "q": 0.945,
    "%": 10,
    "em": 16,
    "rem": 16,
    "ex": 8,
    "ch": 8,
    "lh": 18,
    "vw": 10,
    "vh": 8,
    "vmin": 8,
    "vmax": 10,
}
_OF_PARENTS_SIZE = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5, "lh": 1.2}
_SIZE_WORD = re.compile(r"(?:x{1,3}-)?(?:small|large)|medium")
_SYSTEM_FONT = re.compile(r"caption|icon|menu|message-box|small-caption|status-bar")
_BEFORE_SIZE = re.compile(
    r"normal|italic|oblique|small-caps|bold(?:er)?|lighter|[\w-]*(?:condensed|expanded)|[1-9]\d{0,2}|1000"
)
_PICTURE = re.compile(r"url\(.*|[\w-]*(?:gradient|image-set)\(.*")
_PLACEMENT = re.compile(
    r"none|(?:no-)?repeat(?:-[xy])?|space|round|scroll|fixed|local|left|right|top|bottom|center"
    r"|cover|contain|auto|\w+-box|text|/"
)
_NUMBERS = re.compile(r"[^\s,()]+")
_DISPLAYS = {
    "none": "none",
    **dict.fromkeys(("table-column", "table-column-group"), "none"),
    **dict.fromkeys(("inline", "contents", "ruby", "inline flow"), "inline"),
    **dict.fromkeys(("inline-block", "inline-flex", "inline-grid", "inline-table"), "inline-block"),
    **dict.fromkeys(("block", "flex", "grid", "list-item", "flow-root", "block flow"), "block"),
    **dict.fromkeys(("-webkit-box", "-webkit-flex", "table-caption"), "block"),
    **dict.fromkeys(("table", "table-row", "table-cell", "table-row-group"), "table"),
    **dict.fromkeys(("table-header-group", "table-footer-group"), "table"),
}
_CLIPS = {"visible": False, **dict.fromkeys(("hidden", "clip", "scroll", "auto"), True)}
_POSITIONS = {
    "static": "",
    "sticky": "",
    "relative": "relative",
    "absolute": "absolute",
    "fixed": "absolute",
}
_INITIAL = {
    "display": "inline",
    "color": colours.BLACK,
    "font-size": (NORMAL_SIZE, 0),
    "invisible": False,
    "text-indent": False,
}


def read(name: str, value: str, quirks: bool) -> Settings:
    """Both are in lower case, with single blanks. `quirks` is for a page with no modern doctype."""
    reader, sample = _READERS[name]
    if value in ("inherit", "unset", "initial", "revert"):
        settings = dict.fromkeys(reader(name, sample, quirks))
        if value == "initial":
            return {key: _INITIAL.get(key) for key in settings}
        return (
            settings | {"display": "inline"} if name == "display" and value == "unset" else settings
        )
    return reader(name, value, quirks) if value else {}


def _pixels(value: str, quirks: bool = False) -> float | None:
    """None if it is no length. A formula is taken for an ordinary size."""
    if not (found := _LENGTH.fullmatch(value)):
        return NORMAL_SIZE if value.startswith(_COMPUTED) else None
    number, unit = float(found[1]), found[2]
    if not unit:
        return number if quirks or not number else None
    return number * _PIXELS[unit] if unit in _PIXELS else None


def _fraction(value: str) -> float | None:
    found = _LENGTH.fullmatch(value)
    return float(found[1]) / (100 if found[2] else 1) if found and found[2] in ("", "%") else None


def _is_far(pixels: float) -> bool:
    return not _FAR_BEFORE < pixels < _FAR_AFTER


def _keyword(key: str, meanings: dict[str, Any]) -> Callable[[str, str, bool], Settings]:
    return lambda _, value, __: {key: meanings[value]} if value in meanings else {}


def _colour(name: str, value: str, quirks: bool) -> Settings:
    if value == "currentcolor":
        return {name: value if name == "background-color" else None}
    colour = colours.parse(value)
    if not colour and quirks and len(value) in (3, 6):
        colour = colours.parse(f"#{value}")
    return {name: colour} if colour else {}


def _background(name: str, value: str, quirks: bool) -> Settings:
    settings: Settings = {"background-color": colours.CLEAR, "background-image": False}
    for word in _WORD.findall(value):
        if _PICTURE.fullmatch(word):
            settings["background-image"] = True
        elif not _PLACEMENT.fullmatch(word) and _pixels(word) is None:
            if not (colour := _colour("background-color", word, False)):
                return {}
            settings |= colour
    return settings


def _picture(name: str, value: str, quirks: bool) -> Settings:
    return {name: value != "none"} if value == "none" or _PICTURE.fullmatch(value) else {}


def _font_size(name: str, value: str, quirks: bool) -> Settings:
    """As pixels, and a share of the parent's size."""
    if value in ("smaller", "larger"):
        return {"font-size": (0, 1.2 if value == "larger" else 1 / 1.2)}
    pixels = NORMAL_SIZE if _SIZE_WORD.fullmatch(value) else _pixels(value, quirks)
    if pixels is None or pixels < 0:
        return {}
    if (found := _LENGTH.fullmatch(value)) and found[2] in _OF_PARENTS_SIZE:
        return {"font-size": (0, float(found[1]) * _OF_PARENTS_SIZE[found[2]])}
    return {"font-size": (pixels if pixels < 9 else NORMAL_SIZE, 0)}


def _font(name: str, value: str, quirks: bool) -> Settings:
    if _SYSTEM_FONT.fullmatch(value):
        return {"font-size": (NORMAL_SIZE, 0)}
    words = _WORD.findall(value)
    for at, word in enumerate(words[:5]):
        if not _BEFORE_SIZE.fullmatch(word):
            family = words[at + (3 if words[at + 1 : at + 2] == ["/"] else 1) :]
            return _font_size(name, word, False) if family and not family[0][0].isdigit() else {}
    return {}


def _opacity(name: str, value: str, quirks: bool) -> Settings:
    share = _fraction(value)
    return {} if share is None else {name: round(min(1, max(0, share)), 2)}


def _offset(name: str, value: str, quirks: bool) -> Settings:
    pixels = 0 if value == "auto" else _pixels(value, quirks)
    if pixels is None:
        return {}
    return {name: abs(pixels) >= _FAR_AFTER if name in ("right", "bottom") else _is_far(pixels)}


def _margin(name: str, value: str, quirks: bool) -> Settings:
    sides = [_offset(name, word, quirks) for word in _WORD.findall(value)]
    if not 0 < len(sides) <= 4 or not all(sides):
        return {}
    left = sides[(0, 1, 1, 3)[len(sides) - 1]]
    return {"margin-top": sides[0][name], "margin-left": left[name]}


def _size(name: str, value: str, quirks: bool) -> Settings:
    """Whether it leaves no room; or for a least size, whether it makes some."""
    is_word = value in ("auto", "fit-content", "min-content", "max-content", "none")
    pixels = _pixels(value, quirks)
    if not is_word and (pixels is None or pixels < 0):
        return {}
    is_slit = pixels is not None and pixels <= _SLIT
    return {name: not (is_word or is_slit) if name.startswith("min-") else is_slit}


def _overflow(name: str, value: str, quirks: bool) -> Settings:
    words = value.split()
    if len(words) > 2 or not all(word in _CLIPS for word in words):
        return {}
    if name != "overflow":
        return {name: _CLIPS[words[0]]}
    return {"overflow-x": _CLIPS[words[0]], "overflow-y": _CLIPS[words[-1]]}


def _effect(name: str, value: str, quirks: bool) -> Settings:
    """Whether a clip, transform or filter leaves nothing to see."""
    if value in ("none", "auto"):
        return {name: False}
    calls = [
        _NUMBERS.findall(call)
        for call in _WORD.findall(f"scale({value})" if name == "scale" else value)
        if "(" in call
    ]
    calls = [call for call in calls if len(call) > 1]
    return {name: any(_erases(call[0], call[1:]) for call in calls)} if calls else {}


def _erases(function: str, arguments: list[str]) -> bool:
    lengths = [_pixels(argument, True) for argument in arguments]
    shares = [share for share in map(_fraction, arguments) if share is not None]
    if function == "opacity" or function.startswith("scale"):
        return any(abs(share) < 0.06 for share in shares[:2])
    if function.startswith("translate"):
        return any(
            _is_far(length or 0)
            for length, text in zip(lengths, arguments, strict=True)
            if "%" not in text
        )
    if function == "rect" and len(lengths) == 4 and None not in lengths:
        top, right, bottom, left = (length or 0 for length in lengths)
        return min(bottom - top, right - left) <= _SLIT
    if function == "inset":
        return (
            arguments[0].endswith("%") and bool(shares) and shares[0] >= (1 if shares[1:] else 0.5)
        )
    return function in ("circle", "polygon") and not any(lengths) and lengths[0] == 0


_Reader = tuple[Callable[[str, str, bool], Settings], str]  # with a valid value, to learn its keys
_READERS: dict[str, _Reader] = {
    "display": (_keyword("display", _DISPLAYS), "none"),
    "visibility": (
        _keyword("invisible", {"visible": False, "hidden": True, "collapse": True}),
        "hidden",
    ),
    "content-visibility": (
        _keyword("skipped", {"visible": False, "auto": False, "hidden": True}),
        "auto",
    ),
    "position": (_keyword("position", _POSITIONS), "static"),
    "float": (_keyword("float", {"none": False, "left": True, "right": True}), "none"),
    "opacity": (_opacity, "1"),
    "font": (_font, "menu"),
    "font-size": (_font_size, "0"),
    "background": (_background, "none"),
    "background-image": (_picture, "none"),
    "margin": (_margin, "0"),
    **dict.fromkeys(("color", "-webkit-text-fill-color", "background-color"), (_colour, "white")),
    **dict.fromkeys(("left", "top", "right", "bottom", "text-indent"), (_offset, "0")),
    **dict.fromkeys(("margin-left", "margin-top"), (_offset, "0")),
    **dict.fromkeys(("height", "max-height", "min-height"), (_size, "0")),
    **dict.fromkeys(("width", "max-width", "min-width"), (_size, "0")),
    **dict.fromkeys(("overflow", "overflow-x", "overflow-y"), (_overflow, "auto")),
    **dict.fromkeys(("clip", "clip-path", "transform", "scale", "filter"), (_effect, "none")),
}
NAMES = frozenset(_READERS)
