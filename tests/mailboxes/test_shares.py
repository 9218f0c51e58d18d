"""One large mailbox cannot push the others out."""

from milterspam.mailboxes.left_out import LeftOut
from milterspam.mailboxes.samples import Evidence, Sample, within_limit
from tests.rig.mail import Writer
from tests.rig.site import Site


def test_the_largest_mailbox_loses_its_oldest_first():
    old = [Sample(None, True, name, arrived=day) for name in "ab" for day in range(10)]
    flood = [Sample(None, True, "c", arrived=day) for day in range(100, 1100)]
    assert within_limit(old + flood, 50, LeftOut()) == old + flood[-30:]
    assert within_limit(old + flood, 15, LeftOut()) == old[5:10] + old[15:] + flood[-5:]


def test_all_traps_have_one_share():
    own = [Sample(None, True, "a", arrived=day) for day in range(10)]
    trapped = [Sample(None, True, f"trap{n}", Evidence.TRAPPED, n) for n in range(100)]
    assert within_limit(own + trapped, 20, LeftOut()) == own + trapped[-10:]


def test_large_messages_in_one_junk_leave_the_others_kept(tmp_path):
    site, writer = Site(tmp_path, max_kept_bytes=100_000), Writer(distinctness=0.5)
    site.put("one", "", writer.ham(30))
    site.put("one", ".Junk", writer.spam(30))
    site.put("two", ".Junk", [raw + b" " * 20_000 for raw in writer.spam(20)])
    site.train()
    assert len(list(site.kept.glob("one/*"))) == 30
    assert len(list(site.kept.glob("two/*"))) in (3, 4)
