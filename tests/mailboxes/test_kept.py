"""Spam outlives the Junk folder."""

import os
import shutil
import stat
import time

import pytest

from tests.rig.mail import Writer
from tests.rig.site import Site


def trained_site(home, **settings):
    site, writer = Site(home, **settings), Writer(distinctness=0.5)
    for user in "one", "two":
        site.put(user, "", writer.ham(20))
        site.put(user, ".Junk", [b"X-Spam: Yes\n" + raw for raw in writer.spam(20)], flags=None)
    assert site.train() == (40, 40)
    return site


@pytest.fixture
def site(tmp_path):
    return trained_site(tmp_path)


def test_spam_is_kept_for_180_days_after_junk_is_emptied(site):
    shutil.rmtree(site.home / "mail/one/.Junk")
    for days, spam in (179, 40), (181, 20):
        for copy in site.kept.glob("*/*"):
            os.utime(copy, (time.time() - days * 86400,) * 2)
        assert site.train() == (spam, 40)
    assert not list(site.kept.glob("one/*"))
    assert len(list(site.kept.glob("two/*"))) == 20


def test_only_spam_is_kept_and_it_is_private(site):
    assert {copy.name.split(".")[2] for copy in site.kept.glob("*/*")} == {"spam"}
    assert not any(
        stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [site.kept, *site.kept.rglob("*")]
    )


@pytest.mark.parametrize(
    ("destination", "counts"),
    [("cur/1:2,S", (39, 41)), ("new/1", (39, 40)), (".Trash/cur/1:2,S", (40, 40))],
)
def test_a_rescue_deletes_the_copy_but_throwing_away_does_not(site, destination, counts):
    site.put("one", ".Trash", [])
    time.sleep(0.02)  # file times are coarser than the clock
    next((site.home / "mail/one/.Junk/new").iterdir()).rename(site.home / "mail/one" / destination)
    assert site.train() == site.train() == counts
    assert len(list(site.kept.glob("*/*"))) == counts[0]


def test_a_departed_users_mail_can_be_deleted(site):
    shutil.rmtree(site.home / "mail/one")
    shutil.rmtree(site.kept / "one")
    assert site.train() == (20, 20)


def test_kept_mail_is_capped_in_size(tmp_path):
    site = trained_site(tmp_path, max_kept_bytes=5000)
    assert 4000 < sum(copy.stat().st_size for copy in site.kept.glob("*/*")) <= 5000


@pytest.mark.parametrize("folder", ["Lists", "Trash"])
def test_copies_go_when_their_folder_is_junk_no_longer(site, folder):
    site.put("one", f".{folder}", Writer(seed=2).ham(5))
    assert Site(site.home, junk_folders=[folder]).train("--force") == (45, 40)
    site = Site(site.home)
    assert site.train() == site.train() == (40, 40)
    assert len(list(site.kept.glob("*/*"))) == 40
