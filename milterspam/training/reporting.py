"""Corrections from their filing to the training that learns them.

The spool holds each one's mail, for the trainer alone. Beside it goes a digest for the daemon.
"""

import contextlib
import os
import pwd
import stat
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from ..corrections import folder
from ..corrections.digest import Digest
from ..corrections.directory import Directory
from ..corrections.parties import Hasher, Name, Parties
from ..corrections.tastes import Kind, Tastes
from ..errors import UserError, attempt, describe
from ..mailboxes import corrections as spool
from ..mailboxes.corrections import Filed
from ..mailboxes.left_out import UnreadableError
from ..model.file import load
from ..model.store import group_id
from ..reading import Bag, Reader
from .examples import facts_of


class ReportSettings(NamedTuple):
    model: str
    model_group: str
    mailboxes: tuple[str, ...]
    max_message_bytes: int
    subject_tag: str
    authserv_id: str


class Reporting:
    def __init__(self, settings: ReportSettings, reader: Reader | None = None) -> None:
        self._settings, self._model_path, self._given_reader = settings, settings.model, reader

    @cached_property
    def writer(self) -> folder.Writer:
        """Whoever may write to the spool may write digests too."""
        filers = -1
        with contextlib.suppress(FileNotFoundError):
            status = os.stat(spool.spool(self._model_path))
            filers = status.st_gid if status.st_mode & stat.S_IWGRP else -1
        readers = group_id(self._settings.model_group, self._model_path)
        return folder.Writer(self._model_path, readers, filers)

    def try_digest(self, filed: Filed, raw: bytes) -> str:
        """Returns why it could not be done, if so. The correction is safe in the spool."""
        try:
            self._digest(filed, raw)
        except (UserError, OSError) as error:
            return f"it cannot count before the next training: {describe(error)}"
        return ""

    def catch_up(self) -> int:
        """Digest what has no digest, and count those. Drop the digests of what has gone."""
        # A report is spooled before it is digested, so they are listed in the other order.
        entries, pending = folder.entries(self._model_path), spool.pending(self._model_path)
        digested, spooled = {entry.id for entry in entries}, {filed.id for filed in pending}
        for entry in entries:
            if not entry.learned_by and entry.id not in spooled:
                self.writer.remove(entry)
        count = 0
        for filed in pending:
            if filed.id not in digested:
                with contextlib.suppress(UnreadableError):
                    self._digest(filed, filed.read(self._settings.max_message_bytes))
                    count += 1
        return count

    def undo(self, withdrawn: Sequence[Filed]) -> None:
        for filed in withdrawn:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(filed.path)
        ids = {filed.id for filed in withdrawn}
        for entry in folder.entries(self._model_path):
            if entry.id in ids:
                self.writer.remove(entry)

    def absorb(self, ids: Collection[str], model_id: str, former_id: str) -> None:
        """Those corrections are learned by the model that has just replaced the former."""
        for entry in folder.entries(self._model_path):
            if former_id == entry.learned_by != model_id and entry.learned_by:
                self.writer.remove(entry)  # both models that are on disk have learned it
            elif entry.learned_by or entry.id in ids:
                self.writer.mark_learned(entry, model_id)

    def is_unlisted(self, mailbox: str) -> bool:
        """Whether the last training listed the mailboxes, and found none of this name."""
        with contextlib.suppress(UserError, OSError):
            directory = Directory()
            for fact in Tastes.load(self._model_path).of_kind(Kind.MAILBOX):
                directory.add(Name(fact.subject, fact.other))
            name = Hasher(self.writer.key).name(mailbox)
            return bool(directory) and not directory.mailboxes(name)
        return False

    def is_administrators(self, filed: Filed) -> bool:
        """Its name must claim so, and its owner must be one who may."""
        with contextlib.suppress(OSError):
            if filed.claims_authority:
                return os.lstat(filed.path).st_uid in administrators(self._model_path)
        return False

    def _digest(self, filed: Filed, raw: bytes) -> None:
        hasher = Hasher(self.writer.key)
        facts = attempt(facts_of, self._reader, hasher, raw)
        if not isinstance(facts, BaseException):  # else the training names it
            parties, bag = Parties.unpack(facts.parties), Bag.unpack(facts.packed_bag)
            reporter, has_mailboxes = hasher.name(filed.mailbox), bool(self._settings.mailboxes)
            digest = Digest(self.is_administrators(filed), has_mailboxes, reporter, parties, bag)
            name = folder.name_of(filed.time, filed.id, filed.is_spam)
            self.writer.write(name, digest.encode())

    @cached_property
    def _reader(self) -> Reader:
        """As the daemon's, as far as this user may read the model."""
        if self._given_reader:
            return self._given_reader
        settings, reader = self._settings, Reader()
        with contextlib.suppress(UserError, OSError):
            reader = load(self._model_path).reader
        return reader._replace(
            max_bytes=settings.max_message_bytes,
            subject_tag=settings.subject_tag or reader.subject_tag,
            authserv_id=settings.authserv_id,
        )


def administrators(model_path: str) -> set[int]:
    """Root, and the user who trains: the owner of the model, or of its folder."""
    found = {0}
    for path in model_path, os.path.dirname(os.path.abspath(model_path)):
        with contextlib.suppress(OSError):
            found.add(os.stat(path).st_uid)
    return found


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
