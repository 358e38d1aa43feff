import re
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from vidsg_core.settings import Settings
from vidsg_platform.jobs import worker
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import SERVICES
from vidsg_testing import staged
from vidsg_testing.calls import ok
from vidsg_testing.samples import photograph, write_walk
from vidsg_testing.servers import find_program, need_program


# While Playwright runs, its event loop keeps other tests from starting theirs.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need_program("chromium", "chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        seen = tmp_path_factory.mktemp("camera") / "person.mjpeg"
        photograph("person").save(seen, "JPEG")
        camera = [f"--use-fake-{part}-for-media-stream" for part in ("device", "ui")]
        camera.append(f"--use-file-for-fake-video-capture={seen}")
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=camera)


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    """An empty server with scripted steps."""
    monkeypatch.setattr(worker, "find_step", staged.find_step)
    staged.may_predict.set()
    backend = Backend(Settings(home=tmp_path / "home"))
    with backend, worker.Workers(backend, SERVICES), closing(staged.Gateway(backend)) as gateway:
        yield gateway
        staged.may_predict.set()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_walk(tmp_path_factory.mktemp("clips") / "a.mp4", duration_s=staged.DURATION_S, fps=5)


@pytest.fixture
def video_id(gateway, clip):
    """A predicted video in the data set `kitchen`."""
    return ok(gateway.predict(clip.read_bytes(), clip.name, dataset="kitchen"))["video"]["id"]


@pytest.fixture
def page(browser, request):
    """A test fails if a tab throws, logs an error or asks another site for anything."""
    if "gateway" in request.fixturenames:
        request.getfixturevalue("gateway")  # so that it stops after the page has closed
    reasons = [str(reason) for mark in request.node.iter_markers("refused") for reason in mark.args]
    faults = []

    def check_message(message):
        # The browser itself logs every request that fails.
        is_meant = reasons and re.match(f"Failed to load resource.*({'|'.join(reasons)})", message.text)
        if message.type == "error" and not is_meant:
            faults.append(f"{message.text} at {message.location['url']}")

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", check_message)
        context.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
        yield context.new_page()
        while_open = list(faults)
    assert not while_open
