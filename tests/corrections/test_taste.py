"""What each user has shown of a sender, and what it does to their mail and to nobody else's."""

import os
import time

import pytest

from milterspam.training import sent
from tests.rig.imap import MASTER_PASSWORD, USERS, ImapServer
from tests.rig.needs import need
from tests.rig.users import Users, sent_by

ANN, BOB, CY = "ann@example.org", "bob@example.org", "cy@example.org"
PAT, OWN_HOST, PROVIDER = "pat@shop.example", "mx.shop.example", "out.provider.example"
FAILED = "Authentication-Results: mx.example.org; dmarc=fail header.from=shop.example\n"


def by_pat(messages, client=OWN_HOST, above=""):
    return [sent_by(raw, PAT, client, above) for raw in messages]


def letter(to=f"Pat <{PAT}>", author=ANN, more=""):
    return f"From: {author}\nTo: someone@example.com,\n {to}\n{more}Subject: Hi\n\nHi\n".encode()


@pytest.fixture
def spammy(site):
    """Mail that is tagged, whoever sends it."""
    messages = site.writer.spam(40)
    judged = site.judged(by_pat(messages))
    return [raw for raw, each in zip(messages, judged, strict=True) if each.verdict.score > 8][:8]


@pytest.mark.parametrize("folder", [".Sent", ".Sent Items.2026", ".Gesendet"])
def test_a_proven_sender_who_was_written_to_is_not_tagged(site, spammy, folder):
    site.put("ann", folder, [letter()])
    site.retrain()
    assert site.tags(by_pat(spammy), ANN) == site.tags(by_pat(spammy), "ann+x@example.org") == 0
    assert site.tags(by_pat(spammy), BOB) == site.tags(by_pat(spammy, PROVIDER), ANN) == 1
    assert site.tags(by_pat(spammy, above=FAILED), ANN) == 1
    stored = b"".join(path.read_bytes() for path in site.home.glob("state/model.recent/*"))
    assert not any(word in stored for word in (b"shop", b"example", b"pat@"))


@pytest.mark.parametrize(
    "reply",
    [
        letter(more="Auto-Submitted: auto-replied\n"),
        letter(more="Precedence: bulk\n"),
        letter(more="Content-Type: multipart/report; report-type=disposition-notification\n"),
        letter(author=PAT),
        letter(to="(" * 5000),
    ],
    ids=["vacation", "bulk", "receipt", "to oneself", "broken"],
)
def test_an_automatic_reply_shows_no_taste(site, spammy, reply):
    site.put("ann", ".Sent", [reply])
    site.retrain()
    assert site.tags(by_pat(spammy), ANN) == 1


def test_a_likely_sender_gets_a_bounded_credit(site, spammy):
    site.put("ann", ".Sent", [letter()])
    site.put("bob", "", by_pat(site.writer.ham(1), PROVIDER))
    site.retrain()
    for client, credit in (PROVIDER, 3), ("mx.other.example", 0):
        ann, cy = (site.judged(by_pat(spammy[:1], client), to)[0].verdict.score for to in (ANN, CY))
        assert cy - ann == pytest.approx(credit)


def test_a_rescue_counts_at_once_and_is_remembered(site, spammy):
    site.report("ham", by_pat(site.writer.spam(1)), "ann")
    for _ in range(2):
        assert site.tags(by_pat(spammy), ANN) == 0 < site.tags(by_pat(spammy), BOB)
        site.retrain()


def test_a_move_out_of_junk_is_a_rescue(site, spammy):
    junk = site.put("cy", ".Spam", by_pat(site.writer.spam(1)))
    site.retrain()
    (path,) = junk.glob("cur/*")
    path = path.rename(site.home / "mail/cy/cur" / path.name)
    for _ in range(2):
        site.retrain()
        assert site.tags(by_pat(spammy), CY) == 0 < site.tags(by_pat(spammy), BOB)
        path.unlink(missing_ok=True)


def test_one_user_keeps_a_newsletter_that_another_junks(site):
    numbers = by_pat(site.writer.series(40, like="ham"))
    upcoming = numbers[30:] + by_pat(site.writer.ham(5))
    site.put("ann", "", numbers[:3])
    site.put("bob", ".Junk", numbers[3:4])
    site.retrain()
    assert site.tags(upcoming, BOB) == 0
    site.put("bob", ".Junk", numbers[4:30])
    assert site.train() == (300, 603)
    assert site.tags(upcoming, ANN) == site.tags(upcoming, CY) == site.tags(upcoming, ANN, BOB) == 0
    assert {round(each.verdict.score, 2) for each in site.judged(upcoming, BOB)} == {5}
    site.report("ham", upcoming[:1], "bob")
    for _ in range(2):
        assert site.tags(upcoming, BOB) == 0
        site.retrain()


def test_two_junkings_count_at_once_but_not_one_twice(site):
    first, second, *later = by_pat(site.writer.ham(8))
    site.report("spam", [first, first], "bob")
    assert "junked" not in {each.reason for each in site.judged(later, BOB)}
    site.report("spam", [second], "bob")
    assert (site.tags(later, BOB), site.tags(later, ANN)) == (1, 0)


@pytest.mark.parametrize(
    ("client", "above", "days", "share"),
    [
        (OWN_HOST, "", 170, 1),
        (PROVIDER, "", 0, 1),
        (OWN_HOST, "", 190, 0),
        ("mx.forger.example", "", 0, 0),
        (PROVIDER, FAILED, 0, 0),
        (OWN_HOST, "X-Spam: Yes\n", 0, 0),
    ],
    ids=["proven", "likely", "expired", "forged", "failed DMARC", "tagged by us"],
)
def test_which_junkings_count(site, client, above, days, share):
    site.put("ann", "", by_pat(site.writer.ham(3), PROVIDER))
    for path in site.put("bob", ".Spam", by_pat(site.writer.ham(2), client, above)).glob("cur/*"):
        os.utime(path, (time.time() - days * 86400,) * 2)
    site.retrain()
    assert site.tags(by_pat(site.writer.ham(5)), BOB) == share


def test_aliases_are_found_but_no_mailbox_is_taken_over(site, spammy):
    site.put("ann", ".Sent", [letter(author="a.smith@example.com"), letter(author=BOB)])
    delivered = by_pat(site.writer.ham(1), above="X-Original-To: Sales@example.org\n")
    claimed = by_pat(site.writer.ham(1))[0].replace(b"From:", b"X-Original-To: x@a.example\nFrom:")
    site.put("ann", "", [*delivered, claimed])
    site.retrain()
    for address in "a.smith@example.com", "sales+eu@example.org", "ann":
        assert site.tags(by_pat(spammy), address) == 0
    assert site.tags(by_pat(spammy), BOB) == site.tags(by_pat(spammy), "x@a.example") == 1


def test_sent_mail_is_read_once(site, spammy, monkeypatch):
    site.put("ann", ".Sent", [letter()])
    monkeypatch.setattr(sent, "_SLACK_SECONDS", 0)
    site.retrain()
    monkeypatch.setattr(sent, "_addresses", None)
    site.retrain()
    assert site.tags(by_pat(spammy), ANN) == 0


def test_sent_mail_is_read_over_imap(site, public, spammy):
    need("dovecot", "openssl", root=True)
    one, two, _ = USERS
    outbox = "namespace inbox {\n  mailbox Away {\n    special_use = \\Sent\n  }\n}\n"
    (password := site.home / "password").write_text(MASTER_PASSWORD)
    with ImapServer(public, more=outbox) as server:
        server.put(one, "Away", [letter(author=one)])
        server.put(one, "INBOX", site.writer.ham(400))
        server.put(two, "Refuse", site.writer.spam(200))
        served = Users(
            site.home,
            users=(),
            mailboxes=[f"imaps://*@127.0.0.1:{server.tls_port}"],
            imap_password_file=password,
            imap_ca_file=server.certificate,
            imap_master_user="boss",
            imap_users_file=server.home / "users",
        )
        served.retrain("--force")
    assert served.tags(by_pat(spammy), one) == 0 < served.tags(by_pat(spammy), two)
