"""Marks for who a message says it is from. They can excuse it only so far as something vouches.

A claim that nothing vouches for goes among the hidden marks, under a name of its own: there it can
only count against the message, and forgeries do not spoil the name of the sender whom they copy.
"""

from collections.abc import Sequence

from .authentication import Origin, Results


def failure_mark(origin: Origin) -> str:
    """Lists and forwarders break DMARC, so what a failure means depends on who brought the mail."""
    return f"dmarc-failed:via {origin.via}"


def author_marks(origin: Origin, has_verifiers: bool, shown: list[str], hidden: list[str]) -> None:
    """Without verifiers, too few authors are proven to doubt the rest."""
    names = f"from:{origin.address or '@'}", f"from:{origin.site}"
    if origin.has_failed:
        hidden += failure_mark(origin), *(f"claimed-{name}" for name in names)
    elif not has_verifiers:
        shown += names
    elif origin.is_proven:
        shown += *names, "auth:proven"
    else:
        shown += *(f"{name} via {origin.via}" for name in names), "auth:unproven"


def signer_marks(
    origin: Origin, signers: Sequence[str], results: Results, shown: list[str], hidden: list[str]
) -> None:
    """`signers` are the sites that the DKIM-Signature fields name."""
    vouched_for = {origin.client_site, origin.site if origin.is_proven else ""}
    for method, outcome, site in results.own:
        shown.append(f"auth:{method}={outcome}")
        if method == "dkim" and outcome == "pass":
            vouched_for.add(site)
    hidden += (f"auth-failed:{failure.method}" for failure in results.failures)
    for signer in signers:
        if signer in vouched_for and signer:
            relation = "sender's site" if signer == origin.site else "another site"
            shown += "has:dkim-signature", f"dkim:{signer}", f"dkim:{relation}"
        else:
            hidden.append(f"claimed-dkim:{signer}")
