"""`serve`: the milter, in the foreground."""

from argparse import Namespace

from ..milter.service import Service
from ..milter.supervisor import serve
from .common import settings


def run(options: Namespace) -> None:
    serve(Service(lambda: settings(options)))
