"""What an element's inline style says about whether its text can be seen."""

import re
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[int, ...]
WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
UNKNOWN: Colour = ()  # a picture, or a colour that is not read here: text on it counts as seen

_DECLARATION = re.compile(r"([a-z-]{1,30})\s*:\s*([^;!]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.S)
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB = re.compile(r"rgba?\(\s*(\d+)[\s,]+(\d+)[\s,]+(\d+)(?:[\s,/]+(\d*\.?\d+))?")
_SUSPECT = re.compile(
    r":\s*+(?:none|hidden|collapse|transparent|white|#?f|rgb|-\d|[012.]\D|/\*)|/\*|background|opac"
    r"|size:\s*+\d++(?:%|\Z)"
)
_PIXELS = {"em": 16.0, "rem": 16.0, "%": 0.16, "pt": 4 / 3, "in": 96.0, "cm": 38.0, "mm": 3.8}


class Style(NamedTuple):
    """`gone` hides the element and all inside it. The others are inherited; None leaves as is."""

    gone: bool = False
    tiny: bool | None = None
    invisible: bool | None = None
    ink: Colour | None = None
    paper: Colour | None = None

    def over(self, outer: "Style") -> "Style":
        inherited = (
            theirs if own is None else own for own, theirs in zip(self, outer, strict=True)
        )
        return Style(*inherited)  # type: ignore[arg-type]

    @property
    def hides_text(self) -> bool:
        return bool(self.gone or self.tiny or self.invisible) or _alike(self.ink, self.paper)


PAGE = Style(False, False, False, BLACK, WHITE)


@lru_cache(4096)
def parse(declarations: str) -> Style:
    text = declarations.lower()
    rules = dict(_DECLARATION.findall(_COMMENT.sub("", text) if "/*" in text else text))
    size = _pixels(rules.get("font-size") or rules.get("font"))
    visibility = rules.get("visibility")
    ink = colour(rules.get("color"))
    invisible = visibility.startswith(("hidden", "collapse")) if visibility else None
    backdrop = rules.get("background-image") or rules.get("background-color")
    return Style(
        gone=_is_gone(rules),
        tiny=None if size is None else size < 3,
        invisible=True if _is_clear(rules.get("color", "")) else invisible,
        ink=ink,
        paper=colour(backdrop or rules.get("background")),
    )


@lru_cache(4096)
def may_hide(declarations: str) -> bool:
    """A quick first look that spares most elements the walk through their ancestors."""
    if not _SUSPECT.search(declarations.lower()):
        return False
    return parse(declarations).over(PAGE).hides_text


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
    if rules.get("display", "").startswith("none"):
        return True
    if (opacity := _pixels(rules.get("opacity"))) is not None and opacity < 0.06:
        return True
    if rules.get("overflow", "").startswith("hidden"):
        sizes = (
            _pixels(rules.get(name)) for name in ("height", "max-height", "width", "max-width")
        )
        if any(size is not None and size <= 1 for size in sizes):
            return True
    if "-" not in "".join(rules.values()):
        return False
    offsets = ("text-indent", "left", "top", "margin-left", "margin-top")
    return any((_pixels(rules[name]) or 0) <= -500 for name in offsets if name in rules)


def _pixels(length: str | None) -> float | None:
    found = _LENGTH.match(length[:30]) if length else None
    return float(found[1]) * _PIXELS.get(found[2], 1.0) if found else None


def _is_clear(value: str) -> bool:
    found = _RGB.match(value[:60])
    return value.startswith("transparent") or bool(found and found[4] and float(found[4]) < 0.06)


def _alike(ink: Colour | None, paper: Colour | None) -> bool:
    return bool(ink and paper and max(abs(a - b) for a, b in zip(ink, paper, strict=True)) < 16)
