"""Read the YAML file and the flags into a `Config`, naming the line of any slip."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any

from ..address import Address
from ..errors import UserError
from .settings import SETTINGS, Config
from .values import RecipientRules, closest, without_password

DEFAULT_FILE = "/etc/milterspam/milterspam.yaml"


def load(path: str | None, flags: Mapping[str, str] | None = None) -> Config:
    """The defaults, under the file (if there is one), under the flags."""
    path = path or (DEFAULT_FILE if os.path.lexists(DEFAULT_FILE) else None)
    return Config(**(_read(path) if path else {}) | parse_flags(flags or {}))


def parse_flags(flags: Mapping[str, str]) -> dict[str, Any]:
    def parsed(key: str, given: str | list[str]) -> Any:
        if isinstance(given, list):
            return tuple(parsed(key, text) for text in given)
        return _parse(key, given, "--" + key.replace("_", "-"))

    return {key: parsed(key, given) for key, given in flags.items()}


def _parse(key: str, text: str, where: str) -> Any:
    if SETTINGS[key].default in (None, "") and text.strip().lower() == "none":
        return SETTINGS[key].default
    try:
        return SETTINGS[key].metadata["parse"](text.strip())
    except ValueError as error:
        raise UserError(f"{where}: {without_password(text)!r} {error}") from None


def _read(path: str) -> dict[str, Any]:
    """Values are taken as typed: YAML's own guesses would read 0660 as 432 and `no` as false."""
    import yaml

    with open(path, "rb") as file:
        try:
            document = yaml.compose(file.read(), yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            where = f"{path}, line {mark.line + 1 if mark else '?'}"
            hint = _likely_cause(mark.buffer or "", mark.line) if mark else ""
            raise UserError(f"{where}: not valid YAML: {error.problem}{hint}") from None
        except yaml.YAMLError as error:
            raise UserError(
                f"{path}: save it as UTF-8 text: {str(error).splitlines()[0]}"
            ) from None
    if document is None or document.tag.endswith(":null"):
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise UserError(
            f"{path}: expected lines of the form `key: value`, with a space after the colon"
        )
    return _values(document, tuple(SETTINGS), path)


def _values(mapping: Any, keys: tuple[str, ...], path: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, node in mapping.value:
        key, where = str(name.value), f"{path}, line {name.start_mark.line + 1}"
        if key in SETTINGS and key not in keys:
            raise UserError(f"{where}: {key} is for the whole site; here go {', '.join(keys)}")
        if key not in keys:
            nearest = closest(key, keys)
            raise UserError(
                f"{where}: unknown key {without_password(key)!r}; did you mean {nearest}?"
            )
        if key in values:
            raise UserError(f"{where}: {key} is set twice; keep one")
        if key == "recipients":
            values[key] = _recipients(node, path)
        else:
            values[key] = _value(key, node, f"{where}: {key}")
    return values


def _recipients(mapping: Any, path: str) -> tuple[RecipientRules, ...]:
    def entries(node: Any) -> Any:
        if node.id == "mapping" or node.tag.endswith(":null") or not node.value:
            return node.value if node.id == "mapping" else []
        raise UserError(
            f"{path}, line {node.start_mark.line + 1}: under recipients go addresses or "
            '"@domains", each with a colon and with its own keys indented below it, and no dashes'
        )

    found: dict[str, RecipientRules] = {}
    for name, node in entries(mapping):
        where = f"{path}, line {name.start_mark.line + 1}: recipients"
        if name.value in RecipientRules._fields[1:]:
            raise UserError(f"{where}: {name.value} goes below an address; indent it further")
        whom = _parse("recipients", str(name.value), where)
        if whom in found:
            raise UserError(f"{where}: {whom} is set twice; keep one")
        if node.tag.endswith(":null"):  # rules that lost their indent would hold for the whole site
            raise UserError(f"{where}: {whom} has no rules; indent them below it, or take it out")
        own = _values(node, RecipientRules._fields[1:], path) if entries(node) else {}
        for key, value in entries(node):
            if own[key.value] is None and not value.tag.endswith(":null"):
                own[key.value] = math.inf
        found[whom] = RecipientRules(whom, **own)
    return tuple(found.values())


def _likely_cause(text: str, line: int) -> str:
    if "\xa0" in text:
        return "; the file holds no-break spaces, as pasted text does: retype them as plain spaces"
    if re.match(r" *\t", text.splitlines()[line]):
        return "; indent with spaces, not tabs"
    if re.search(r"[\s\[,][@*]", text.splitlines()[line]):
        return "; put quotes around a value that starts with @ or *"
    return ""


def _value(key: str, node: Any, where: str) -> Any:
    default = SETTINGS[key].default
    takes_list = isinstance(default, tuple) and not isinstance(default, Address)
    if node.tag.endswith(":null"):
        return () if takes_list else default
    items = node.value if takes_list and node.id == "sequence" else [node]
    if any(item.id != "scalar" for item in items):
        shape = "a list of plain values" if takes_list else "one plain value"
        raise UserError(f"{where} takes {shape}; put quotes around text with [, {{ or a colon")
    parsed = tuple(_parse(key, item.value, where) for item in items)
    return parsed if takes_list else parsed[0]
