"""Open a file to users and groups besides its own, by a POSIX ACL (see acl(5)).

The user who files a correction is seldom in the daemon's group, and so cannot hand it a file.
"""

import contextlib
import os
import struct
from collections.abc import Mapping

_ATTRIBUTE, _VERSION = "system.posix_acl_access", 2
_OWNER, _USER, _OWN_GROUP, _GROUP, _MASK, _OTHERS = 1, 2, 4, 8, 16, 32
_NO_ID = 2**32 - 1
READ, WRITE, ENTER = 4, 2, 1


def grant(
    descriptor: int, own_rights: int, users: Mapping[int, int], groups: Mapping[int, int]
) -> None:
    """Each maps an id to its rights; all others get none. Plain modes serve where they can."""
    status = os.fstat(descriptor)
    if groups and status.st_gid not in groups:
        with contextlib.suppress(PermissionError):
            os.fchown(descriptor, -1, next(iter(groups)))
        status = os.fstat(descriptor)
    of_own_group = groups.get(status.st_gid, 0)
    mode = status.st_mode & 0o7000 | own_rights << 6 | of_own_group << 3
    named = [(_USER, rights, uid) for uid, rights in users.items() if uid not in (0, status.st_uid)]
    named += [(_GROUP, rights, gid) for gid, rights in groups.items() if gid != status.st_gid]
    if named and hasattr(os, "setxattr"):
        entries = [(_OWNER, own_rights, _NO_ID), (_OWN_GROUP, of_own_group, _NO_ID), *named]
        entries += [(_MASK, own_rights, _NO_ID), (_OTHERS, 0, _NO_ID)]
        entries.sort(key=lambda entry: (entry[0], entry[2]))
        data = b"".join(struct.pack("<HHI", *entry) for entry in entries)
        with contextlib.suppress(OSError):  # a file system without ACLs
            os.setxattr(descriptor, _ATTRIBUTE, struct.pack("<I", _VERSION) + data)
            return
    if status.st_mode & 0o7777 != mode:
        os.fchmod(descriptor, mode)
