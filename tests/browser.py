"""Open a page in headless Chromium, and insist that it is quiet and self-contained."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(path, width=1100, **options):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    address, events = Path(path).resolve().as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url == address or events.append(request))
        page.goto(address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert events == []
