"""`rollback`: put the previous model back."""

from argparse import Namespace

from ..model.store import ModelPlace, Store
from .common import say, settings


def run(options: Namespace) -> None:
    store = Store(settings(options).part(ModelPlace))
    with store.locked():
        model = store.roll_back()
    if not options.quiet:
        say(f"Model {model.id} is live again. A running daemon takes it up within two seconds.")
