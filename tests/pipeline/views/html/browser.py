"""Opening a page in headless Chromium, which `.ci/install/browser.sh` installs."""

import contextlib
import shutil
from pathlib import Path

DESKTOP, PHONE = 1200, 375


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "Chromium is not on PATH. Run .ci/install/browser.sh"
    with sync_playwright() as playwright:
        # Playwright itself turns off background networking, updates and sync.
        flags = ["--disable-gpu", "--disable-quic", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextlib.contextmanager
def open_page(browser, path, width=DESKTOP):
    """Fails on leaving if the page asked for anything, complained, or is wider than the screen."""
    address, faults = Path(path).as_uri(), []
    with browser.new_context(viewport={"width": width, "height": 900}, offline=True) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(address)
        yield page
        needed = page.evaluate("document.documentElement.scrollWidth")
        assert needed <= width, f"The page is {needed} pixels wide."
    assert not faults, faults
