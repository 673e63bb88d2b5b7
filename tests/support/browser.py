"""Chromium, driven by Playwright. A test fails on a console error or an outside request."""

from urllib.parse import urlsplit

import pytest

from tests.support.parts import need_program
from tests.support.waiting import eventually

DRAWN = """() => window.Plotly && [...document.querySelectorAll("main .chart")]
    .every(chart => chart.querySelector(".main-svg"))"""


# Playwright keeps an event loop running in the test's thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    executable = need_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        yield chromium
        chromium.close()


class Tab:
    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, address):
        self.page.goto(address)
        eventually(lambda: self.errors or self.page.evaluate(DRAWN))
        return self.page

    @property
    def places(self):
        """Each server and file that was asked for anything."""
        return {urlsplit(address)[:3] for address in self.requests}


@pytest.fixture
def tab(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    opened = Tab(page)
    yield opened
    page.close()
    assert opened.errors == []
    assert len(opened.places) == 1
