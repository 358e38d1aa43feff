import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need_program
from vidsg_testing.servers import Deployment, find_program

# The first prediction on a machine downloads and prepares the networks.
PATIENCE_MS = 600_000


@pytest.fixture(scope="module")
def browser():
    need_program("chromium", "chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"))


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    """`vidsg serve`, with the real networks."""
    with Deployment(tmp_path_factory.mktemp("server"), {}) as deployment:
        yield str(deployment.http.base_url)


@pytest.fixture
def page(browser):
    """A test fails if its page throws, or asks another site for anything."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: "://127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert not faults
