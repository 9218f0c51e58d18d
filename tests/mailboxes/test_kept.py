"""Spam outlives the Junk folder."""

import gzip
import os
import shutil
import stat
import time
from collections import Counter

import pytest

from tests.rig.mail import HAM, Writer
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


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


@pytest.mark.parametrize("flags", ["RS", "FS", "Sa"])
def test_a_rescue_that_ended_in_trash_is_seen_by_its_flags(site, flags):
    trash = site.put("one", ".Trash", [])
    (trash / "dovecot-keywords").write_text("0 $NotJunk\n")
    next((site.home / "mail/one/.Junk/new").iterdir()).rename(trash / f"cur/1:2,{flags}")
    assert site.train() == (39, 40)
    assert len(list(site.kept.glob("*/*"))) == 39


def test_a_rescue_that_was_then_flagged_deleted_is_seen(site):
    next((site.home / "mail/one/.Junk/new").iterdir()).rename(site.home / "mail/one/cur/1:2,ST")
    assert site.train() == (39, 40)


@pytest.mark.parametrize("seconds", [0.2, 9999])
def test_a_rescue_is_seen_though_the_clock_stepped_back(site, seconds):
    next((site.home / "mail/one/.Junk/new").iterdir()).rename(site.home / "mail/one/new/1")
    os.utime(site.kept / ".last-run", (time.time() + seconds,) * 2)
    time.sleep(0.2)
    assert site.train() == (39, 40)


@pytest.mark.parametrize("trained_between", [False, True])
def test_the_later_correction_wins_though_the_clock_stepped_back(site, trained_between):
    site.learn("spam", HAM, "one")
    (first,) = (site.home / "state/model.corrections").iterdir()
    first.rename(first.with_name(f"{time.time_ns() + 50 * 10**9}.0.spam.one"))
    assert not trained_between or site.train() == (41, 40)
    site.learn("ham", HAM, "one")
    assert site.train() == (40, 41)


def test_a_rescue_vouches_for_the_message_from_then_on(site):
    next((site.home / "mail/one/.Junk/new").iterdir()).rename(site.home / "mail/one/new/1")
    site.train()
    (site.home / "mail/one/new/1").rename(site.home / "mail/one/cur/1:2,S")
    evidence = Counter(each.sample.evidence.value for each in site.gathered().examples)
    assert evidence == {"filed": 40, "vouched": 1, "untouched": 39}


def test_kept_copies_of_untouched_spam_stay_untouched(site):
    shutil.rmtree(site.home / "mail/one/.Junk")
    spam = [each.sample for each in site.gathered().examples if each.sample.is_spam]
    assert Counter((each.evidence.value, each.kept) for each in spam) == {
        ("untouched", True): 20,
        ("untouched", False): 20,
    }


def test_ham_handed_to_learn_expires_but_not_while_the_store_is_away(site):
    site.learn("ham", HAM, "departed")
    site.train()
    age(site.kept.glob("departed/*"), 364)
    assert site.train() == (40, 41)
    age(site.kept.glob("departed/*"), 366)
    (site.home / "mail").rename(site.home / "away")
    site.run("train", "--force", expect=1)
    assert len(list(site.kept.glob("*/*"))) == 41
    (site.home / "away").rename(site.home / "mail")
    assert site.train() == (40, 40)
    assert not list(site.kept.glob("departed/*"))


def test_no_spam_is_kept_for_zero_days(site):
    Site(site.home, keep_spam_days=0).train()
    assert not list(site.kept.glob("*/*"))


def test_copies_follow_a_new_readers_fingerprints(site):
    before = sorted(site.kept.glob("*/*"))
    for number, copy in enumerate(before):
        copy.rename(copy.with_name(copy.name.replace(copy.name.split(".")[1], f"{number:x}")))
    assert site.train() == (40, 40)
    assert sorted(site.kept.glob("*/*")) == before


def test_compressed_spam_is_capped_at_its_full_size(tmp_path):
    site = trained_site(tmp_path, max_kept_bytes=50_000)
    site.put("three", ".Junk", [gzip.compress(raw + b" " * 9999) for raw in Writer().spam(20)])
    site.train("--force")
    assert sum(copy.stat().st_size for copy in site.kept.glob("*/*")) <= 50_000
