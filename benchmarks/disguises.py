"""How much of the spam that is caught stays caught in disguise. The good words are real ham's."""

from milterspam.reading import Reader
from tests.rig.disguises import DISGUISES
from tests.rig.mail import message, multipart, scores, tagged

from .corpora import workspace

CORPORA = ("enron1", "chinese-a")
SAMPLE = 300


def survival(space, name):
    rows = space.rows(name)
    cut = len(rows) * 2 // 3
    model = space.trained(rows[:cut])
    unseen = [(is_spam, Reader().content(path.read_bytes())) for is_spam, path in rows[cut:]]
    spam = [content for is_spam, content in unseen if is_spam]
    good = [content.body for is_spam, content in unseen if not is_spam]
    plain = scores(model, [message(content.body, content.subject) for content in spam])
    caught = [content for content, score in zip(spam, plain, strict=True) if score >= 5][:SAMPLE]
    for disguise in DISGUISES.values():
        pairs = zip(caught, good, strict=False)
        yield tagged(
            model,
            [multipart(disguise(c.body, words), subject=c.subject) for c, words in pairs],
        )


def main():
    with workspace(__doc__) as (space, _):
        print(f"| disguise | {' | '.join(CORPORA)} |\n|---|---|---|")
        for name, *shares in zip(DISGUISES, *(survival(space, c) for c in CORPORA), strict=True):
            print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main()
