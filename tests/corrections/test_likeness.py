import numpy as np
import pytest

from milterspam.corrections.likeness import Likeness
from milterspam.model.file import load
from milterspam.reading.bag import FIRST_LINES, REST
from tests.rig.mail import Writer, bundled


@pytest.mark.parametrize("count", [1, 300])
def test_it_is_the_mean_of_two_cosines(shared_model, count):
    model = load(str(shared_model))
    messages = 1 + model.provenance.spam + model.provenance.ham
    holders = dict(zip(model.keys.tolist(), model.spam_counts + model.ham_counts, strict=True))

    def cosine(first, second, zone):
        one, other = (set(bag.keys[bag.zones <= zone].tolist()) for bag in (first, second))
        shared, *sizes = (
            sum(np.log(messages / (1 + holders.get(key, 0))) for key in keys)
            for keys in (one & other, one, other)
        )
        return shared / np.sqrt(sizes[0] * sizes[1])

    probe, *bags = (model.reader.read(raw).bag() for raw in bundled("spam") + Writer().ham(300))
    likeness = Likeness(model, bags := bags[:count])
    for bag in probe, bags[-1]:
        plain = [np.sqrt(cosine(bag, b, FIRST_LINES) * cosine(bag, b, REST)) for b in bags]
        assert likeness.of(bag) == pytest.approx(plain, abs=1e-4)
