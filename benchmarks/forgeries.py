"""What a DMARC failure costs a forger, and what it costs mailing lists.

A model learns two thirds of a corpus, in which some share of the lists' mail is given a reported
failure. Of the rest, all list mail fails; so do copies of known senders' mail that come through a
spammer's relays, with their own text or with the spammer's.
"""

import random
import re

import numpy as np

from milterspam.reading import Reader
from tests.rig.mail import scores

from .corpora import workspace

FAILURE = b"Authentication-Results: mx.example.org; dmarc=fail\n"
SHARES = (0, 0.003, 0.03, 0.3)
_RECEIVED = re.compile(rb"^received:.*\n(?:[ \t].*\n)*", re.I | re.M)
_MATTER = re.compile(rb"^(?:subject|content-[\w-]+):.*\n(?:[ \t].*\n)*", re.I | re.M)


def halves(path):
    raw = re.sub(rb"\AFrom .*\n", b"", path.read_bytes().replace(b"\r\n", b"\n"))
    head, _, body = raw.partition(b"\n\n")
    return head + b"\n", b"\n" + body


def is_list_mail(is_spam, head):
    return not is_spam and re.search(rb"(?im)^(list-id|mailing-list):", head)


def author(head):
    return Reader().content(head).sender


def cases(learned, rest):
    known = {author(head) for is_spam, head, _ in learned if not is_spam}
    lists, exact, phishing = [], [], []
    spam = [(head, body) for is_spam, head, body in rest if is_spam]
    for number, (is_spam, head, body) in enumerate(rest):
        if is_list_mail(is_spam, head):
            lists.append(head + body)
        elif not is_spam and author(head) in known:
            their_head, their_body = spam[number % len(spam)]
            forged = b"".join(_RECEIVED.findall(their_head)) + _RECEIVED.sub(b"", head)
            exact.append(forged + body)
            matter = b"".join(_MATTER.findall(their_head))
            phishing.append(_MATTER.sub(b"", forged) + matter + their_body)
    return {"list mail": lists, "exact forgeries": exact, "spam under a known name": phishing}


def main():
    seeds = {"type": int, "default": 3}
    with workspace(__doc__, seeds=seeds) as (space, options):
        rows = [(is_spam, *halves(path)) for is_spam, path in space.rows("spamassassin")]
        cut = len(rows) * 2 // 3
        kinds = cases(rows[:cut], rows[cut:])
        names = (f"{name} ({len(raws)})" for name, raws in kinds.items())
        print("Tagged, without a reported failure and with one; and the mean rise in score.\n")
        print(f"| list mail failing in training | {' | '.join(names)} |\n|---|---|---|---|")
        for share in SHARES:
            results = []
            for seed in range(options.seeds if share else 1):
                chance = random.Random(seed)
                fails = [is_list_mail(s, h) and chance.random() < share for s, h, _ in rows[:cut]]
                model = space.trained(
                    (is_spam, FAILURE * bool(fail) + head + body)
                    for fail, (is_spam, head, body) in zip(fails, rows, strict=False)
                )
                results.append([effect(model, raws) for raws in kinds.values()])
            cells = (f"{a:.1%} to {b:.1%}; {rise:+.1f}" for a, b, rise in np.mean(results, 0))
            print(f"| {share:.1%} | {' | '.join(cells)} |", flush=True)


def effect(model, raws):
    before, after = scores(model, raws), scores(model, [FAILURE + raw for raw in raws])
    return np.mean(before >= 5), np.mean(after >= 5), np.mean(after - before)


if __name__ == "__main__":
    main()
