"""Open the daemon's socket, and give it its mode and group."""

import contextlib
import errno
import grp
import os
import socket
import stat
from collections.abc import Iterator
from typing import NamedTuple

from ..address import Address
from ..errors import UserError

BACKLOG = 1024


class Access(NamedTuple):
    """Who may open a unix socket."""

    socket_mode: int
    socket_group: str


@contextlib.contextmanager
def listening(address: Address, access: Access) -> Iterator[socket.socket]:
    path = address.path
    with listen(address) as listener:
        bound = path and os.lstat(path)
        try:
            set_access(address, access)
            yield listener
        finally:
            listener.close()
            with contextlib.suppress(OSError):
                # A successor may already be there. Our own workers still answer while they stop.
                if bound and (os.path.samestat(bound, os.lstat(path)) or not _is_answering(path)):
                    os.unlink(path)


def listen(address: Address) -> socket.socket:
    try:
        if address.path:
            return _listen_on_path(address.path)
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        return socket.create_server((address.host, address.port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        if error.errno == errno.EADDRINUSE:
            cause = "it is already in use; is milterspam running?"
        elif error.errno == errno.EACCES and address.port:
            cause = "a port below 1024 needs root, or the capability CAP_NET_BIND_SERVICE"
        elif error.errno == errno.ENOENT:
            cause = f"the folder {os.path.dirname(address.path)} does not exist"
        raise UserError(f"cannot listen on {address}: {cause}") from None


def set_access(address: Address, access: Access) -> None:
    if not (path := address.path):
        return
    if group := access.socket_group:
        try:
            os.chown(path, -1, int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid)
        except KeyError:
            raise UserError(f"socket_group: there is no group {group}") from None
        except PermissionError:
            raise UserError(f"socket_group: add this user to the group {group}") from None
    os.chmod(path, access.socket_mode)


def _listen_on_path(path: str) -> socket.socket:
    if os.path.lexists(path):
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise UserError(f"cannot listen on unix:{path}: a file that is not a socket is there")
        if not _is_answering(path):
            os.unlink(path)
    umask = os.umask(0o177)  # closed to others until it has its group
    try:
        return socket.create_server(path, family=socket.AF_UNIX, backlog=BACKLOG)
    finally:
        os.umask(umask)


def _is_answering(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(path) not in (errno.ECONNREFUSED, errno.ENOENT)
