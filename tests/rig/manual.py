"""The manual's code blocks, so that tests can follow it word for word."""

import re

from .processes import REPO


def blocks(page, heading):
    section = (REPO / "docs" / page).read_text().partition(f"\n## {heading}\n")[2]
    return re.findall(r"```\w*\n(.*?)```", section.partition("\n## ")[0], re.DOTALL)
