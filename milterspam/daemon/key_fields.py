"""Pick out the header fields that are edited or logged, as a front end comes across them."""

from ..judgement import KeyFields
from ..policy import OBSERVER_HEADER, SPAM_HEADERS

# A regular expression's alternatives, in lower case.
KEY_NAMES = "|".join((*SPAM_HEADERS, OBSERVER_HEADER, "Subject", "Message-ID")).lower().encode()


class KeyFieldPicker:
    def __init__(self) -> None:
        self._firsts: dict[bytes, bytes] = {}
        self._ours: dict[str, list[bool]] = {}

    def note(self, name: bytes, value: bytes) -> None:
        """`name` is one of KEY_NAMES."""
        if name.startswith(b"x-"):
            self._ours.setdefault(name.decode(), []).append(value.lstrip()[:3].lower() == b"yes")
        else:
            self._firsts.setdefault(name, value)

    def picked(self) -> KeyFields:
        message_id = unbracketed(self._firsts.get(b"message-id", b""))
        return KeyFields(self._firsts.get(b"subject"), message_id, self._ours)


def unbracketed(text: bytes) -> str:
    """An address or an id."""
    return text[:320].strip(b"<> \t\r\n").decode(errors="replace")
