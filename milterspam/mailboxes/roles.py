"""What a folder's name or special use, and a message's keywords, say of the mail."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import Enum, StrEnum, auto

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
_SENT = """sent|sent items|sent messages|sent mail|sent-mail|sentmail|gesendet|gesendete elemente
|gesendete objekte|envoyés|éléments envoyés|messages envoyés|enviados|elementos enviados|enviadas
|itens enviados|inviata|inviati|posta inviata|verzonden|verzonden items|odeslané|odeslaná pošta
|wysłane|elementy wysłane|elküldött|skickat|skickade|sendt|sendte elementer|lähetetyt|gönderilmiş
|отправленные|надіслані|απεσταλμένα|已发送|已发送邮件|已傳送
|寄件備份|送信済み|送信済みアイテム|보낸 편지함"""
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")
_DATE = re.compile(r"[\d-]+")


class Role(StrEnum):
    SPAM = auto()
    HAM = auto()
    TRASH = auto()
    IGNORED = auto()


class Special(Enum):
    """The special uses of RFC 6154 that bear on a role."""

    JUNK = "\\junk"
    TRASH = "\\trash"
    ARCHIVE = "\\archive"
    SENT = "\\sent"


_KEYWORDS = dict.fromkeys(("junk", "spam"), Role.SPAM)
_KEYWORDS |= dict.fromkeys(("nonjunk", "notjunk", "nonspam"), Role.HAM)


class Roles:
    def __init__(self, junk_folders: Iterable[str] = (), ham_folders: Iterable[str] = ()) -> None:
        self._own_junk = {entry: _plain(entry) for entry in junk_folders}
        self._junk = {*_names(_JUNK), *self._own_junk.values()}
        self._discarded = self._junk.union(_names(_TRASH))
        self._archive, self._sent = _names(_ARCHIVE), _names(_SENT)
        self._ham = list(map(_plain, ham_folders))

    def of(self, levels: Sequence[str], special: Special | None = None) -> Role:
        inner, spellings = _inner(levels), _spellings(levels)
        is_synced_spam = len(inner) == 2 and inner[0][:1] == "[" and inner[1] in self._junk
        is_named_junk = not self._junk.isdisjoint(spellings) or self.junk_entries(levels)
        if special is Special.JUNK or is_named_junk or is_synced_spam:  # as in [Gmail]/Spam
            return Role.SPAM
        is_discarded = special is Special.TRASH or not self._discarded.isdisjoint(inner)
        if is_discarded and spellings.isdisjoint(self._ham):
            return Role.TRASH  # a glob in `ham_folders` does not reach into Trash or under Junk
        if not inner or inner[0] in self._archive or special is Special.ARCHIVE:
            return Role.HAM
        return Role.HAM if _matches(spellings, self._ham) else Role.IGNORED

    def is_archive(self, levels: Sequence[str], special: Special | None) -> bool:
        """Where a client's archive button puts mail. Rules tend to fill Archive/Lists."""
        first, *rest = _inner(levels) or [""]
        is_named = first in self._archive and all(map(_DATE.fullmatch, rest))
        return is_named or special is Special.ARCHIVE

    def is_sent(self, levels: Sequence[str], special: Special | None) -> bool:
        """Also its folders by year, and a synced one such as [Gmail]/Sent Mail."""
        names = [name for name in _inner(levels) if name[:1] != "[" and not _DATE.fullmatch(name)]
        return special is Special.SENT or (len(names) == 1 and names[0] in self._sent)

    def junk_entries(self, levels: Sequence[str]) -> list[str]:
        """The entries of `junk_folders` that match this folder."""
        spellings = _spellings(levels)
        return [entry for entry, plain in self._own_junk.items() if _matches(spellings, [plain])]


def keyword_label(keywords: Iterable[str]) -> Role | None:
    labels = {_KEYWORDS.get(keyword.removeprefix("$").lower()) for keyword in keywords}
    return next((label for label in (Role.HAM, Role.SPAM) if label in labels), None)


def _inner(levels: Sequence[str]) -> list[str]:
    names = list(map(_plain, levels))
    return names[1:] if names[:1] == ["inbox"] else names


def _spellings(levels: Sequence[str]) -> set[str]:
    both = list(map(_plain, levels)), _inner(levels)
    return {separator.join(names) for names in both for separator in "/."}


def decoded_name(name: str) -> str:
    """IMAP's modified UTF-7. A name in UTF-8 has no such runs and stays as it is."""

    def shift(run: re.Match[str]) -> str:
        return (
            f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"
        )

    return _SHIFTED.sub(shift, name)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", decoded_name(name)).casefold().strip(".")


def _names(listing: str) -> list[str]:
    return listing.replace("\n", "").casefold().split("|")


def _matches(spellings: set[str], patterns: list[str]) -> bool:
    return any(
        name == pattern or fnmatch.fnmatchcase(name, pattern)
        for pattern in patterns
        for name in spellings
    )
