"""Read samples into examples: each message's distinct tokens, fingerprint and date."""

import hashlib
import re
from collections.abc import Callable, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import NamedTuple

from ..corrections.parties import Hasher
from ..errors import attempt
from ..mailboxes import wrappers
from ..mailboxes.formats import is_mail, split_header
from ..mailboxes.left_out import LeftOut, Reason, UnreadableError
from ..mailboxes.samples import Evidence, Sample
from ..mailboxes.sources import hang_up
from ..mailboxes.stored import Stored, read_all
from ..parallel import in_batches
from ..reading import Bag, Content, Reader, Tokens
from .cache import Facts, TokenCache

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

_TAG = re.compile(rb"\nX-Spam: Yes\s")
_STATUS = re.compile(rb"\nX-Spam-Status: ([^\n]*)")
_PLUS_ADDRESS = re.compile(rb"\n(?:Delivered-To|X-Original-To|Envelope-To):[^\n@]*\+", re.I)
# Signs in a message's own bytes. A sender can forge them, so they only ever take weight away.
_TAGGED, _PLUS_ADDRESSED, _WRAPPED = 1, 2, 4


class Example(NamedTuple):
    sample: Sample
    fingerprint: str
    date: float | None
    bag: Bag
    parties: bytes = b""  # packed; empty unless it was read with a hasher
    is_tagged: bool = False  # by us


def read_examples(
    samples: Sequence[Sample],
    reader: Reader,
    left_out: LeftOut,
    progress: Progress,
    cache: TokenCache | None = None,
    hasher: Hasher | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Example]:
    known = [cache.get(sample.stored.identity) if cache else None for sample in samples]
    missing = [place for place, facts in enumerate(known) if not facts]
    messages, done = [samples[place].stored for place in missing], 0
    hang_up()  # so that no worker inherits the connection
    for batch in in_batches(partial(_read_batch, reader, hasher), messages, meanwhile):
        for at, outcome in enumerate(batch, done):
            if isinstance(outcome, UnreadableError):
                left_out.add_error(outcome, messages[at].name)
                continue
            known[missing[at]] = outcome
            if cache:
                cache.put(messages[at].identity, outcome)
        done += len(batch)
        progress("Reading", done, len(messages))
    hang_up()
    return [
        Example(
            _founded(sample, facts.signs, left_out),
            facts.fingerprint,
            facts.date,
            Bag.unpack(facts.packed_bag),
            facts.parties,
            bool(facts.signs & _TAGGED),
        )
        for sample, facts in zip(samples, known, strict=True)
        if facts
    ]


def facts_of(reader: Reader, hasher: Hasher, raw: bytes) -> Facts:
    return _facts(reader, hasher, *_open(reader, raw))


def _founded(sample: Sample, signs: int, left_out: LeftOut) -> Sample:
    """The sample, with the evidence that is left once its header is known."""
    evidence = sample.evidence
    if evidence is Evidence.UNTOUCHED and not signs & _TAGGED:
        evidence = Evidence.FILED
    elif evidence is Evidence.ARCHIVED:
        evidence = Evidence.FILED if signs & _PLUS_ADDRESSED else Evidence.VOUCHED
    if not signs & _WRAPPED:
        return sample if evidence is sample.evidence else sample._replace(evidence=evidence)
    # To read a wrapper is not to accept what it wraps.
    if not sample.is_spam and evidence in (Evidence.FILED, Evidence.VOUCHED):
        left_out.add(Reason.WRAPPED_HAM, sample.stored.name)
        evidence = Evidence.OUT_OF_JUNK
    return sample._replace(evidence=evidence, wrapped=True)


def _read_batch(
    reader: Reader, hasher: Hasher | None, messages: Sequence[Stored]
) -> list[Facts | UnreadableError]:
    raws = read_all(messages, reader.max_bytes)
    opened = [
        attempt(_open, reader, raw, content) if isinstance(raw, bytes) else raw
        for raw, content in reader.in_bulk(raws)
    ]
    read = [
        attempt(_facts, reader, hasher, *each) if isinstance(each, tuple) else each
        for each in opened
    ]
    return [_reason(each) if isinstance(each, BaseException) else each for each in read]


def _open(reader: Reader, raw: bytes, content: Content | None = None) -> tuple[Content, int]:
    if not is_mail(raw):
        raise UnreadableError(Reason.NOT_MAIL)
    header, original = b"\n" + split_header(raw)[0], wrappers.unwrapped(raw)
    signs = _TAGGED * _has_our_tag(header) | _WRAPPED * bool(original)
    if original or not content:
        content = reader.content(original or raw)
    return content, signs | _PLUS_ADDRESSED * bool(_PLUS_ADDRESS.search(header))


def _has_our_tag(header: bytes) -> bool:
    """Another filter's verdict is evidence of its own. Only our status names a model."""
    if statuses := _STATUS.findall(header):
        return any(status.startswith(b"Yes") and b" model=" in status for status in statuses)
    return bool(_TAG.search(header))


def _facts(reader: Reader, hasher: Hasher | None, content: Content, signs: int) -> Facts:
    bag, mark = Tokens(content, reader.as_in_paper).bag(), fingerprint(content)
    parties = hasher.parties(content, mark).pack() if hasher else b""
    return Facts(mark, _date(content), signs, parties, bag.pack())


def _reason(error: BaseException) -> UnreadableError:
    if isinstance(error, UnreadableError):
        return error
    return UnreadableError(Reason.READER_FAULT, type(error).__name__)


def fingerprint(content: Content) -> str:
    """Of what the reader is shown, so copies match whatever their route or encoding.

    A few words do not identify a message, so short ones must also share their other tokens.
    """
    shown = f"{content.subject}\0{content.body}".encode(errors="replace").translate(
        None, b" \t\r\n>"
    )
    if len(shown) < 100:
        shown += repr((content.header_passages, sorted(set(content.shape_marks)))).encode()
    return hashlib.sha256(shown).hexdigest()[:24]


def _date(content: Content) -> float | None:
    try:
        parts = parsedate_tz(content.date[:100])
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
