"""A throw-away Debian machine that boots real systemd, with Postfix and Dovecot installed.

Its network is a loopback of its own. The system and the wheels that pip needs are fetched once,
into CACHE, and each machine writes to an overlay of them.
"""

import contextlib
import ctypes
import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .processes import REPO, wait_for

CACHE = Path(os.environ.get("CONTAINER_CACHE", "/var/cache/milterspam-tests"))
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}  # Debian 12 and 13: Dovecot 2.3 and 2.4
RELEASED = "2988611"  # 0.1.0
_PACKAGES = (
    "systemd systemd-sysv dbus iproute2 python3 python3-venv make "
    "postfix dovecot-imapd dovecot-lmtpd dovecot-sieve swaks"
)
_NSPAWN = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no"]
_ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": "/wheels",
}


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def mirror():
    """Debian's, as this machine's apt has it. Empty on another system."""
    uris = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", text=True)
    return uris.partition("\n")[0]


def blocks(page, heading=""):
    """The shell blocks of a page of the manual, or of one section of it."""
    text = (REPO / page).read_text()
    if heading:
        text = re.split(r"\n##+ ", text.split(f"# {heading}\n")[1])[0]
    return re.findall(r"```sh\n(.*?)```", text, re.S)


@contextlib.contextmanager
def _cached(name, recipe):
    """Yields the folder, and whether it has yet to be brought up to `recipe`."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.recipe", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        yield CACHE / name, stamp.read() != recipe
        stamp.truncate(0)
        stamp.write(recipe)


def _system(suite):
    with _cached(suite, _PACKAGES) as (root, is_stale):
        if is_stale:
            shutil.rmtree(root, ignore_errors=True)
            output("unshare", "--mount", "debootstrap", "--variant=minbase", suite, root, mirror())
            (no_starts := root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
            no_starts.chmod(0o755)
            install = "apt-get", "install", "-qq", "--no-install-recommends", *_PACKAGES.split()
            quietly = "--pipe", "--setenv=DEBIAN_FRONTEND=noninteractive"
            with _own_cgroup() as enter:
                output(*_NSPAWN, *quietly, "-D", root, *install, preexec_fn=enter)
            no_starts.unlink()
    return root


def _wheels(suite):
    """For this release and for 0.1.0."""
    released = output("git", "-C", REPO, "show", f"{RELEASED}:pyproject.toml", text=True)
    wanted = {"editables"}
    for project in map(tomllib.loads, (released, (REPO / "pyproject.toml").read_text())):
        wanted |= {*project["project"]["dependencies"], *project["build-system"]["requires"]}
    with _cached(f"{suite}-wheels", " ".join(sorted(wanted))) as (folder, is_stale):
        if is_stale:
            flags = "--quiet", "--only-binary=:all:", f"--python-version={PYTHONS[suite]}"
            output(sys.executable, "-m", "pip", "download", *flags, "--dest", folder, *wanted)
    return folder


@contextlib.contextmanager
def _own_cgroup():
    """Machines that run at once must not share one. Yields what moves a child into it."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    trees = [m[1] for m in mounts if m[2] == "cgroup2" or "name=systemd" in m[3].split(",")]
    groups = [Path(tree, f"milterspam-test-{os.urandom(4).hex()}") for tree in trees[:1]]
    groups += [Path(tree, groups[0].name) for tree in trees[1:]]

    def enter():
        for group in groups:
            (group / "cgroup.procs").write_text("0")

    for group in groups:
        group.mkdir()
    try:
        yield enter
    finally:
        for group in groups:
            for folder, _, _ in os.walk(group, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)


class Machine:
    """The working tree is in /root/milterspam, and commands start there."""

    def __init__(self, suite):
        self._lower, self._wheels = _system(suite), _wheels(suite)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self._home = home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.root = home / "root"
            for name in "root", "upper", "work":
                (home / name).mkdir(0o755)
            layers = f"lowerdir={self._lower},upperdir={home}/upper,workdir={home}/work"
            output("mount", "-t", "overlay", "-o", f"{layers},volatile", "overlay", self.root)
            stack.callback(output, "umount", self.root)
            self._enter = stack.enter_context(_own_cgroup())
            listing = "git", "-C", REPO, "ls-files", "-z", "--cached", "--others"
            for name in output(*listing, "--exclude-standard", text=True).split("\0"):
                if (REPO / name).is_file():
                    self.put(f"/root/milterspam/{name}", (REPO / name).read_bytes())
                    shutil.copymode(REPO / name, self.path(f"/root/milterspam/{name}"))
            self._boot()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        with self._stack:
            self._halt()

    def path(self, name):
        return self.root / name.lstrip("/")

    def put(self, name, content):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def start(self, script):
        """A shell as root, left running."""
        enter = shutil.which("nsenter"), "--all", f"--target={self._init}"
        command = [*enter, "bash", "-ec", f"cd /root/milterspam\n{script}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, **pipes)

    def sh(self, script, expect=0):
        """What it printed. Each line must succeed, also one that ends in a list with &&."""
        if "<<" not in script:
            script = re.sub(r"^(.*&&.*[^\\])$", r"{ \1\n} || exit", script, flags=re.M)
        with self.start(script) as shell:
            said = shell.communicate(timeout=300)[0]
        assert expect in (None, shell.returncode), f"{script}\n{said}\n{self._journal()}"
        return said

    def connect(self, kind, *address):
        """A client such as smtplib.SMTP, made on a thread that has joined the machine's network."""

        def joined():
            with open(f"/proc/{self._init}/ns/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
            return kind(*address)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(joined).result()

    def reboot(self):
        self._halt()
        self._boot()

    def _journal(self):
        return self.start("journalctl -n 25 --no-pager").communicate()[0]

    def _boot(self):
        wheels = f"--bind-ro={self._wheels}:/wheels"
        name = f"--machine={self._home.name.replace('_', 'x')}"
        flags = "--boot", "--private-network", "--hostname=mail", "--console=passive", wheels, name
        self._nspawn = subprocess.Popen(
            [*_NSPAWN, *flags, "-D", self.root],
            env=os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            preexec_fn=self._enter,
        )
        try:
            self._init = wait_for(self._find_init, 120)
            asking = "systemctl is-system-running --wait"
            wait_for(lambda: re.search("running|degraded", self.sh(asking, None)), 120)
        except BaseException:
            self._halt()
            raise

    def _find_init(self):
        assert self._nspawn.poll() is None, "systemd-nspawn could not boot the machine"
        children = Path(f"/proc/{self._nspawn.pid}/task/{self._nspawn.pid}/children")
        for child in children.read_text().split():
            with contextlib.suppress(OSError):
                if Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                    return child

    def _halt(self):
        self._nspawn.terminate()  # which shuts the machine down in order
        self._nspawn.wait(120)
