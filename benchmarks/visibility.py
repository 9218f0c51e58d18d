"""Do we read the words that Chromium shows? Over the shown HTML part of modern-a's messages.

Both texts are unmasked and cut into words. A message agrees when the words that only one side
has are at most 2% of the distinct words of both; it is the same when there is no such word.
"""

import re

from milterspam.reading import Reader, limits
from milterspam.reading.disguises import unmask
from milterspam.reading.mime import Message
from tests.rig.browser import seen_texts
from tests.rig.mail import html

from .corpora import workspace

BATCH = 400
TOLERANCE = 0.02


def page_of(path):
    shown = Message(path.read_bytes()).parts.shown
    texts = (part.text(limits.DECODED_BYTES, []) for part in shown)
    return next((text for text, is_html in texts if is_html), None)


def words(text):
    text = " ".join(unmask(text).split())[: limits.PART_CHARS]
    return set(re.findall(r"\w+", text.lower()))


def main():
    listing = {"action": "store_true", "help": "name each message that disagrees"}
    with workspace(__doc__, list=listing) as (space, options):
        pages = {path: page for _, path in space.rows("modern-a") if (page := page_of(path))}
        batches = (list(pages.values())[at : at + BATCH] for at in range(0, len(pages), BATCH))
        seen = [text for batch in batches for text in seen_texts(batch)]
        same = agreeing = 0
        for (path, page), text in zip(pages.items(), seen, strict=True):
            ours, theirs = words(Reader().content(html(page)).body), words(text)
            same += ours == theirs
            agreeing += (agrees := len(ours ^ theirs) <= TOLERANCE * len(ours | theirs))
            if options.list and not agrees:
                print(path.name, "ours:", *sorted(ours - theirs)[:8], end=" ")
                print("| Chromium's:", *sorted(theirs - ours)[:8])
        print(f"{len(pages)} messages: {agreeing / len(pages):.1%} agree", end=", ")
        print(f"{same / len(pages):.1%} are the same word for word")


if __name__ == "__main__":
    main()
