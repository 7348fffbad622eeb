"""Opening a report in Chromium. Use with `from tests.browser import browser_page  # noqa: F401`."""

import os
import shutil
from contextlib import contextmanager

import pytest

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=OFFLINE) as one:
        yield one


@contextmanager
def watched_page(browser, width, height, server=None):
    """A script error fails the test, and so does a web request, unless it goes to the address `server`."""
    problems = []

    def on_console(message):
        # Chromium logs each request that the server refuses.
        if message.type == "error" and not (server and "the server responded with a status of 4" in message.text):
            problems.append(message.text)

    def on_request(request):
        if request.url.startswith(("http", "ws")) and not (server and request.url.startswith(server)):
            problems.append(request.url)

    with browser.new_context(viewport={"width": width, "height": height}) as context:
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", on_console)
        context.on("request", on_request)
        yield context.new_page()
    assert not problems


@pytest.fixture
def browser_page():
    """A Playwright page: `browser_page.goto(path.as_uri())`."""
    with chromium() as browser, watched_page(browser, 1200, 900) as page:
        yield page
