import pytest
from hypothesis import given
from hypothesis import strategies as st

from milterspam.reading import Reader
from tests.rig.mail import HAM, SPAM, tokens

ID = "mx.example.org"
CLIENT = "Received: from x (mail.{} [192.0.2.1]) by mx.example.org\n"
DKIM, SPF = "dkim=pass header.d=example.net", "spf=pass smtp.mailfrom=a@example.net"


def headed(*values, more=""):
    """Its From is at example.net."""
    return ("".join(f"Authentication-Results: {v}\n" for v in values) + more).encode() + HAM


def standing(raw):
    origin = Reader(authserv_id=ID).content(raw).origin
    return "failed" if origin.has_failed else "proven" if origin.is_proven else ""


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([f"{ID}; {DKIM}"], "proven"),
        ([f"{ID}; {SPF}"], "proven"),
        (['MX.Example.org 1;\n\tDKIM = Pass (a; b) header.i="@a.example.net";'], "proven"),
        ([f"{ID}/4F2A; dmarc=pass (p=none) header.from=example.net"], "proven"),
        ([f"{ID}; spf=none; dkim=fail header.d=a.example; {DKIM}; dmarc=none"], "proven"),
        ([f"{ID}; dmarc=none", f"{ID}; spf=none", f"{ID}; {DKIM}"], "proven"),
        ([f"{ID}.evil.example; {DKIM}"], ""),
        ([f"other.example; {DKIM} {ID}"], ""),
        ([f"{ID}; dkim=pass header.d=evil.example header.i=@example.net"], ""),
        ([f"{ID}; dkim=none", f"{ID}; {DKIM}"], ""),
        ([f"{ID}; spf=none (; {DKIM} )"], ""),
        ([f'{ID}; spf=none smtp.mailfrom="; {DKIM} "@evil.example'], ""),
        ([f"{ID}; dmarc=none", f'{ID}; {SPF}; {DKIM} "@evil.example'], ""),
        ([f"{ID}; dmarc=none header.from=x; {DKIM}"], ""),
        (["other.example; dmarc=fail", f"{ID}; {DKIM}"], "failed"),
        (["spf=none; dmarc=fail action=oreject header.from=a.example.net;compauth=fail"], "failed"),
        ([f"{ID}; {DKIM}", "list.example; dmarc=fail header.from=poster.example"], "proven"),
        (["other.example; arc=pass (dmarc=fail); spf=fail"], ""),
    ],
)
def test_what_the_fields_prove(values, expected):
    assert standing(headed(*values)) == expected


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("i=a=3Db.c@example.net ", "proven"),
        ("i=a@exam\n ple.net", "proven"),
        ("i=a=20b=3Dc@example.net", "failed"),
        ("s=a b=c", "failed"),
    ],
)
def test_a_signature_that_could_have_written_the_field_is_a_failure(tag, expected):
    assert standing(headed(f"{ID}; {DKIM}", more=f"DKIM-Signature: b=AA==; {tag}\n")) == expected


def test_without_an_id_a_pass_changes_nothing():
    assert tokens(headed(f"{ID}; {DKIM}", f"; {DKIM}")) == tokens(HAM)


def test_a_signature_earns_credit_only_if_something_vouches_for_it():
    signature, credit = (
        "DKIM-Signature: d=example.net\n",
        {"dkim:example.net", "dkim:sender's site"},
    )
    assert credit <= tokens(headed(f"{ID}; {DKIM}", more=signature), authserv_id=ID)
    assert credit <= tokens(headed(more=CLIENT.format("example.net") + signature))
    junk, plain = (Reader().content(headed(more=more)) for more in (signature, ""))
    assert junk.header_marks == plain.header_marks
    assert junk.hidden_marks == ["claimed-dkim:example.net"]


def test_an_unproven_author_has_only_the_credit_of_that_client():
    found = tokens(headed(more=CLIENT.format("provider.example")), authserv_id=ID)
    assert "from:sender@example.net via provider.example" in found
    assert not {"from:sender@example.net", "from:example.net"} & found


@given(st.lists(st.sampled_from([*';()"\\=@ ', ID, "dmarc=fail", "dkim=fail", DKIM, "header.d="])))
def test_by_default_no_field_lowers_the_score(judge, pieces):
    field = f"Authentication-Results: {''.join(pieces)}\n".encode()
    assert judge(field + SPAM).score >= judge(SPAM).score - 1e-4
