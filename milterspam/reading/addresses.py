"""The address in a field such as From (RFC 5322, 3.4).

Fields are read as they were sent: an encoded word is a name, whatever it decodes to.
"""

import re

from .fields import without_comments

_USER = r"[\w.!#$%&'*+/=?^`{|}~-]++"
_ADDRESS = re.compile(rf"\s*+({_USER})@([\w-]++(?:\.[\w-]++)*)\.?\s*+")
_LONGEST_DOMAIN = 253
_QUOTED = re.compile(r'"((?>[^"\\]++|\\.)*)"(@?)', re.S)
_BRACKETED = re.compile(r"([^<>]*+)<([^<>]*+)>[^<>@]*+")


def only_address(value: str) -> tuple[str, str]:
    """User and domain, in lower case. Both are empty unless the field has just one address."""
    value = without_comments(value)
    if '"' in value:
        value = _QUOTED.sub(lambda quoted: f"{quoted[1]}@" if quoted[2] else " ", value)
    if bracketed := _BRACKETED.fullmatch(value):
        name, value = bracketed.groups()
        if "," in name.partition("@")[2] or '"' in name:  # a list, or a quote that never ends
            return "", ""
    found = _ADDRESS.fullmatch(value.lower().rstrip().rstrip(",;"))
    return (found[1], found[2]) if found and len(found[2]) <= _LONGEST_DOMAIN else ("", "")
