"""Chromium as the judge of what can be seen in a page.

Pages may be real phishing. Their scripts are off, a policy forbids every fetch, and the browser
runs in a network namespace of its own, which has no network.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-judge'"
_NO_NETWORK = ("unshare", "--net", "--map-root-user")
_CHROMIUM = ("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom")


def seen_texts(pages):
    """The visible text of each page, from one run of the browser."""
    data = json.dumps(pages).replace("<", "\\u003c")
    script = Path(__file__).with_suffix(".js").read_text()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        judge = Path(folder) / "judge.html"
        judge.write_text(
            f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f'<body><script nonce="judge">const PAGES = {data};\n{script}</script>'
        )
        command = [*_NO_NETWORK, *_CHROMIUM, f"--user-data-dir={folder}/profile", judge.as_uri()]
        printed = subprocess.run(command, capture_output=True, text=True, check=True, timeout=900)
    return json.loads(unquote(re.search(r"<html>(%5B[^<]*)", printed.stdout)[1]))
