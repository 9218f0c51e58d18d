"""What several commands share: their settings, their input, and printing."""

import contextlib
import io
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator

from .. import config
from ..errors import UserError, printable
from ..mailboxes.formats import unwrap
from ..mailboxes.left_out import Concern, LeftOut, UnreadableError
from ..mailboxes.mbox import holds_several


def flags_of(options: Namespace) -> dict[str, str]:
    given = vars(options).items()
    return {key: text for key, text in given if key in config.SETTINGS and text is not None}


def settings(options: Namespace) -> config.Config:
    return config.load(options.config, flags_of(options))


def say(*lines: str) -> None:
    """Lines may hold text from a message."""
    print("".join(f"{printable(line)}\n" for line in lines), end="")


def warn(*lines: str) -> None:
    for line in lines:
        print(f"milterspam: {printable(line)}", file=sys.stderr, flush=True)


def standard_input(most: int) -> bytes:
    data = sys.stdin.buffer.read(most + 1)
    while sys.stdin.buffer.read(2**20):  # the writer must not meet a closed pipe
        pass
    try:
        raw = unwrap(io.BytesIO(data), data, most + 1)
    except UnreadableError as error:
        raise UserError(f"standard input: {error}") from None
    if holds_several(raw):
        warn(
            "standard input is taken as one message, but looks like an mbox; give its path instead"
        )
    return raw


def passed_over(left_out: LeftOut) -> list[str]:
    return [
        f"passed over {reason.counted(count)}"
        for reason, count in left_out.counts.items()
        if reason.concern is not Concern.ROUTINE
    ]


def left_out_lines(left_out: LeftOut) -> list[str]:
    lines = []
    for reason, count in left_out.counts.most_common():
        names = left_out.names.get(reason, [])
        listed = names and f" ({', '.join(names)}{', ...' * (count > len(names))})"
        lines.append(f"  {reason.counted(count)}{listed or ''}")
    return ["Left out:", *lines] if lines else []


@contextlib.contextmanager
def progress(options: Namespace) -> Iterator[Callable[[str, int, int], None]]:
    """One line that rewrites itself, on a terminal only."""
    is_shown = sys.stderr.isatty() and not options.quiet

    def show(text: str) -> None:
        if is_shown:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    try:
        yield lambda stage, done, total: show(f"{stage}: {done:,} of {total:,}")
    finally:
        show("")
