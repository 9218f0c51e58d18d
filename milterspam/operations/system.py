"""Questions put to the machine: what a program prints, and what another user may open."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

READ, WRITE, _SEARCH = 4, 2, 1


def find_program(name: str) -> str | None:
    """An ordinary user's PATH lacks sbin."""
    search = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/usr/local/sbin"
    return shutil.which(name, path=search)


def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [find_program(program) or program, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def output_of(program: str, *arguments: str) -> str | None:
    """None if the program is missing or fails."""
    if not find_program(program):
        return None
    done = run(program, *arguments)
    return None if done.returncode else done.stdout


def is_listening(socket: Path) -> bool:
    """Without connecting. The file alone may have been left behind."""
    table = Path("/proc/net/unix")
    return (
        f" {socket}\n" in table.read_text(errors="replace") if table.exists() else socket.exists()
    )


def obstacle(user: str | int, path: str, access: int, root: str = "/") -> Path | None:
    """The first file or folder below `root` whose mode keeps `user` from `path`."""
    try:
        account = pwd.getpwnam(user) if isinstance(user, str) else pwd.getpwuid(user)
    except KeyError:
        return None
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    target, top = Path(path).resolve(), Path(root).resolve()
    folders = [folder for folder in reversed(target.parents) if folder.is_relative_to(top)]
    for place, wanted in [*((folder, _SEARCH) for folder in folders), (target, access)]:
        try:
            status = place.stat()
        except OSError:
            return None
        shift = 6 if status.st_uid == account.pw_uid else 3 if status.st_gid in groups else 0
        if account.pw_uid and not status.st_mode >> shift & wanted:
            return place
    return None
