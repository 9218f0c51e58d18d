"""What an element's inline style says about whether its text can be seen."""

import re
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[int, ...]
WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
UNKNOWN: Colour = ()  # a picture, or a colour that is not read here: text on it counts as seen

_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.S)
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB = re.compile(r"rgba?\(\s*(\d+)[\s,]+(\d+)[\s,]+(\d+)(?:[\s,/]+(\d*\.?\d+))?")
_OFFSETS = ("text-indent", "left", "top", "margin-left", "margin-top")
_SIZES = ("height", "max-height", "width", "max-width")
_LOOKS = (
    *("display", "opacity", "overflow", "visibility", "font", "font-size", "color"),
    *("background", "background-color", "background-image"),
)
_PIXELS = {"em": 16.0, "rem": 16.0, "%": 0.16, "pt": 4 / 3, "in": 96.0, "cm": 38.0, "mm": 3.8}


class Style(NamedTuple):
    """`gone` hides the element and all inside it. The others are inherited; None leaves as is."""

    gone: bool = False
    tiny: bool | None = None
    invisible: bool | None = None
    ink: Colour | None = None
    paper: Colour | None = None


PAGE = Style(False, False, False, BLACK, WHITE)


@lru_cache(4096)
def over(own: Style, outer: Style) -> Style:
    return Style._make(
        theirs if ours is None else ours for ours, theirs in zip(own, outer, strict=True)
    )


@lru_cache(4096)
def hides_text(style: Style) -> bool:
    return bool(style.gone or style.tiny or style.invisible) or _alike(style.ink, style.paper)


@lru_cache(2048)
def may_hide(declarations: str) -> bool:
    """A quick first look that spares most elements the walk through their ancestors."""
    return hides_text(over(parse(declarations), PAGE))


@lru_cache(1024)
def parse(declarations: str) -> Style:
    """Whole styles seldom recur between senders. Their parts do, so those are cached too."""
    text = _COMMENT.sub("", declarations) if "/*" in declarations else declarations
    return _style(*dict(filter(None, map(_rule, text.split(";")))).items())


@lru_cache(2048)
def _rule(declaration: str) -> tuple[str, str] | None:
    """None for one that cannot hide text."""
    name, _, value = declaration.lower().partition(":")
    name, value = name.strip(), value.partition("!")[0].strip()
    if name in _OFFSETS:
        return ("off the page", "") if (_pixels(value) or 0) <= -500 else None
    if name in _SIZES:
        return ("no room", "") if (size := _pixels(value)) is not None and size <= 1 else None
    return (name, value[:60]) if name in _LOOKS else None


@lru_cache(1024)
def _style(*pairs: tuple[str, str]) -> Style:
    rules = dict(pairs)
    size = _pixels(rules.get("font-size") or rules.get("font"))
    visibility = rules.get("visibility")
    invisible = visibility.startswith(("hidden", "collapse")) if visibility else None
    backdrop = rules.get("background-image") or rules.get("background-color")
    return Style(
        gone=_is_gone(rules),
        tiny=None if size is None else size < 3,
        invisible=True if _is_clear(rules.get("color", "")) else invisible,
        ink=colour(rules.get("color")),
        paper=colour(backdrop or rules.get("background")),
    )


@lru_cache(1024)
def colour(value: str | None) -> Colour | None:
    value = (value or "").strip().lower()
    if not value or value in ("inherit", "none") or _is_clear(value):
        return None
    if found := _HEX.fullmatch(value):
        digits = found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])
        return tuple(bytes.fromhex(digits))
    if found := _RGB.match(value[:60]):
        return tuple(map(int, found.group(1, 2, 3)))
    return {"white": WHITE, "black": BLACK}.get(value, UNKNOWN)


def _is_gone(rules: dict[str, str]) -> bool:
    return (
        rules.get("display", "").startswith("none")
        or ((opacity := _pixels(rules.get("opacity"))) is not None and opacity < 0.06)
        or ("no room" in rules and rules.get("overflow", "").startswith("hidden"))
        or "off the page" in rules
    )


def _pixels(length: str | None) -> float | None:
    found = _LENGTH.match(length[:30]) if length else None
    return float(found[1]) * _PIXELS.get(found[2], 1.0) if found else None


def _is_clear(value: str) -> bool:
    found = _RGB.match(value[:60])
    return value.startswith("transparent") or bool(found and found[4] and float(found[4]) < 0.06)


def _alike(ink: Colour | None, paper: Colour | None) -> bool:
    return bool(ink and paper and max(abs(a - b) for a, b in zip(ink, paper, strict=True)) < 16)
