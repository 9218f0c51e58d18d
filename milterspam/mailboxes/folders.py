"""The folders of a mailbox, and the role that each one's name gives it."""

import contextlib
import fnmatch
import glob
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ..config import Config
from .left_out import LeftOut, Reason
from .listing import is_maildir

SPAM, HAM, TRASH, IGNORED = "spam", "ham", "trash", "ignored"

_JUNK = """junk|spam|junk e-mail|junk-e-mail|junk email|junk mail|junkmail|bulk mail|spamverdacht
|courrier indésirable|indésirables|pourriel|pourriels|correo no deseado|no deseado|correo basura
|posta indesiderata|indesiderata|lixo eletrônico|lixo eletrónico|ongewenste e-mail|ongewenst
|nevyžádaná pošta|nevyžiadaná pošta|wiadomości-śmieci|niechciane|levélszemét|skräppost|roskaposti
|søppelpost|uønsket post|uønsket e-post|gereksiz|istenmeyen|спам|нежелательная почта
|небажана пошта|ανεπιθύμητα|垃圾|垃圾箱|垃圾邮件|垃圾郵件|迷惑メール|스팸|스팸 메일함|정크 메일"""
_ARCHIVE = """archive|archives|archiv|archief|archivo|archivio|arquivo|arkiv|arkisto|archiwum|архив
|архів|归档|存档|封存|アーカイブ"""
_TRASH = """trash|bin|deleted|deleted items|deleted messages|papierkorb|gelöschte elemente|corbeille
|éléments supprimés|papelera|elementos eliminados|cestino|posta eliminata|lixeira|itens excluídos
|prullenbak|verwijderde items|koš|kosz|skräp|papperskorg|корзина|удаленные|удалённые
|已删除邮件|已删除|废件箱|垃圾桶|刪除的郵件|ゴミ箱|ごみ箱|휴지통"""
_JUNK_KEYWORDS = {"junk": SPAM, "spam": SPAM, "nonjunk": HAM, "notjunk": HAM, "nonspam": HAM}
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")
_DEEPEST = 12


class Mailbox(NamedTuple):
    name: str
    root: str


class Folder(NamedTuple):
    path: str
    name: str  # as its user sees it: INBOX, Archive/2024
    role: str
    is_archive: bool = False


def find_mailboxes(patterns: tuple[str, ...]) -> list[Mailbox]:
    """Named by what the wildcards matched: `*/*` is domain and user, as in /var/vmail/*/*."""
    found: dict[str, Mailbox] = {}
    for pattern in map(os.path.abspath, patterns):
        wild = [i for i, part in enumerate(pattern.split("/")) if glob.has_magic(part)]
        for root in filter(
            os.path.isdir, [pattern] if os.path.isdir(pattern) else glob.glob(pattern)
        ):
            parts = root.split("/")
            plain = [part for part in parts if part.lower().strip(".") not in ("maildir", "mail")]
            name = "@".join(parts[i] for i in reversed(wild)) or plain[-1]
            # A user's own link must not lead the trainer into someone else's mail.
            owned = "/".join(parts[: wild[-1] + 1]) if wild else root
            if f"{os.path.realpath(root)}/".startswith(f"{os.path.realpath(owned)}/"):
                found.setdefault(os.path.realpath(root), Mailbox(name.lower(), root))
    return sorted(found.values())


def find_folders(root: str, config: Config, left_out: LeftOut) -> list[Folder]:
    junk = _names(_JUNK) + [_plain(name) for name in config.junk_folders]
    discarded = _names(_TRASH) + junk
    ham = [_plain(name) for name in config.ham_folders]
    folders = []
    for path, levels in _walk(root, [], left_out):
        names = [_plain(level) for level in levels]
        inner = names[1:] if names[:1] == ["inbox"] else names
        spellings = {"/".join(names), "/".join(inner), ".".join(names), ".".join(inner)}
        if _matches(spellings, junk) or (
            len(names) == 2 and names[0][:1] == "[" and names[1] in junk
        ):
            role = SPAM  # the second form is a synced [Gmail]/Spam
        elif spellings.isdisjoint(ham) and any(name in discarded for name in inner):
            role = TRASH  # a glob in `ham_folders` does not reach into Trash or under Junk
        elif not inner or inner[0] in _names(_ARCHIVE) or _matches(spellings, ham):
            role = HAM
        else:
            role = IGNORED
        is_archive = role == HAM and any(name in _names(_ARCHIVE) for name in inner[:1])
        folders.append(Folder(path, "/".join(levels) or "INBOX", role, is_archive))
    return folders


def has_junk_name(path: str) -> bool:
    return _plain(os.path.basename(os.path.abspath(path))).rpartition(".")[2] in _names(_JUNK)


def keyword_labels(folder: str) -> dict[str, str]:
    """The flag letters that mean junk or not junk in this folder."""
    path = os.path.join(folder, "dovecot-keywords")
    labels = {}
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            for number, keyword in re.findall(r"^(\d\d?) \$?(\S+)", file.read(2**14), re.M):
                if label := _JUNK_KEYWORDS.get(keyword.lower()):
                    labels[chr(ord("a") + int(number))] = label
    return labels


def _walk(path: str, levels: list[str], left_out: LeftOut) -> Iterator[tuple[str, list[str]]]:
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        left_out.add_error(error, path)
        return
    if is_maildir(path):
        yield path, levels
    for entry in entries:
        if entry.name in ("cur", "new", "tmp") or not entry.is_dir() or len(levels) > _DEEPEST:
            continue
        if entry.is_symlink():
            left_out.add(Reason.LINK, entry.path)
            continue
        # Dovecot's DIRNAME puts each folder's mail one level further down, under a fixed name.
        is_dirname = entry.name.lower() in ("maildir", "mailboxes", "mails") and not is_maildir(
            path
        )
        added = [] if is_dirname else _decode(entry.name).strip(".").split(".")
        yield from _walk(entry.path, levels + added, left_out)


def _decode(name: str) -> str:
    """IMAP's modified UTF-7. A name in UTF-8 has no such runs and stays as it is."""

    def shift(run: re.Match[str]) -> str:
        return (
            f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"
        )

    return _SHIFTED.sub(shift, name)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", _decode(name)).casefold().strip(".")


def _names(listing: str) -> list[str]:
    return listing.replace("\n", "").casefold().split("|")


def _matches(spellings: set[str], patterns: list[str]) -> bool:
    return any(
        name == pattern or fnmatch.fnmatchcase(name, pattern)
        for pattern in patterns
        for name in spellings
    )
