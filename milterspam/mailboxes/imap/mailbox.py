"""An account's folders and messages."""

import re
from collections.abc import Iterator, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache, partial
from typing import Any

from ...errors import UserError
from ..left_out import LeftOut, Reason, UnreadableError
from ..roles import Role, Special, keyword_label
from ..stored import Folder, Listed, Stored
from .session import Account, hang_up, session_of

_LETTERS = {"\\seen": "S", "\\answered": "R", "\\flagged": "F", "\\deleted": "T"}
_ITEM = re.compile(rb'(UID|RFC822\.SIZE|FLAGS|INTERNALDATE|SAVEDATE) (\d+|\([^)]*\)|"[^"]*")')
_UID = re.compile(rb"[( ]UID (\d+)")
_MOST_BYTES, _MOST_UIDS = 2**23, 500  # in one request


class ImapMailbox:
    def __init__(self, account: Account) -> None:
        self._account, self.place = account, account.place
        self.name = account.user.partition("*")[0].lower()  # Dovecot's user*master

    def folders(self, left_out: LeftOut) -> Iterator[Folder]:
        with session_of(self._account) as session:
            listing, others = session.client.list_folders(), _prefixes_of_others(session.client)
        for attributes, separator, name in sorted(listing, key=lambda each: str(each[2])):
            marks, name = {mark.decode().lower() for mark in attributes}, str(name)
            if marks.isdisjoint(("\\noselect", "\\nonexistent")) and not name.startswith(others):
                levels = name.split(separator.decode()) if separator else [name]
                special = next((use for use in Special if use.value in marks), None)
                messages = partial(_list, self._account, name)
                yield Folder(f"{self.place}/{name}", tuple(levels), messages, special)
        hang_up()

    def list_folder(self, name: str) -> list[Listed]:
        try:
            return _list(self._account, name)
        except UnreadableError as error:
            raise UserError(f"{self.place}/{name}: {error}") from None
        finally:
            hang_up()


class _ImapFolder:
    def __init__(self, account: Account, name: str, validity: int) -> None:
        self._account, self._name, self._validity = account, name, validity

    def name_of(self, item: int) -> str:
        return f"{self._account.place}/{self._name};UID={item}"

    def fetch(self, messages: Sequence[Stored], most: int) -> Iterator[bytes | UnreadableError]:
        uids, size = list[int](), 0
        for message in messages:
            uids.append(message.item)
            size += min(most, message.size)
            if size > _MOST_BYTES or len(uids) == _MOST_UIDS:
                yield from self._fetch(uids, most)
                uids, size = [], 0
        yield from self._fetch(uids, most) if uids else ()

    def _fetch(self, uids: list[int], most: int) -> list[bytes | UnreadableError]:
        try:
            with session_of(self._account) as session:
                if session.examine(self._name)[0] != self._validity:
                    raise UnreadableError(Reason.VANISHED)
                answers = session.fetch(",".join(map(str, uids)), f"UID BODY.PEEK[]<0.{most}>")
        except UnreadableError as error:
            # One message that the server cannot read must not cost the others.
            return [error] if len(uids) == 1 else [self._fetch([uid], most)[0] for uid in uids]
        bodies = {}
        for answer, rest in zip(answers, [*answers[1:], b""], strict=False):
            if isinstance(answer, tuple) and (uid := _UID.search(answer[0]) or _UID.search(rest)):
                bodies[int(uid[1])] = answer[1]
        return [bodies.get(uid, UnreadableError(Reason.VANISHED)) for uid in uids]


def _list(account: Account, name: str) -> list[Listed]:
    with session_of(account) as session:
        validity, count = session.examine(name)
        saved = " SAVEDATE" * session.client.has_capability("SAVEDATE")
        answers = (
            session.fetch("1:*", f"UID FLAGS INTERNALDATE RFC822.SIZE{saved}") if count else []
        )
    shelf, listed = _ImapFolder(account, name, validity), {}
    for items in (dict(_ITEM.findall(answer)) for answer in answers):
        if b"INTERNALDATE" in items:  # else it is news of another client's change
            uid, size, date = int(items[b"UID"]), int(items[b"RFC822.SIZE"]), items[b"INTERNALDATE"]
            arrived, moved = _time(date), _time(items.get(b"SAVEDATE", date))
            stored = Stored(shelf, uid, size, f"{shelf.name_of(uid)} {validity} {size} {arrived}")
            flags, label = _flags(items.get(b"FLAGS", b""))
            listed[uid] = Listed(stored, flags, arrived, moved, label)
    return [listed[uid] for uid in sorted(listed)]


def _prefixes_of_others(client: Any) -> tuple[str, ...]:
    """Folders that other people share are no votes of this user's."""
    if not client.has_capability("NAMESPACE"):
        return ()
    _, other, shared = client.namespace()
    return tuple(prefix for prefix, _ in (*(other or ()), *(shared or ())) if prefix)


@lru_cache(256)
def _flags(listing: bytes) -> tuple[str, Role | None]:
    flags = listing.strip(b"()").decode("latin-1").lower().split()
    return "".join(_LETTERS.get(flag, "") for flag in flags), keyword_label(flags)


def _time(quoted: bytes) -> float:
    date = parsedate_tz(quoted.strip(b'"').replace(b"-", b" ", 2).decode("latin-1"))
    return float(mktime_tz(date)) if date else 0.0
