"""HTML to the text that its reader sees, and the links and pictures in it."""

import re
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from . import limits, styles

_TAG_START = re.compile(r"(</?[a-zA-Z][a-zA-Z0-9]{0,9}+)(?=[\s/>])", re.A)
_BLOCK = re.compile(
    r"t[dhr]|p|div|[bh]r|table|li|h\d|[uod]l|d[dt]|center|blockquote|pre|section|article"
    r"|header|footer|option|address|caption"
)
_FORMATTING = re.compile(r"[abisu]|font|strong|em|big|code|nobr|small|strike|tt")
# Tested at every `<`, in comments too, so no quoting trick gets an endless tag past it.
_SPACE = r" \t\n\f\r"
_VALUE = rf"""(?:"[^"<]*+"|'[^'<]*+'|(?!["'])[^{_SPACE}<>]*+)"""
_ATTRIBUTE = (
    rf"[{_SPACE}/]*+[^{_SPACE}/<>][^{_SPACE}/<>=]*+"
    rf"(?:[{_SPACE}]*+=[{_SPACE}]*+{_VALUE}|(?![{_SPACE}]*=))"
)
_ENDLESS_TAG = re.compile(
    rf"<(?=/?[a-zA-Z])(?!/?[^{_SPACE}/<>]++"
    rf"(?>(?:{_ATTRIBUTE}){{0,{limits.HTML_ATTRIBUTES}}})[{_SPACE}/]*+>)"
)
_HARMLESS_CHARS = 24_000  # too few to hold a tag that costs much
_PADDING = re.compile(r"base64,[\w+/=\s]++|<!--.*?(?:-->|\Z)", re.S | re.A)
_TAG = re.compile(r"<[^<>]*+>")
_NEVER_SHOWN = ["style", "script", "title", "iframe", "noembed", "noframes"]
_STYLED = "[style],[hidden],x-font[color],body[text]"
_STYLE_CHARS = 2000
_OLDER_ATTRIBUTES = frozenset(("color", "text", "bgcolor", "background"))


class Page(NamedTuple):
    text: str
    links: list[tuple[str, str]]  # target, and the text shown for it
    pictures: list[str]


class Renderer:
    """Renders the HTML parts of one message, which share its bounds."""

    def __init__(self, marks: list[str]) -> None:
        self._marks = marks
        self._chars = 0
        self._tags_left = limits.HTML_TAGS

    def render(self, html: str) -> Page:
        html, unparsed = self._bounded(html)
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        if tree.body is None:
            return Page(unparsed, [], [])
        tree.strip_tags(_NEVER_SHOWN)
        if hidden := _remove_hidden(tree):
            self._marks.append("html:hidden-text" if hidden > 300 else "html:preview-text")
        anchors = tree.tags("x-a")[: limits.LINKS]
        links = [(anchor.attrs.get("href") or "", _label(anchor)) for anchor in anchors]
        pictures = [image.attrs.get("src") or "" for image in tree.tags("img")[: limits.LINKS]]
        return Page(tree.body.text() + unparsed if tree.body else unparsed, links, pictures)

    def _bounded(self, html: str) -> tuple[str, str]:
        """What the parser may see, and the bare text of the rest."""
        room = max(0, limits.HTML_CHARS - self._chars)
        if len(html) > room:
            self._marks.append("limit:html")
            html = _PADDING.sub("", html)
            if len(html) > room:  # padding may come before the message or after it
                html = html[: room // 2] + ">" + html[len(html) - room // 2 :]
        self._chars += len(html)
        pieces = _TAG_START.split(html)
        pieces[1::2] = map(_retagged, pieces[1::2])
        html, unparsed = "".join(pieces), ""
        if (tags := html.count("<")) > self._tags_left:
            self._marks.append("limit:html")
            cut = len(html) - len(html.split("<", self._tags_left + 1)[-1]) - 1
            html, unparsed = html[:cut], _unescaped(_TAG.sub("", html[cut:]))
        self._tags_left = max(0, self._tags_left - tags)
        if self._chars > _HARMLESS_CHARS:
            html = _ENDLESS_TAG.sub("&lt;", html)
        return html, unparsed


@lru_cache(1024)
def _retagged(start: str) -> str:
    name = start.lstrip("</")
    if _FORMATTING.fullmatch(name.lower()):
        # HTML5 parsers copy each unclosed formatting element into every later paragraph, so 20 KB
        # can become gigabytes. Under another name they are ordinary inline elements.
        return f"{start.removesuffix(name)}x-{name}"
    return f" {start}" if _BLOCK.fullmatch(name.lower()) else start


def _unescaped(text: str) -> str:
    try:
        return unescape(text)
    except ValueError:  # an entity with thousands of digits
        return text


def _label(anchor: LexborNode) -> str:
    # Only the anchor's own text: nested anchors would each repeat all that is inside them.
    return anchor.text(deep=False)[:200]


def _remove_hidden(tree: LexborHTMLParser) -> int:
    """Take out the text that cannot be seen, and say how many characters that was."""
    removed = 0
    seen: set[int] = set()
    inherited: dict[int, styles.Style] = {}
    for node in tree.css(_STYLED):
        attributes = node.attributes
        declared = attributes.get("style")
        if declared and not styles.may_hide(declared[:_STYLE_CHARS]) and "hidden" not in attributes:
            continue
        if node.mem_id not in seen and styles.hides_text(style := _computed(node, inherited)):
            removed += _remove_unless_restyled(node, style, seen)
    return removed


def _remove_unless_restyled(top: LexborNode, style: styles.Style, seen: set[int]) -> int:
    """Layouts set `font-size:0` or white ink on a container and undo it further in."""
    unseen_text, pending = [], [(top, style)]
    while pending:
        element, style = pending.pop()
        seen.add(element.mem_id)
        for child in element.iter(include_text=True):
            if child.is_element_node:
                inner = style if style.gone else _style_of(child, style)
                if styles.hides_text(inner):
                    pending.append((child, inner))
            elif child.is_text_node:
                unseen_text.append(child)
    removed = 0
    for node in unseen_text:
        # White space stays, since it may be all that parts two visible words.
        if length := len((node.text_content or "").strip()):
            removed += length
            node.decompose()
    return removed


def _computed(node: LexborNode, known: dict[int, styles.Style]) -> styles.Style:
    chain = []
    ancestor: LexborNode | None = node
    while ancestor is not None and ancestor.is_element_node and ancestor.mem_id not in known:
        chain.append(ancestor)
        ancestor = ancestor.parent
    style = known.get(ancestor.mem_id, styles.PAGE) if ancestor is not None else styles.PAGE
    for element in reversed(chain):
        style = known[element.mem_id] = _style_of(element, style)
    return style


def _style_of(element: LexborNode, style: styles.Style) -> styles.Style:
    """`style` is that of its parent."""
    attributes = element.attributes
    if not _OLDER_ATTRIBUTES.isdisjoint(attributes):
        ink = attributes.get("color") or attributes.get("text") or ""
        paper = "picture" if attributes.get("background") else attributes.get("bgcolor") or ""
        older = styles.Style(False, None, None, styles.colour(ink[:60]), styles.colour(paper[:60]))
        style = styles.over(older, style)
    if declared := attributes.get("style"):
        style = styles.over(styles.parse(declared[:_STYLE_CHARS]), style)
    return style._replace(gone=True) if "hidden" in attributes else style
