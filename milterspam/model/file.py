"""The model file. Data only: nothing in it is ever run.

    b"milterspam model\\n", format version (4 bytes), length of the description (4 bytes),
    the description in JSON, five arrays of 4 bytes a feature, SHA-256 of all before it

Numbers are little-endian. The same mail and settings give the same bytes.
Formats 1 and 2 are laid out alike. The number keeps a release that lacks `formula.py`'s views
from serving a model whose threshold was set with them.
"""

import hashlib
import json
import math
import os
import stat
import struct

import numpy as np

from ..errors import UserError
from ..reading import Reader
from . import Model, Provenance, Scale

FORMAT_VERSION = 2
_MAGIC = b"milterspam model\n"
_PREAMBLE = struct.Struct(f"<{len(_MAGIC)}sII")
_ARRAYS = {
    "keys": "<u4",
    "weights": "<f4",
    "spreads": "<f4",
    "spam_counts": "<u4",
    "ham_counts": "<u4",
}
_CHECKSUM_BYTES = 32


class MissingModelError(UserError):
    pass


class NewerModelError(UserError):
    pass


class DamagedModelError(UserError):
    """The file was a model once. Training may replace it, unlike a newer or a foreign file."""


def encode(model: Model) -> bytes:
    description = {
        "bias": model.bias,
        "scale": model.scale._asdict(),
        "reader": model.reader._asdict(),
        "provenance": model.provenance._asdict(),
    }
    text = json.dumps(description).encode()
    text += b" " * (-(_PREAMBLE.size + len(text)) % 8)  # numpy is slow on unaligned arrays
    arrays = [getattr(model, name).astype(kind).tobytes() for name, kind in _ARRAYS.items()]
    data = b"".join([_PREAMBLE.pack(_MAGIC, FORMAT_VERSION, len(text)), text, *arrays])
    return data + hashlib.sha256(data).digest()


def decode(data: bytes, name: str) -> Model:
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise UserError(f"{name} is not a milterspam model")
    damaged = DamagedModelError(
        f"{name} is damaged or cut short; run `milterspam rollback` or train again"
    )
    if len(data) < _PREAMBLE.size:
        raise damaged
    _, version, length = _PREAMBLE.unpack_from(data)
    if version > FORMAT_VERSION:
        raise NewerModelError(
            f"{name} is in format {version}, from a newer milterspam; upgrade this one"
        )
    content, checksum = memoryview(data)[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if hashlib.sha256(content).digest() != checksum:
        raise damaged
    try:
        description = json.loads(bytes(content[_PREAMBLE.size :][:length]))
        rows = np.frombuffer(content[_PREAMBLE.size + length :], "<u4").reshape(len(_ARRAYS), -1)
        model = Model(
            **{
                field: row.view(kind)
                for (field, kind), row in zip(_ARRAYS.items(), rows, strict=True)
            },
            bias=description["bias"],
            scale=Scale(**description["scale"]),
            reader=Reader(**description["reader"]),
            provenance=Provenance(**description["provenance"]),
            id=checksum[:3].hex(),
        )
        is_sound = _is_sound(model)
    except (ValueError, KeyError, TypeError):
        raise damaged from None
    if not is_sound:
        raise damaged
    return model


def load(path: str) -> Model:
    """Raises UserError, or OSError for a file that is there but cannot be read."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise UserError(f"{path} is not a file; the model is one file")
    except FileNotFoundError:
        raise MissingModelError(f"there is no model at {path}; run `milterspam train`") from None
    with open(path, "rb") as file:
        return decode(file.read(), path)


def _is_sound(model: Model) -> bool:
    return bool(
        len(model.keys)
        and (model.keys[1:] > model.keys[:-1]).all()
        and np.isfinite(model.weights).all()
        and (model.spreads >= 0).all()
        and all(map(math.isfinite, (model.bias, *model.scale)))
        and model.scale.slope > 0
    )
