"""Moves in real Dovecot reach a daemon that runs as another user."""

import shutil

from milterspam.corrections import folder
from tests.rig.dovecot import Dovecot
from tests.rig.mtas import NOBODY
from tests.rig.needs import need
from tests.rig.processes import Daemon, wait_for
from tests.rig.users import Users

ANN, BOB = "ann@example.org", "bob@example.org"


def test_each_of_sixty_moves_counts_for_its_user(public, installed):
    need("dovecot", root=True)
    (public / "etc").mkdir()
    (public / "state/model.corrections").mkdir(0o700, parents=True)
    for path in public / "state", public / "state/model.corrections":
        shutil.chown(path, "mail", "mail")
    site = Users(public / "etc", model=public / "state/model", model_group="nogroup")
    site.retrain()
    model, (last, variant) = public / "state/model", site.writer.series(2, like="ham")
    account = {"user": NOBODY, "group": NOBODY, "executable": installed}
    with (
        Dovecot(public / "dovecot", site.config, installed) as dovecot,
        Daemon(public, account, model=model) as daemon,
    ):
        dovecot.deliver(ANN, [*site.writer.spam(59), last])
        assert daemon.status_of(variant, to=[ANN]).startswith("No")
        dovecot.move(ANN, "INBOX", "1:60", "Junk")
        wait_for(lambda: daemon.status_of(variant, to=[ANN]).startswith("Yes"))
        assert daemon.status_of(variant, to=[BOB]).startswith("No")
    assert len(folder.waiting(str(model))) == 60
