"""Who a message is from, as far as the way by which it reached us lets that be believed."""

import re

from .judgement import Envelope, Via
from .model import Clue, Model
from .reading import Content
from .reading.addresses import only_address
from .reading.authentication import Origin
from .reading.credit import failure_mark
from .reading.words import mark_keys
from .rules import Suspect

_FAILURE_POINTS = 4.0
_ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]++@[\w.-]++")
_MOST_AUTHORS = 20


def origin_of(content: Content, envelope: Envelope) -> Origin:
    """The reader passes over a client on a private network, and believes the next Received line.

    In stored mail the site wrote that line. In a milter, the client may have made it up.
    """
    if envelope.via is Via.MILTER and not f".{envelope.client_name.lower()}".endswith(
        f".{content.origin.client_site}"
    ):
        return content.origin._replace(client_site="")
    return content.origin


def suspect_in(content: Content, envelope: Envelope) -> Suspect:
    """Any claim can get a message blocked, but only a proven From can get it allowed."""
    origin, sender = origin_of(content, envelope), envelope.sender
    return_path = "@".join(only_address(content.fields.raw("return-path")[:400])).strip("@")
    if envelope.via is Via.STORE:
        sender = sender or return_path
    authors = [origin.address] if origin.address else _ADDRESS.findall(content.author)
    claimed = [sender or return_path * (envelope.via is Via.SPAMD), *authors[:_MOST_AUTHORS]]
    is_proven = origin.is_proven and envelope.via is not Via.SPAMD  # where no field is ours
    vouched_for = [] if origin.has_failed else [sender, origin.address * is_proven]
    return Suspect.of(vouched_for, claimed)


def failure_clue(origin: Origin, model: Model) -> Clue:
    """What a DMARC failure costs. Few sites have enough failures for training to weigh them.

    It is paid by the share of spam among the failures that the same client brought, counting this
    one as spam. So a list or a forwarder that has brought good mail is soon let off.
    """
    key = mark_keys([failure_mark(origin)], is_header=True)[0]
    place = min(int(model.keys.searchsorted(key)), len(model.keys) - 1)
    spam = ham = 0
    if model.keys[place] == key:
        spam, ham = int(model.spam_counts[place]), int(model.ham_counts[place])
    return Clue("(it failed DMARC)", _FAILURE_POINTS * (spam + 1) / (spam + ham + 1), spam, ham)
