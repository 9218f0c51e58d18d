"""Ways to hide a text from a filter but not from its reader. Each gives a body part."""

import re
from html import escape

from .mail import part


def _html(markup):
    return part(markup, "text/html")


def _split(text, separator, quote=escape):
    """With the separator inside every word."""
    return re.sub(r"\w\w?|.", lambda run: quote(run[0]) + separator * run[0].isalpha(), text)


def _restyled(text, small, capital):
    letters = {ord("a") + n: small + n for n in range(26)}
    return text.translate(letters | {ord("A") + n: capital + n for n in range(26)})


def _hiding(attributes, tag="div"):
    return lambda text, good: _html(f"<{tag} {attributes}>{escape(good)}</{tag}><p>{escape(text)}")


DISGUISES = {
    "entities": lambda text, _: _html("".join(f"&#{ord(char)};" for char in text)),
    "tags in words": lambda text, _: _html(_split(text, "<b></b>")),
    "unknown tags in words": lambda text, _: _html(_split(text, "<xq7>")),
    "comments in words": lambda text, _: _html(_split(text, "<!-- a -->")),
    "hidden letters in words": lambda text, _: _html(_split(text, '<i style="font-size:0">q</i>')),
    "zero-width characters": lambda text, _: part(_split(text, "\u200b", str)),
    "soft hyphens": lambda text, _: _html(_split(text, "&shy;")),
    "mathematical letters": lambda text, _: part(_restyled(text, 0x1D5EE, 0x1D5D4)),
    "full-width letters": lambda text, _: part(_restyled(text, 0xFF41, 0xFF21)),
    "look-alike letters": lambda text, _: part(text.translate(str.maketrans("aeopc", "аеорс"))),
    "display:none": _hiding('style="DISPLAY: none"'),
    "visibility:hidden": _hiding('style="visibility:hidden"'),
    "tiny type": _hiding('style="font-size:1px"'),
    "white on white": _hiding('style="color:#fefefe"'),
    "white font tag": _hiding('color="white"', "font"),
    "no opacity": _hiding('style="opacity:0"'),
    "off the page": _hiding('style="position:absolute;left:-9999px"'),
    "no height": _hiding('style="max-height:0;overflow:hidden"'),
    "hidden attribute": _hiding("hidden"),
    "decoy text/plain": lambda text, good: (
        b"Content-Type: multipart/alternative; boundary=two\n\n--two\n%b\n--two\n%b\n--two--"
        % (part(good), _html(escape(text)))
    ),
}
