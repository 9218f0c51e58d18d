"""Ways to hide a text from a filter but not from its reader. Each gives a body part."""

import base64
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


def _hiding(attributes, tag="div", before=""):
    return lambda text, good: _html(
        f"{before}<{tag} {attributes}>{escape(good)}</{tag}><p>{escape(text)}"
    )


def _by_rule(sheet, attributes='class="a"', around=""):
    return _hiding(attributes, before=f"<style>{sheet}</style>{around}")


def _seeming_hidden(attributes, sheet=""):
    return lambda text, _: _html(f"<style>{sheet}</style><div {attributes}>{escape(text)}</div>")


def _multipart(kind, *parts, parameters="boundary=two"):
    body = b"".join(b"--two\n%b\n" % inner for inner in parts)
    return f"Content-Type: multipart/{kind}; {parameters}\n\n".encode() + body + b"--two--"


def _base64(text, encoding="base64"):
    head = f"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: {encoding}\n\n"
    return head.encode() + base64.encodebytes(text.encode())


def _behind_a_decoy(parameters):
    """The good words are where a reader that takes the boundary for `one` would look."""

    def disguise(text, good):
        head, body = _multipart("mixed", _base64(text), parameters=parameters).split(b"\n\n", 1)
        return b"%b\n\n--one\n%b\n--one--\n%b" % (head, part(good), body)

    return disguise


def _flowed(text):
    lines = " \n ".join(re.findall(r".{1,3}", " ".join(text.split())))
    return part(lines, "text/plain; format=flowed; delsp=yes")


_ATTACHED = b"Content-Disposition: attachment; filename=notes.txt\n"
_GOOD_LINKS = "".join(f'<a href="https://www{n}.example.org/">a</a>' for n in range(200))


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
    "hidden by a class": _by_rule(".a{display:none}"),
    "hidden by an id": _by_rule("#a{font-size:0}", 'id="a"'),
    "hidden by a descendant rule": _by_rule("main .a{visibility:hidden}", around="<main>"),
    "hidden by an important rule": _by_rule(
        ".a{display:none!important}", 'class="a" style="display:block"'
    ),
    "hidden on wide screens": _by_rule("@media screen and (min-width:1px){.a{display:none}}"),
    "hidden behind 5,000 rules": _by_rule(
        "".join(f".b{n}{{color:red}}" for n in range(5000)) + ".a{display:none}"
    ),
    "hidden by a variable": _by_rule(":root{--a:none}.a{display:var(--a)}"),
    "a named colour": _hiding('style="color:snow"'),
    "an invalid declaration": _hiding('style="display:none;display:x"'),
    "an escaped declaration": _hiding(r'style="d\69splay:/**/n\one"'),
    "a closed dialog": _hiding("", "dialog"),
    "2,001 spaces before the declaration": _hiding(f'style="{" " * 2001}display:none"'),
    "6,001 comments before the tag": _hiding("hidden", before="<!---->" * 6001),
    "20,000 empty tags before the tag": _hiding("hidden", before="<b></b>" * 20_000),
    "200 hidden links": _hiding("hidden", before=f"<div hidden>{_GOOD_LINKS}</div>"),
    "an offset with no position": _seeming_hidden('style="left:-999px"'),
    "a weight that looks like a size": _seeming_hidden('style="font:1 16px arial"'),
    "hidden, but displayed": _seeming_hidden('hidden style="display:block"'),
    "hidden only in print": _seeming_hidden('class="a"', "@media print{.a{display:none}}"),
    "hidden only on narrow screens": _seeming_hidden(
        'class="a"', "@media (max-width:480px){.a{display:none}}"
    ),
    "decoy text/plain": lambda text, good: _multipart(
        "alternative", part(good), _html(escape(text))
    ),
    "a last alternative of an unknown type": lambda text, good: _multipart(
        "alternative", part(text), part(good, "text/x-foo")
    ),
    "a calendar as the last alternative": lambda text, good: _multipart(
        "alternative", part(text), part(good, "text/calendar")
    ),
    "an unreferenced related part": lambda text, good: _multipart(
        "related", _html(escape(text)), part(good)
    ),
    "an attached text": lambda text, good: _multipart("mixed", _ATTACHED + part(good), part(text)),
    "500 empty parts": lambda text, _: _multipart("mixed", *[part("")] * 500, _base64(text)),
    "a decoy boundary": _behind_a_decoy("x-boundary=one; boundary=two"),
    "a boundary in a comment": _behind_a_decoy("(boundary=one) boundary=two"),
    "a boundary in sections": _behind_a_decoy("boundary*1=wo; boundary*0=t"),
    "a comment in the encoding": lambda text, _: _base64(text, "(7bit) base64"),
    "words cut by flowed lines": lambda text, _: _flowed(text),
}

# These hide nothing: the reader is shown the good words too.
PADDINGS = {
    "2,000 characters of good text below": lambda text, good: part(f"{text}\n\n{good[:2000]}"),
}
