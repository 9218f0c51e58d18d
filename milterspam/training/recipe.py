"""The settings that shape a model."""

from typing import NamedTuple

from ..reading import Reader


class Recipe(NamedTuple):
    selector: str
    features: int
    weights: str
    ham_budget: float
    max_message_bytes: int
    subject_tag: str
    authserv_id: str

    @property
    def is_papers(self) -> bool:
        return self.weights == "plain"

    @property
    def settings(self) -> dict[str, str | float]:
        """Those under which two models' errors can be compared."""
        names = "selector", "features", "weights", "ham_budget"
        return {name: getattr(self, name) for name in names}

    @property
    def reader(self) -> Reader:
        return Reader(self.is_papers, self.max_message_bytes, self.subject_tag, self.authserv_id)
