"""Tell one copy of the code from another, even where both bear the same version number."""

import hashlib
from pathlib import Path


def installed_build() -> str:
    """Of the source files as they are now. The daemon notes it when it starts."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, sources))).hexdigest()[:12]
