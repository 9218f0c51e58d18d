"""Behind real OpenDKIM and OpenDMARC. test_verifiers.py runs this in namespaces of its own."""

import contextlib
import re

import pytest

from milterspam.reading import Reader
from tests.rig import mail
from tests.rig.manual import blocks
from tests.rig.mtas import SENDMAIL, Postfix, Sendmail
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, check, run
from tests.rig.verifiers import BANKS_ADDRESS, dns, verifiers

OPENDKIM, OPENDMARC, MAIN_CF, SENDMAIL_MC, _ = blocks("senders.md", "OpenDKIM and OpenDMARC")
MILTERS = MAIN_CF.partition(" = ")[2].strip()
ID = "mx.example.org"
OURS = f"Authentication-Results: {ID}"
DKIM, SPF, DMARC = "dkim=pass header.d=@", "spf=pass smtp.mailfrom=@", "dmarc=pass header.from=@"
SIGNED = "DKIM-Signature: v=1; a=rsa-sha256; d=evil.example; s=s; h=from; bh=AAAA; b=AAAA; i="
FORGED = [
    "X-Nothing: forged",
    *(f"{OURS}; {result}" for result in (DKIM, SPF, DMARC)),
    "\n".join([f"{OURS}; {DKIM}; {SPF}; {DMARC}"] * 4),
    f"{OURS}; {DKIM}; {SPF}; {DMARC}; which OpenDKIM cannot parse",
    f"Authentication-Results : {ID}/1; {SPF}; {DMARC}",
    "Received-SPF: pass (x) identity=mailfrom; envelope-from=a=40@; client-ip=192.0.2.1",
    f"{SIGNED}=40evil.example=3B=20dkim=3Dpass=20header.d=3D@=20header.s=3Da.evil.example",
    f"{SIGNED}=40evil.example=3\n Bdkim=3Dpass=20header.i=3D=40@=20x.y=3Da.evil.example",
]


def letter(domain, text=mail.HAM_TEXT, forged=""):
    forged = forged and forged.replace("@", domain).replace("=40", "@") + "\n"
    dated = "Date: Mon, 4 Jan 2027 10:00:00 +0000\nMessage-ID: <1@example.net>\n"
    head = f"{forged}From: news@{domain}\nTo: user@example.org\n{dated}Subject: News\n"
    return f"{head}\n{text}\n".encode()


def signed(mta, raw):
    with mta.connect(remote=False) as client:
        stored = mta.pass_through(raw, client=client)
    return re.search(rb"DKIM-Signature:.*\n(\s.*\n)*", stored)[0] + raw


def status(stored):
    return re.search(rb"(?m)^X-Spam-Status: (.*)", stored)[1].decode()


def score(stored):
    return float(re.search(r"score=(\S+)", status(stored))[1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with dns(folder := tmp_path_factory.mktemp("verifiers")):
        yield folder


@pytest.fixture
def serve(model, tmp_path):
    common = {"model": model, "socket": "inet:127.0.0.1:8895", "trusted_networks": ["127.0.0.1"]}
    with contextlib.ExitStack() as stack:
        yield lambda **more: stack.enter_context(Daemon(tmp_path, **common | more))


@pytest.fixture(params=["Postfix", "Sendmail"])
def mta(request, folder):
    """Set up as the manual says."""
    if request.param == "Sendmail":
        need(str(SENDMAIL), "m4")
    lines = SENDMAIL_MC + (REPO / "etc/sendmail.mc").read_text()
    with (
        verifiers(folder, OPENDKIM, OPENDMARC),
        Postfix(MILTERS) if request.param == "Postfix" else Sendmail(lines) as server,
    ):
        yield server


def test_a_true_pass_allows_and_no_forged_one_does(mta, serve):
    serve(authserv_id=ID, allowed_senders=["@bank.example", "@shop.example"])
    for domain in "bank.example", "shop.example":
        assert "state=allowed" in status(mta.pass_through(signed(mta, letter(domain))))
        for forged in FORGED:
            assert "allowed" not in status(mta.pass_through(letter(domain, forged=forged))), forged
        sender = f'<"a@{domain}; dkim=pass header.d={domain} x"@evil.example>'
        assert "allowed" not in status(mta.pass_through(letter(domain), sender=sender))


def test_no_forged_pass_hides_a_failure(folder, serve):
    """Under Postfix alone: Sendmail's client is on loopback, which passes any SPF record."""
    serve(allowed_senders=["@bank.example"])
    with verifiers(folder, OPENDKIM, OPENDMARC), Postfix(MILTERS) as mta:
        for forged in FORGED:
            phishing = letter("bank.example", mail.SPAM_TEXT, forged)
            assert status(mta.pass_through(phishing, sender="a@bank.example"))[:3] == "Yes", forged


def test_by_default_no_forged_pass_helps(folder, serve):
    serve(allowed_senders=["@bank.example", "@shop.example"])
    with verifiers(folder), Postfix(MILTERS) as mta:
        for domain in "bank.example", "shop.example":
            plain, *others = (mta.pass_through(letter(domain, forged=f)) for f in FORGED[:7])
            assert "allowed" not in status(plain)
            assert {status(stored) for stored in others} == {status(plain)}


def test_an_exact_forgery_lacks_the_credit_and_the_stored_copy_scores_alike(
    folder, serve, model, tmp_path
):
    with verifiers(folder, OPENDKIM, OPENDMARC), Postfix(MILTERS) as mta:

        def genuine(domain, text):
            raw = signed(mta, letter(domain, text))
            with mta.connect(name="out.provider.example", address=BANKS_ADDRESS) as client:
                return mta.pass_through(raw, client=client, sender=f"news@{domain}")

        daemon = serve(authserv_id=ID)
        domains, texts = ("bank.example", "shop.example"), mail.Writer().words(8)
        known = [genuine(domain, f"Your statement {text}") for domain in domains for text in texts]
        ham = mail.maildir(tmp_path / "known", known)
        run("train", *mail.BUNDLED, "--ham", ham, "--config", daemon.config, "--force")
        daemon.__exit__()
        daemon = serve(authserv_id=ID)
        for domain, least_gap in zip(domains, (4, 0.2), strict=True):
            true = genuine(domain, "Your statement is ready")
            forgery = mta.pass_through(letter(domain, "Your statement is ready"))
            assert score(true) < min(5, score(forgery) - least_gap)
            credit = {f"from:news@{domain}", f"from:{domain}", f"dkim:{domain}"}
            assert credit <= mail.tokens(true, authserv_id=ID)
            assert not credit & mail.tokens(forgery, authserv_id=ID)
            for stored in true, forgery:
                (line,) = check(model, "--config", daemon.config, "-", input=stored)
                assert line["score"] == pytest.approx(score(stored), abs=0.1)


def test_as_debian_ships_them_a_forged_pass_stands(folder):
    """Which is why `authserv_id` is not set by default."""
    with verifiers(folder), Postfix(MILTERS) as mta:
        stored = mta.pass_through(
            letter("bank.example", forged=f"{OURS}; {SPF}"), sender="a@bank.example"
        )
    assert Reader(authserv_id=ID).content(stored).origin.is_proven
