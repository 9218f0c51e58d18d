"""A fair share before any cut: a limit takes from whoever has the most."""

import heapq
from collections import defaultdict
from collections.abc import Sequence


def beyond_share(owners: Sequence[str], sizes: Sequence[int], room: int) -> set[int]:
    """The places to give up so that the rest fits. Each owner's earlier places go first."""
    excess = sum(sizes) - room
    if excess <= 0:
        return set()
    places: dict[str, list[int]] = defaultdict(list)
    for place in reversed(range(len(owners))):
        places[owners[place]].append(place)
    largest = [(-sum(sizes[place] for place in own), owner) for owner, own in places.items()]
    heapq.heapify(largest)
    cut = set()
    while excess > 0:
        held, owner = largest[0]
        cut.add(place := places[owner].pop())
        excess -= sizes[place]
        heapq.heapreplace(largest, (held + sizes[place], owner))
    return cut
