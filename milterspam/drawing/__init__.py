"""The look that the console and `evaluate --report` share: a style sheet, and charts."""

from pathlib import Path


def style_sheet() -> str:
    return Path(__file__).with_name("style.css").read_text(encoding="utf-8")
