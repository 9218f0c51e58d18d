"""Why a stored message is not learned or scored, and the count of each reason."""

import errno
from collections import Counter
from enum import Enum, auto

_NAMED_PER_REASON = 5


class Concern(Enum):
    ROUTINE = auto()  # part of every store
    NOTABLE = auto()  # may be mail that its owner expected to count
    TROUBLE = auto()  # told even under --quiet


class Reason(Enum):
    """Its concern, the words after a count of one, and after more where they differ."""

    DELETED = Concern.ROUTINE, "deleted"
    LITTER = Concern.ROUTINE, "index or other file", "index and other files"
    UNREAD = Concern.ROUTINE, "unread"
    IN_TRASH = Concern.ROUTINE, "in Trash"
    ELSEWHERE = Concern.ROUTINE, "in another folder", "in other folders"
    DUPLICATE = Concern.ROUTINE, "duplicate", "duplicates"
    OVER_LIMIT = Concern.ROUTINE, "beyond `max_messages`"
    TASTE = Concern.ROUTINE, "junked, but from a sender whom as many users keep"
    OTHER_LABEL = Concern.NOTABLE, "labelled otherwise by Gmail"
    SUB_MAILBOX = Concern.NOTABLE, "sub-mailbox", "sub-mailboxes"
    SUBFOLDER = Concern.NOTABLE, "subfolder", "subfolders"
    LINK = Concern.NOTABLE, "link", "links"
    SPECIAL = Concern.NOTABLE, "special file", "special files"
    VANISHED = Concern.NOTABLE, "vanished"
    NOT_MAIL = Concern.NOTABLE, "not mail"
    UTF_16 = Concern.NOTABLE, "saved as UTF-16, not as mail"
    WRAPPED_HAM = Concern.NOTABLE, "in SpamAssassin's wrapper, outside Junk"
    OUT_OF_REACH = Concern.TROUBLE, "mailbox out of reach", "mailboxes out of reach"
    NO_SUCH_USER = Concern.NOTABLE, "folder of no Dovecot user", "folders of no Dovecot user"
    FOREIGN = Concern.TROUBLE, "in a format that cannot be read"
    FORBIDDEN = Concern.TROUBLE, "unreadable (Permission denied)"
    UNREADABLE = Concern.TROUBLE, "unreadable"
    ENCRYPTED = Concern.TROUBLE, "encrypted"
    DAMAGED = Concern.TROUBLE, "with damaged compression"
    READER_FAULT = Concern.TROUBLE, "failed in the reader"

    def __init__(self, concern: Concern, one: str, many: str = "") -> None:
        self.concern, self._one, self._many = concern, one, many or one

    def __str__(self) -> str:
        return self._one

    def counted(self, count: int) -> str:
        return f"{count:,} {self._one if count == 1 else self._many}"


class UnreadableError(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else str(self.reason)

    @classmethod
    def of(cls, error: "OSError | UnreadableError") -> "UnreadableError":
        if isinstance(error, UnreadableError):
            return error
        known = {
            errno.ENOENT: Reason.VANISHED,
            errno.EACCES: Reason.FORBIDDEN,
            errno.ELOOP: Reason.LINK,
        }.get(error.errno or 0)
        return cls(known) if known else cls(Reason.UNREADABLE, error.strerror or "")


class LeftOut:
    """What was passed over, by reason. Files that may need attention are also named."""

    def __init__(self) -> None:
        self.counts: Counter[Reason] = Counter()
        self.names: dict[Reason, list[str]] = {}

    def add(self, reason: Reason, name: str = "", count: int = 1) -> None:
        if count:
            self.counts[reason] += count
        if name and len(named := self.names.setdefault(reason, [])) < _NAMED_PER_REASON:
            named.append(name)

    def add_error(self, error: UnreadableError | OSError, name: str) -> None:
        error = UnreadableError.of(error)
        self.add(error.reason, f"{name}: {error.detail}" if error.detail else name)
