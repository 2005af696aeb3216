"""Opening the one-file pages in Chromium."""

from pathlib import Path

import pytest

from browsing import wait_for_board


@pytest.fixture
def open_file(browser):
    """Opens a page. It must raise no error and ask for no other file."""
    contexts, faults = [], []

    def open_page(path, before="", **device):
        address = Path(path).resolve().as_uri()
        context = browser.new_context(reduced_motion="reduce", offline=True, **device)
        contexts.append(context)
        context.add_init_script(before)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request))
        page.goto(address)
        wait_for_board(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(open_file, cli):
    """Writes a page with a command, and opens it."""

    def write_and_open(*command, **device):
        assert cli(*command, "--out", "page.html").status == 0
        return open_file("page.html", **device)

    return write_and_open
