"""What each kind of token that `reading/` gives means. A test fails when a new kind has no line."""

import re
import string

_DATE = "(date or small number)"
_WORDS_IN = {
    "": "",
    "subject": " in the Subject",
    "from": " in the sender's name",
    "x-mailer": " in the name of the mail program",
    "user-agent": " in the name of the mail program",
    "x-mimeole": " in the name of the mail library",
    "list-id": " in the name of the mailing list",
    "organization": " in the name of the organisation",
}
_COUNTED = {
    "to-count": ("address in To", "addresses in To"),
    "cc-count": ("address in Cc", "addresses in Cc"),
    "relays": ("server on its way", "servers on its way"),
    "links": ("link", "links"),
    "link-sites": ("site linked to", "sites linked to"),
    "pictures": ("picture", "pictures"),
}
_SHAPED = {
    "from-user": "the sender's address, before the @, is",
    "id-shape": "the Message-ID is",
    "date-shape": "the Date is",
    "boundary": "the line between its parts is",
    "client-name": "the name of the server that delivered it is",
    "origin-name": "the name of the first server is",
    "link-shape": "a link's host name is",
}
_SIGNS = {'"': "a quotation mark", "'": "an apostrophe", ".": "a full stop", ",": "a comma"}
_RUNS = {"a": "letters", "A": "capitals", "9": "digits"}
_SAMPLES = str.maketrans({"a": "abc", "A": "ABC", "9": "123"})
_PARTS = {"text/plain": "plain text", "text/html": "HTML", "message/rfc822": "an attached message"}
# The first pattern that matches the whole token gives its words.
_MARKS = {
    r"has:(.*)": "its header has the field {}",
    r"(precedence|x-priority|importance|auto-submitted):(.*)": "its {} field says “{}”",
    r"content-language:(.*)": "says that its language is “{}”",
    r"from:@?\.?": "From has no readable address",
    r"from:(\S+) via (.*)": "claims to be from {}, and came by way of {}",
    r"from:\.([^ *]+)": "the sender's domain ends in .{}",
    r"from:([^ *]*[@.][^ *]+)": "from {}",
    r"claimed-from:\.(.*)": "claims, unproven, to be from a domain that ends in .{}",
    r"claimed-from:(.*)": "claims, unproven, to be from {}",
    r"claimed-dkim:sender's site": "an unverified DKIM signature names the sender's site",
    r"claimed-dkim:(.*)": "an unverified DKIM signature names {}",
    r"auth:proven": "the sender is proven",
    r"auth:unproven": "the sender is not proven",
    r"auth:(\w+)=(.*)": "this site's {!u} check says “{}”",
    r"auth-failed:(.*)": "it failed a {!u} check",
    r"dmarc-failed:via (.*)": "it failed DMARC, and came by way of {}",
    r"reply-to:sender's site": "replies go to the sender's own site",
    r"reply-to:": "Reply-To has no readable address",
    r"reply-to:(.*)": "replies go to {}",
    r"sender:sender's site": "the Sender field agrees with From",
    r"sender:": "the Sender field has no readable address",
    r"sender:(.*)": "the Sender field names {}",
    r"dkim:sender's site": "DKIM-signed by the sender's own site",
    r"dkim:(.*)": "DKIM-signed by {}",
    r"to:bare": "To is an address with no name",
    r"to:named": "To gives the recipient's name",
    r"to:bracketed": "To is an address in brackets, with no name",
    r"to:named after address": "the name in To is copied from the address",
    r"to:the sender": "addressed to its own sender",
    r"to:named in subject": "the Subject holds the recipient's user name",
    r"id-length:(\d+)": "the Message-ID has {} characters before the @",
    r"id-host:sender's site": "the Message-ID names the sender's own site",
    r"id-host:another site": "the Message-ID names a site other than the sender's",
    r"id-host:no domain": "the Message-ID names no domain",
    r"reply:threaded": "a reply that names the message it answers",
    r"reply:unthreaded": "says “Re:”, but answers no message",
    r"client-name:none": "the server that delivered it has no confirmed name",
    r"origin-name:none": "the first server on its way has no confirmed name",
    r"relay:sender's own": "came through a server of the sender's own site",
    r"relay:none of the sender's": "came through no server of the sender's own site",
    r"relay:\.(.*)": "came through a server whose name ends in .{}",
    r"relay:(\d+(?:\.\d+){1,2})": "came through the network {}.*",
    r"relay:([\da-f]{4}(?::[\da-f]{4})+)": "came through the network {}:*",
    r"relay:(.*)": "came through {}",
    r"link:sender's site": "links to the sender's own site",
    r"link:none to sender": "no link leads to the sender's own site",
    r"link:has a user name": "a link has a user name before its host",
    r"link:has a port": "a link names a port",
    r"link:shows another site": "a link shows one site and leads to another",
    r"link:(.*:)": "has a “{}” link",
    r"link:\.?": "a link has no host",
    r"link:\.(.*)": "links to a site that ends in .{}",
    r"link:(.*)": "links to {}",
    r"picture:(.*)": "loads a picture from {}",
    r"html:hidden-text": "has hidden text",
    r"html:preview-text": "has a short hidden line, as for an inbox's preview",
    r"part:multipart/alternative": "comes in several versions, such as plain text and HTML",
    r"part:multipart/(.*)": "is made of several parts ({})",
    r"part:(.*)": "has a part that is {!p}",
    r"file:(.*)": "has an attachment whose name ends in “{}”",
    r"damage:repeated field": "has more than one From or Subject",
    r"damage:header": "has a malformed header",
    r"damage:boundary": "its parts are not divided as it says",
    r"damage:unended": "its last part never ends",
    r"damage:(base64|uuencode)": "has a part in broken {}",
    r"limit:text": "has more text than is read",
    r"limit:size": "is larger than is read",
    r"limit:nesting": "nests its parts deeper than is read",
    r"limit:parts": "has more parts than are read",
    r"limit:headers": "has longer headers than are read",
    r"limit:html": "has more HTML than is read",
    r"limit:styles": "has more style rules than are read",
}


class _Filler(string.Formatter):
    def convert_field(self, value: str, conversion: str | None) -> str:
        return {"u": value.upper(), "p": _PARTS.get(value, value)}.get(conversion or "", value)


def in_words(token: str) -> str:
    return described(token) or token


def described(token: str) -> str | None:
    """None for a kind that is not known here, such as one from a later release's history."""
    if view := re.fullmatch(r"\(judged by (.*)\)", token):
        return f"a discount for going by {view[1]} alone, where it looks most like spam"
    if re.fullmatch(r"\(\w.*\)", token) and not token.startswith(_DATE):
        return token[1:-1]  # not a token, but a step of the scoring, which is already in words
    for pattern, words in _MARKS.items():
        if found := re.fullmatch(pattern, token, re.S):
            return _Filler().format(words, *found.groups())
    found = re.fullmatch(r"([a-z-]+):(.*)", token, re.S)
    kind, value = found.groups() if found else ("", token)
    if kind in _COUNTED and value.isdecimal():
        return _count(int(value), *_COUNTED[kind])
    if kind in _SHAPED:
        return f"{_SHAPED[kind]} {_shape(value)}"
    return _text(value) + _WORDS_IN[kind] if kind in _WORDS_IN else None


def _count(least: int, one: str, many: str) -> str:
    """Counts are rounded down to a power of two."""
    if least < 2:
        return f"one {one}" if least else f"no {one}"
    return f"{least} {'or' if least == 2 else 'to'} {2 * least - 1} {many}"


def _shape(runs: str) -> str:
    if runs in _RUNS:
        return f"all {_RUNS[runs]}"
    if len(re.findall("9a|a9|9A|A9", runs)) > 2:
        return f"a jumble of letters and digits ({len(runs)} runs)"
    return f"written like “{runs.translate(_SAMPLES)}”" if runs else "empty"


def _text(text: str) -> str:
    if text.endswith(" (in capitals)"):
        return f"“{text.removesuffix(' (in capitals)')}” in capitals"
    if pair := re.fullmatch(rf"({re.escape(_DATE)}|\S+) ({re.escape(_DATE)}|\S+)", text):
        return f"{_text(pair[1])} before {_text(pair[2])}"
    if text == _DATE:
        return "a date or small number"
    if re.fullmatch(r"[^ *]{5}\*", text):
        return f"a word that begins “{text[:-1]}”"
    if len(text) > 1:
        return f"the {'number' if text.isdecimal() else 'word'} “{text}”"
    return f"the character “{text}”" if text.isalnum() else _SIGNS.get(text, f"the sign “{text}”")
