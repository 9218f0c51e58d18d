"""Spread work over the cores, with results in order."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 8
_LARGEST_BATCH = 256
_SMALLEST_BATCH = 32
_job: tuple[Callable[[Any], Any], Sequence[Any]]  # inherited by fork, so it need not be pickled


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_PROCESSES)


def in_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[Result]:
    """`meanwhile` runs in this process once the others are busy."""
    size = max(_SMALLEST_BATCH, min(_LARGEST_BATCH, len(items) // (16 * cores())))
    batches = [slice(start, start + size) for start in range(0, len(items), size)]
    if len(batches) < 8 or cores() == 1:
        yield from (work(items[batch]) for batch in batches)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    global _job
    _job = work, items
    pool = ProcessPoolExecutor(cores(), get_context("fork"), _end_with_parent)
    try:
        results = pool.map(_run, batches)
        meanwhile()
        yield from results
    except BrokenProcessPool:
        raise UserError("a process that was reading mail was killed; is memory short?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _run(batch: slice) -> Any:
    work, items = _job
    return work(items[batch])


def _end_with_parent() -> None:
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
