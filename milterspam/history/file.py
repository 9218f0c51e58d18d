"""The history's file: its tables, its version, and how it is opened.

`terms` is the index: hashes of each verdict's ids and addresses. It is sorted first by block, a
run of verdicts, so a write touches a few recent pages however large the file is, and a search
asks each block in turn. `volumes` and `scores` are running counts, so no summary reads a verdict.
A verdict whose texts are blobs of zeros has expired.
"""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from urllib.parse import quote

from ..errors import UserError

VERSION = 1
BLOCK = 1024  # verdicts
QUARTER = 900  # seconds: every time zone's day begins on a quarter of an hour
_APPLICATION = int.from_bytes(b"mspH")
_TABLES = (
    """verdicts (id INTEGER PRIMARY KEY, time REAL, queue_id TEXT, message_id TEXT,
        client_address TEXT, client_name TEXT, login TEXT, sender TEXT, author TEXT,
        recipients TEXT, verdict TEXT, score REAL, action TEXT, model TEXT, reason TEXT, rule TEXT,
        subject TEXT, clues TEXT)""",
    """terms (block INTEGER, term INTEGER, place INTEGER,
        PRIMARY KEY (block, term, place)) WITHOUT ROWID""",
    """volumes (quarter INTEGER, verdict TEXT, action TEXT, count INTEGER, first INTEGER,
        last INTEGER, PRIMARY KEY (quarter, verdict, action)) WITHOUT ROWID""",
    """scores (hour INTEGER, score INTEGER, count INTEGER,
        PRIMARY KEY (hour, score)) WITHOUT ROWID""",
)


class Fault(StrEnum):
    CLOSED = "closed"  # no place to write, or no right to
    FULL = "full"
    LOCKED = "locked"
    DAMAGED = "damaged"
    NEWER = "newer"
    FOREIGN = "foreign"  # another program's database


_FAULTS = {
    sqlite3.SQLITE_BUSY: Fault.LOCKED,
    sqlite3.SQLITE_LOCKED: Fault.LOCKED,
    sqlite3.SQLITE_CANTOPEN: Fault.CLOSED,
    sqlite3.SQLITE_READONLY: Fault.CLOSED,
    sqlite3.SQLITE_PERM: Fault.CLOSED,
    sqlite3.SQLITE_FULL: Fault.FULL,
    sqlite3.SQLITE_IOERR: Fault.FULL,
}


class HistoryError(UserError):
    def __init__(self, fault: Fault, path: str, cause: str) -> None:
        super().__init__(f"the history {path} cannot be used: {cause}")
        self.fault = fault


class NoHistoryError(UserError):
    pass


@contextlib.contextmanager
def translating(path: str) -> Iterator[None]:
    """Whatever goes wrong with the file becomes a HistoryError."""
    try:
        yield
    except sqlite3.Error as error:
        fault = _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, Fault.DAMAGED)
        raise HistoryError(fault, path, str(error)) from None


def for_writing(path: str, patience: float) -> sqlite3.Connection:
    """Makes the file if there is none. `patience` is how many seconds to wait for a lock."""
    try:
        _create(path)
    except OSError as error:
        fault = Fault.FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else Fault.CLOSED
        raise HistoryError(fault, path, str(error.strerror)) from None
    database = _connect(path, patience)
    try:
        if _is_blank(database, path):
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
            database.execute("PRAGMA journal_mode = WAL")
            with transaction(database):
                for table in _TABLES:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                database.execute(f"PRAGMA application_id = {_APPLICATION}")
                database.execute(f"PRAGMA user_version = {VERSION}")
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        database.close()
        raise
    return database


@contextlib.contextmanager
def opened(path: str, to_erase: bool = False) -> Iterator[sqlite3.Connection]:
    """Makes no history. Run by root, SQLite gives its two side files to the history's owner."""
    if not path:
        raise NoHistoryError("no history is kept, since `history` is set to none")
    absent = NoHistoryError(f"there is no history at {path} yet; the daemon writes it")
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        raise absent from None
    except PermissionError:
        pass
    if not os.access(path, os.R_OK | os.W_OK):  # a mere reader would leave side files of their own
        raise HistoryError(Fault.CLOSED, path, "only root and the daemon's user may open it")
    with translating(path), contextlib.closing(_connect(path, 10)) as database:
        if _is_blank(database, path):
            raise absent
        database.execute(f"PRAGMA query_only = {not to_erase}")
        yield database


@contextlib.contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _connect(path: str, patience: float) -> sqlite3.Connection:
    address = f"file://{quote(os.fsencode(os.path.abspath(path)))}?mode=rw"
    database = sqlite3.connect(address, patience, isolation_level=None, uri=True)
    database.execute("PRAGMA secure_delete = ON")
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def _is_blank(database: sqlite3.Connection, path: str) -> bool:
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION:
        raise HistoryError(Fault.FOREIGN, path, "it is another program's database")
    if tables and version > VERSION:
        raise HistoryError(Fault.NEWER, path, "a later release of milterspam wrote it")
    return not tables


def _create(path: str) -> None:
    """SQLite would let anyone read it. Its side files take this one's mode and owner."""
    folder = os.path.dirname(os.path.abspath(path))
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    with contextlib.suppress(FileExistsError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            # A daemon tried out as root must not shut out the one whose own folder this is.
            if os.geteuid() == 0 and not (status := os.stat(folder)).st_mode & 0o077:
                os.fchown(descriptor, status.st_uid, status.st_gid)
        finally:
            os.close(descriptor)
