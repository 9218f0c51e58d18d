"""One label for each message, from every place where it lies."""

import os
import time

import pytest

from milterspam.mailboxes.left_out import LeftOut
from milterspam.mailboxes.samples import Evidence, Sample
from milterspam.reading import Reader
from milterspam.training.examples import Example
from milterspam.training.votes import tally
from tests.rig.mail import HAM
from tests.rig.site import Site

BAG = Reader().read(HAM).bag()


def copy(mailbox, label, evidence="filed", voted=0, **more):
    sample = Sample(None, label == "spam", mailbox, Evidence(evidence), voted=voted, **more)
    return Example(sample, "fingerprint", None, BAG)


@pytest.mark.parametrize(
    ("copies", "outcome"),
    [
        ([copy("a", "spam"), copy("b", "ham")], "ham filed"),
        ([copy("a", "spam"), copy("b", "spam"), copy("c", "ham")], "spam filed"),
        ([*[copy("a", "spam")] * 9, copy("b", "ham")], "ham filed"),
        ([copy("a", "spam", voted=2), copy("a", "ham", "vouched", 1)], "spam filed"),
        ([copy("a", "spam", voted=1), copy("a", "ham", "vouched", 2)], "ham vouched"),
        ([copy("a", "spam", "untouched", 2), copy("a", "ham", voted=1)], "ham filed"),
        ([*(copy(n, "spam", "untouched") for n in "abc"), copy("d", "ham")], "ham filed"),
        ([*(copy(n, "spam", "untouched") for n in "abc")], "spam untouched"),
        ([*(copy(n, "spam", "trapped") for n in "abc"), copy("d", "ham")], "ham filed"),
        ([copy("a", "spam", "trapped"), copy("b", "spam"), copy("c", "ham")], "ham filed"),
        ([copy("a", "spam", "trapped"), copy("", "ham")], "ham filed"),
        ([copy("", "ham"), copy("a", "spam", "correction")], "spam correction"),
        ([copy("a", "ham"), copy("b", "ham", "vouched")], "ham vouched"),
        ([copy("a", "spam", kept=True, arrived=7), copy("a", "ham", arrived=7.5)], "ham vouched"),
        ([copy("a", "spam", kept=True, arrived=7), copy("a", "ham", arrived=99)], "ham filed"),
    ],
)
def test_the_outcome_in_either_order(copies, outcome):
    for order in copies, copies[::-1]:
        (winner,) = tally(order, LeftOut()).winners
        label = "spam" if winner.sample.is_spam else "ham"
        assert f"{label} {winner.sample.evidence.value}" == outcome


TAG = b"X-Spam: Yes\n"


@pytest.mark.parametrize(
    ("folder", "flags", "raw", "days", "evidence"),
    [
        ("", "S", HAM, 1, "filed"),
        ("", "RS", HAM, 0, "vouched"),
        ("", "FS", HAM, 0, "vouched"),
        ("", "R", HAM, 1, None),
        ("", "S", TAG + b"X-Status: AF\nStatus: RO\n" + HAM, 1, "filed"),
        (".Archive", "S", HAM, 1, "vouched"),
        (".Archive", "S", HAM, 0, "filed"),
        (".Archive", "S", b"Delivered-To: user+Archive@example.org\n" + HAM, 1, "filed"),
        (".Junk", "", TAG + HAM, 1, "untouched"),
        (".Junk", "a", TAG + HAM, 1, "untouched"),
        (".Junk", "S", TAG + HAM, 1, "filed"),
        (".Junk", "", b"X-Spam-Status: Yes, score=6 model=1\n" + HAM, 1, "untouched"),
        (".Junk", "", TAG + b"X-Spam-Status: Yes, score=6 tests=A\n" + HAM, 1, "filed"),
        (".Junk", "", b"X-Spam-Flag: YES\n" + HAM, 1, "filed"),
        (".Junk", "", HAM + TAG, 1, "filed"),
    ],
)
def test_only_what_a_user_did_counts(tmp_path, folder, flags, raw, days, evidence):
    site = Site(tmp_path)
    path = site.put("one", folder, [raw], flags)
    (path / "dovecot-keywords").write_text("0 $Junk\n")
    os.utime(next((path / "cur").iterdir()), (time.time() - days * 86400,) * 2)
    mail = site.gathered()
    assert [each.sample.evidence.value for each in mail.examples] == [evidence] * bool(evidence)
