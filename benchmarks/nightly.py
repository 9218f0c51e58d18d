"""A first `train` beside the next night's, when 1% of the mail is new. In CPU time."""

import resource

from tests.rig.site import Site

from . import load
from .corpora import workspace

CORPORA = "spamassassin", "enron1", "enron2"
USERS = 20


def deliver(site, rows):
    for user in range(USERS):
        own = rows[user::USERS]
        site.put(f"user{user}", "", [raw for is_spam, raw in own if not is_spam])
        site.put(f"user{user}", ".Junk", [raw for is_spam, raw in own if is_spam])


def training_seconds(site):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    site.run("train", "--quiet")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with workspace(__doc__, messages={"type": int, "default": 20_000}) as (space, options):
        rows = [row for name in CORPORA for row in space.rows(name)]
        rows, old = list(load.varied(rows, options.messages)), options.messages * 99 // 100
        site = Site(space.folder())
        deliver(site, rows[:old])
        first = training_seconds(site)
        deliver(site, rows[old:])
        nightly = training_seconds(site)
        size = (site.home / "state/model.cache").stat().st_size
        print(
            f"{options.messages:,} messages: first {first:.1f} s, nightly {nightly:.1f} s "
            f"({nightly / first:.0%}); cache {size / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
