import os
import shutil

import pytest

from cli.conftest import evita  # noqa: F401 - a fixture
from report.folders import crash, stored


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        if os.environ.get("EVITA_TEST_DATA"):
            pytest.fail(f"a run with EVITA_TEST_DATA is complete, and needs {names[0]} on PATH")
        pytest.skip(f"there is no {names[0]} on PATH")
    return found


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything, throws, or asks for anything."""
    pages, complaints = [], []

    def visit(path, fragment="", width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        pages.append(page)
        address = path.as_uri()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda asked: asked.url == address or complaints.append(asked.url))
        page.goto(address + fragment)
        return page

    visit.complaints = complaints
    yield visit
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def two_groups(tmp_path):
    runs = [crash(), crash(place="road-2"), crash(bystanders=1)]
    return stored(tmp_path / "two groups", runs)
