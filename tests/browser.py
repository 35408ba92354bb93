"""Open a page in headless Chromium, and insist that it is quiet and self-contained."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(path, width=1100, visits=(), **options):
    """`visits` are the other files that the test itself will open."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    address, events = Path(path).resolve().as_uri(), []
    allowed = [address, *(Path(other).resolve().as_uri() for other in visits)]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url in allowed or events.append(request))
        page.goto(address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert events == []


def downloaded(page, table=None, button="Download CSV"):
    """The CSV file of the table with this id, or else of a button."""
    place = page.locator(f".scroll:has(> #{table}) + .tools") if table else page
    with page.expect_download() as download:
        place.get_by_text(button).click()
    path = download.value.path()
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return pd.read_csv(path, dtype={"Page": str}, keep_default_na=False, na_values=[""])
