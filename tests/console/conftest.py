import shutil

import pytest

from tests.rig.needs import need


@pytest.fixture(scope="package")
def chromium():
    need("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(chromium):
    """A test fails if its pages break their policy, or ask anything of another host."""
    trouble = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda line: "Policy" in line.text and trouble.append(line.text))
        own = "http://127.0.0.1:", "file:"
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        yield page
    assert trouble == []
