"""What a browser's own style sheet and HTML's older attributes say of an element."""

from functools import lru_cache

from selectolax.lexbor import LexborNode

from . import colours
from .declarations import Block
from .properties import NORMAL_SIZE, Settings

_TABLE_TAGS = ("td", "tr", "th", "table", "tbody", "thead", "tfoot")
BLOCK_TAGS = (
    *("p", "div", "br", "hr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "dd"),
    *("dt", "center", "blockquote", "pre", "section", "article", "header", "footer", "option"),
    *("address", "caption", "form", "main", "nav", "aside", "figure", "figcaption", "fieldset"),
    *("legend", "details", "summary", "dialog", "menu", "marquee", "textarea", "button", "xmp"),
    *_TABLE_TAGS,
)
_UNSHOWN_TAGS = (
    "datalist",
    "rp",
    "video",
    "audio",
    "meter",
    "progress",
    "desc",
    "metadata",
    "defs",
)

_WITH_PAPER = frozenset((*_TABLE_TAGS, "body", "marquee"))
_NORMAL_TYPE = {"font-size": (NORMAL_SIZE, 0)}
_CONTROL = {**_NORMAL_TYPE, "color": colours.BLACK, "background-color": (239, 239, 239, 1)}
_BY_TAG: dict[str, Settings] = {
    **{tag: {"display": "block"} for tag in BLOCK_TAGS},
    # The page itself clips its text no more than a table does.
    **{tag: {"display": "table"} for tag in (*_TABLE_TAGS, "html", "body")},
    **{tag: {"display": "none"} for tag in _UNSHOWN_TAGS},
    **{tag: {"display": "block", **_CONTROL} for tag in ("button", "select", "textarea")},
    "mark": {"color": colours.BLACK, "background-color": (255, 255, 0, 1)},
}
BY_TAG = {tag: Block(settings) for tag, settings in _BY_TAG.items()}
COLOURED_TAGS = {"a", "x-a", *(tag for tag, block in BY_TAG.items() if block.inks)}
LINK = Block({"color": colours.LINK})

NEVER_SHOWN_TAGS = ("script", "title", "iframe", "noembed", "noframes")  # and hold no elements
# Each search of a tree takes time, so these are looked for only in a page that has them.
RARE_TAGS = (*NEVER_SHOWN_TAGS, *_UNSHOWN_TAGS, "dialog", "details", "font")


def hinted(rare_tags: frozenset[str]) -> str:
    """A selector for each element whose tag or attributes may hide it or colour it."""
    selectors = [
        "[bgcolor],[background],[hidden],[popover]",
        *rare_tags.intersection((*_UNSHOWN_TAGS, "dialog")),
    ]
    return ",".join([*selectors, "[color],[size]"] if "font" in rare_tags else selectors)


def hints(element: LexborNode) -> Block:
    """They rank below every rule of the sender's."""
    tag, attributes = (element.tag or "").removeprefix("x-"), element.attributes
    is_unshown = "hidden" in attributes or "popover" in attributes
    if tag == "font":
        ink, size = attributes.get("color") or "", attributes.get("size") or ""
        return _hints(is_unshown, ink.strip()[:128], "", False, size[:9])
    if tag in _WITH_PAPER:
        ink, paper = (
            (tag == "body" and attributes.get("text")) or "",
            attributes.get("bgcolor") or "",
        )
        has_picture = bool(attributes.get("background"))
        return _hints(is_unshown, ink.strip()[:128], paper.strip()[:128], has_picture, "")
    is_unshown |= tag in _UNSHOWN_TAGS or (tag == "dialog" and "open" not in attributes)
    return _hints(is_unshown, "", "", False, "")


@lru_cache(1024)
def _hints(is_unshown: bool, ink: str, paper: str, has_picture: bool, size: str) -> Block:
    settings: Settings = {
        "display": is_unshown and "none",
        "color": colours.of_attribute(ink),
        "background-color": colours.of_attribute(paper),
        "background-image": has_picture,
        "font-size": any(map(str.isdigit, size)) and (NORMAL_SIZE, 0),
    }
    return Block({key: value for key, value in settings.items() if value})


@lru_cache(256)
def quirky_table(body_ink: colours.Colour) -> Block:
    """With no modern doctype, a table takes neither size nor colour from its parent."""
    return Block({"display": "table", "color": body_ink, **_NORMAL_TYPE})
