"""Colours, as CSS and the older HTML attributes write them."""

import re
from functools import lru_cache

Colour = tuple[float, float, float, float]  # red, green and blue up to 255, and opacity up to 1
BLACK: Colour = (0, 0, 0, 1)
WHITE: Colour = (255, 255, 255, 1)
LINK: Colour = (0, 0, 238, 1)
CLEAR: Colour = (0, 0, 0, 0)
_LEAST_CONTRAST = 16  # of 255, in the channel that differs most

_HEX = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_RGB = re.compile(r"rgba?\((\d{1,3}), ?(\d{1,3}), ?(\d{1,3})(?:, ?(\d?\.?\d{1,9}))?\)", re.A)
_NOT_HEX = re.compile(r"[^0-9a-f]")
_COMMON = {
    **dict.fromkeys(("white", "window", "canvas", "field"), WHITE),
    **dict.fromkeys(("black", "windowtext", "canvastext", "fieldtext", "buttontext"), BLACK),
    "transparent": CLEAR,
}
_FULL_LIGHTNESS = {"lab": 100, "lch": 100, "oklab": 1, "oklch": 1}


def parse(value: str) -> Colour | None:
    """`value` is in lower case. None if it is no colour."""
    if _HEX.fullmatch(value):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        red, green, blue, alpha, *_ = bytes.fromhex(f"{digits}ff")
        return red, green, blue, alpha / 255
    if found := _RGB.fullmatch(value):
        red, green, blue = (min(int(channel), 255) for channel in found.group(1, 2, 3))
        return red, green, blue, min(float(found[4] or 1), 1)
    return _COMMON.get(value) or (
        _spelt_out(value) if value[:1].isalpha() and len(value) < 200 else None
    )


@lru_cache(1024)
def _spelt_out(value: str) -> Colour | None:
    # Slow to load, and most mail does without.
    from tinycss2.color4 import parse_color  # type: ignore[import-untyped, unused-ignore]

    found = parse_color(value)
    if found is None or isinstance(found, str):
        return None
    channels = [channel or 0 for channel in found.coordinates]
    if found.space in _FULL_LIGHTNESS:  # taken for the grey that is as light
        channels = [channels[0] / _FULL_LIGHTNESS[found.space]] * 3
    elif found.space in ("hsl", "hwb") and max(map(abs, channels)) < 1e6:
        channels = found.to("srgb").coordinates
    red, green, blue = (255 * min(1, max(0, channel)) for channel in channels)
    return red, green, blue, found.alpha


def of_attribute(value: str) -> Colour | None:
    """HTML's rules for a legacy colour value, under which almost any text is some colour."""
    value = value.strip().lower()[:128]
    if value in ("", "transparent"):
        return None
    if (value.isalpha() or len(value) in (4, 7)) and (colour := parse(value)):
        return colour
    digits = _NOT_HEX.sub("0", value.removeprefix("#")) or "0"
    width = -(-len(digits) // 3)
    channels = [digits.ljust(3 * width, "0")[n * width : (n + 1) * width][-8:] for n in range(3)]
    while len(channels[0]) > 2 and all(channel[0] == "0" for channel in channels):
        channels = [channel[1:] for channel in channels]
    red, green, blue = (int(channel[:2], 16) for channel in channels)
    return red, green, blue, 1


def over(top: Colour, bottom: Colour) -> Colour:
    red, green, blue = (top[n] * top[3] + bottom[n] * (1 - top[3]) for n in range(3))
    return red, green, blue, 1


@lru_cache(4096)
def alike(ink: Colour, paper: Colour, opacity: float = 1) -> bool:
    contrast = max(abs(ink[0] - paper[0]), abs(ink[1] - paper[1]), abs(ink[2] - paper[2]))
    return contrast * ink[3] * opacity < _LEAST_CONTRAST
