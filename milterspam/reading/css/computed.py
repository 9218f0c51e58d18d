"""An element's blocks of declarations, and its parent's style, to its own style."""

from functools import lru_cache
from typing import NamedTuple

from . import colours
from .colours import Colour
from .declarations import SMALLEST_TYPE, Block
from .properties import NORMAL_SIZE, Settings

_FAINTEST = 0.06


class Style(NamedTuple):
    hides_text: bool = False
    leaves_gap: bool = False  # its hidden text still takes up room in the line
    is_gone: bool = False  # with all that is inside it, whatever that says
    is_invisible: bool = False
    is_indented: bool = False  # off the page
    size: float = NORMAL_SIZE
    opacity: float = 1
    ink: Colour = colours.BLACK
    fill: Colour | None = None  # stands in for the ink
    paper: Colour | None = colours.WHITE  # None for a picture, on which any ink is seen


PAGE = Style()
_GONE = Style(hides_text=True, is_gone=True)
_FADED = _GONE._replace(leaves_gap=True)


@lru_cache(2048)
def cascaded(blocks: tuple[Block, ...]) -> Settings:
    """`blocks` are in order of rank, the lowest first."""
    settings: Settings = {}
    for block in blocks:
        settings |= block.normal
    for block in blocks:
        settings |= block.important
    if settings.get("display") in (None, "inline", "inline-block"):
        is_lifted = settings.get("position") == "absolute" or settings.get("float")
        settings["display"] = "block" if is_lifted else settings.get("display") or "inline"
    return settings


@lru_cache(4096)
def style(blocks: tuple[Block, ...], parent: Style) -> Style:
    if parent.is_gone:
        return parent
    own = cascaded(blocks)
    if _is_gone(own):
        return _GONE
    opacity = parent.opacity * (1 if own.get("opacity") is None else own["opacity"])
    if opacity < _FAINTEST or own.get("filter") or own.get("clip-path"):
        return _GONE if own["display"] == "block" else _FADED
    pixels, share = own.get("font-size") or (0, 1)
    size = min(pixels + share * parent.size, 1000)
    is_invisible = parent.is_invisible if own.get("invisible") is None else own["invisible"]
    is_indented = parent.is_indented
    if own["display"] != "inline" and own.get("text-indent") is not None:
        is_indented = own["text-indent"]
    ink, fill = own.get("color") or parent.ink, own.get("-webkit-text-fill-color") or parent.fill
    paper = parent.paper if is_invisible else _paper(own, ink, parent.paper)
    shade = fill or ink
    is_faint = colours.alike(shade, paper, opacity) if paper else shade[3] * opacity < _FAINTEST
    is_tiny = size < SMALLEST_TYPE
    hides_text = is_tiny or is_invisible or is_indented or is_faint
    return Style(
        hides_text, not is_tiny, False, is_invisible, is_indented, size, opacity, ink, fill, paper
    )


def _is_gone(own: Settings) -> bool:
    has, display = own.get, own["display"]
    if display == "none" or has("margin-left") or (has("clip") and has("position") == "absolute"):
        return True
    if has("position") and any(map(has, ("left", "top", "right", "bottom"))):
        return True
    if display == "inline":  # which has no box to move or to clip
        return False
    if has("margin-top") or has("transform") or has("scale"):
        return True
    has_no_room = any(
        (has(side) or has(f"max-{side}")) and not has(f"min-{side}") for side in ("height", "width")
    )
    is_clipped = has_no_room and (has("overflow-x") or has("overflow-y"))
    return display != "table" and bool(is_clipped or has("skipped"))  # a table grows to fit


def _paper(own: Settings, ink: Colour, beneath: Colour | None) -> Colour | None:
    if own.get("background-image"):
        return None
    colour: Colour = own.get("background-color") or colours.CLEAR
    if isinstance(colour, str):
        colour = ink
    return colour if colour[3] == 1 else beneath and colours.over(colour, beneath)
