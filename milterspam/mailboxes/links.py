"""Reach a folder without letting a user's link lead into someone else's mail."""

import errno
import os
import stat

# Passing through a folder needs only the right to search it.
_PASSING = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_MOST_LINKS = 40


def open_folder(real_path: str, flags: int = os.O_RDONLY) -> int:
    """Each step is taken from the last one's descriptor, and none may be a link."""
    folder = os.open("/", _PASSING)
    try:
        for name in filter(None, real_path.split("/")):
            outer, folder = folder, os.open(name, _PASSING, dir_fd=folder)
            os.close(outer)
        return os.open(".", flags, dir_fd=folder)
    finally:
        os.close(folder)


def resolve(path: str) -> str:
    """The real path of a folder. Each link on the way must be root's, or the folder's owner's."""
    real, ahead, link_owners = "/", path.split("/")[::-1], []
    while ahead:
        if (name := ahead.pop()) in ("", ".", ".."):
            real = os.path.normpath(os.path.join(real, name))
        elif link := _link(real, name):
            link_owners.append(link[0])
            if len(link_owners) > _MOST_LINKS:
                raise OSError(errno.ELOOP, "a loop of links")
            real = "/" if link[1].startswith("/") else real
            ahead += link[1].split("/")[::-1]
        else:
            real = os.path.join(real, name)
    folder = open_folder(real, _PASSING)
    try:
        if not {0, os.fstat(folder).st_uid}.issuperset(link_owners):
            raise OSError(errno.EPERM, "a link to a folder of another owner")
    finally:
        os.close(folder)
    return real


def _link(real_path: str, name: str) -> tuple[int, str] | None:
    """Its owner and its target, if it is a link."""
    folder = open_folder(real_path, _PASSING)
    try:
        before = os.lstat(name, dir_fd=folder)
        if not stat.S_ISLNK(before.st_mode):
            return None
        target, after = os.readlink(name, dir_fd=folder), os.lstat(name, dir_fd=folder)
        if (before.st_ino, before.st_ctime_ns) != (after.st_ino, after.st_ctime_ns):
            raise OSError(errno.EPERM, "a link that is being changed")
        return before.st_uid, target
    finally:
        os.close(folder)
