"""A list of declarations, from a `style` attribute or a rule, to what it says of visibility."""

import re
from functools import lru_cache, partial
from typing import Any

from ..memo import Memo
from . import properties
from .colours import Colour
from .properties import Settings

SMALLEST_TYPE = 3  # pixels

STRING = r""""(?>(?:[^"\\\n]++|\\.)*)"?|'(?>(?:[^'\\\n]++|\\.)*)'?"""
_NOISE = re.compile(
    rf"""/\*.*?(?:\*/|\Z)|(?i:url)\((?!\s*+["'])[^)]*+\)?|{STRING}|\\(?:([0-9a-fA-F]{{1,6}})\s?|(.))""",
    re.S,
)
_BRACKETS = re.compile(r"\([^()]*+\)?")
_PLAIN = re.compile(
    r"""[^"'(\\]*+(?>(?:(?:"[^";\\\n]*+"|'[^';\\\n]*+'|\([^()";'\\]*+\))[^"'(\\]*+)*)"""
)
_IMPORTANT = re.compile(r" ?! ?important$")
_BLANKS = re.compile(r"[ \t\n\r\f]+")
_VALUE_CHARS = 2000

_Declaration = tuple[bool, tuple[tuple[str, Any], ...]]  # is it important, and its settings


class Block:
    """Equal blocks are mostly one object, so they are compared and hashed as objects."""

    __slots__ = ("display", "important", "inks", "may_hide", "normal", "papers")

    def __init__(self, normal: Settings, important: Settings | None = None) -> None:
        self.normal, self.important = normal, important or {}
        settings = normal | self.important
        self.display: str | None = settings.get("display")
        self.inks: set[Colour] = {settings[key] for key in _INKS if settings.get(key)}
        paper = settings.get("background-color")
        self.papers: set[Colour] = {paper} if isinstance(paper, tuple) and paper[3] else set()
        pixels, share = settings.get("font-size") or (0, 1)
        # Without one of these, only a clash of colours can make an element hide its text.
        self.may_hide = (
            self.display == "none"
            or any(map(settings.get, _HIDING))
            or (share < 1 and pixels < SMALLEST_TYPE)
            or settings.get("opacity") not in (None, 1)
            or paper == "currentcolor"
            or any(colour[3] < 1 for colour in self.inks | self.papers)
        )


_INKS = ("color", "-webkit-text-fill-color")
_HIDING = (
    *("invisible", "skipped", "left", "top", "right", "bottom", "margin-left", "margin-top"),
    *("text-indent", "height", "max-height", "width", "max-width"),
    *("clip", "clip-path", "transform", "scale", "filter"),
)


def _block(text: str, known: Memo[_Declaration | None]) -> Block:
    if "/*" in text or not _PLAIN.fullmatch(text):
        text = _BRACKETS.sub(lambda inner: inner[0].replace(";", "!"), _NOISE.sub(_quieted, text))
    found = tuple(filter(None, map(known.__getitem__, text.split(";"))))
    return _shared(found) if len(found) < 30 else _merged(found)


def _quieted(noise: re.Match[str]) -> str:
    """Comments, strings and addresses may hold anything; an escape may spell any letter."""
    if escaped := (noise[1] and chr(min(int(noise[1], 16), 0xFFFF))) or noise[2]:
        return escaped if escaped.isalpha() or escaped == "-" else "_"
    return {"/": " ", "'": '""', '"': '""'}.get(noise[0][0], "url()")


def _merged(declarations: tuple[_Declaration, ...]) -> Block:
    settings: tuple[Settings, Settings] = {}, {}
    for is_important, pairs in declarations:
        settings[is_important].update(pairs)
    return Block(*settings)


_shared = lru_cache(2048)(_merged)
NOTHING = _shared(())


def _declaration(text: str, quirks: bool) -> _Declaration | None:
    name, _, value = text.partition(":")
    if (name := name.strip(" \t\n\r\f").lower()) not in properties.NAMES:
        return None
    value = (
        " ".join(value.split()) if value.isascii() else _BLANKS.sub(" ", value).strip(" ")
    ).lower()
    value, is_important = _IMPORTANT.subn("", value) if "!" in value else (value, 0)
    settings = properties.read(name, value[:_VALUE_CHARS], quirks)
    return (bool(is_important), tuple(settings.items())) if settings else None


# `BLOCKS[quirks][text]`. Whole styles seldom recur between senders, but their declarations do.
BLOCKS = tuple(
    Memo(partial(_block, known=Memo(partial(_declaration, quirks=quirks))))
    for quirks in (False, True)
)
