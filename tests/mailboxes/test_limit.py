from milterspam.mailboxes.left_out import LeftOut
from milterspam.mailboxes.samples import Sample, within_limit


def test_a_flood_is_cut_before_the_older_spam_of_its_mailbox():
    older = [Sample(None, True, "ann", arrived=600 * number) for number in range(50)]
    flood = [Sample(None, True, "ann", arrived=360_000 + number) for number in range(3000)]
    assert within_limit(older + flood, 1000, LeftOut()) == older + flood[-950:]
    assert within_limit(older, 20, LeftOut()) == older[-20:]
