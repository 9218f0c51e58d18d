"""The one kind of error that is shown to a person in place of a traceback."""


class UserError(Exception):
    """Trouble that the administrator can mend. The text names the cause and, if known, the cure."""


def describe(error: BaseException) -> str:
    """One plain line, without Python's `[Errno 2]` dressing."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


def printable(text: str) -> str:
    """Keep text from a message or a file name from steering a terminal or forging a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
