"""Parse, call, print. Each command's module is imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..errors import UserError, describe, printable
from .parser import build_parser


def run() -> NoReturn:
    # Our arrays are small: BLAS threads would cost start-up time and make results vary.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for stream in sys.stdout, sys.stderr:
        if stream:
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    os._exit(
        main(sys.argv[1:])
    )  # tearing the interpreter down would take longer than most commands


def main(arguments: Sequence[str]) -> int:
    options = build_parser().parse_args(arguments)
    try:
        try:
            gc.disable()  # importing makes no garbage, and much for the collector to walk
            command = import_module(f"{__name__}.{options.command}")
            gc.freeze()
            gc.enable()
            status: int = command.run(options) or 0
        finally:
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except (UserError, OSError, MemoryError) as error:
        lines = map(printable, describe(error).split("\n"))
        print("milterspam:", "\n".join(lines), file=sys.stderr, flush=True)
        return 1
