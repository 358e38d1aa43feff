"""The main path on `vidsg serve`, with the real networks. Nothing here depends on which events they find."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from vidsg_testing.browsing import choose, confirm, drop, press, wait_for_picture
from vidsg_testing.samples import compose, write_video
from vidsg_testing.servers import Deployment

# The first prediction on a machine downloads and prepares the networks.
PATIENCE_MS = 600_000
# Off centre both ways, so that any turn or mirror image puts it elsewhere.
PLACE = (0.04, 0.05, 0.64, 0.5)


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("server"), {}) as deployment:
        yield str(deployment.http.base_url)


def assert_person_is_boxed(page):
    """Her orange suit is found among the pixels that the browser shows, and must lie in the box drawn for her."""
    picture = page.locator(".picture")
    shown = Image.open(io.BytesIO(picture.screenshot())).convert("RGB")
    rows, columns = np.nonzero((abs(np.asarray(shown, int) - (220, 95, 55)) < 30).all(axis=2))
    origin, box = picture.bounding_box(), page.locator(".box[data-name^=person]").first.bounding_box()
    left, top = box["x"] - origin["x"], box["y"] - origin["y"]
    inside = (left <= columns) & (columns <= left + box["width"]) & (top <= rows) & (rows <= top + box["height"])
    assert shown.height > shown.width
    assert len(rows) > 500 and inside.mean() > 0.8
    assert box["width"] * box["height"] < 0.3 * shown.width * shown.height


def test_a_rotated_video_is_predicted_captioned_trained_on_and_compared(page, url, tmp_path):
    frames = [np.rot90(compose({"person": PLACE}, (360, 480)), -1)] * 20  # on their side, as a phone stores them
    rotated = write_video(tmp_path / "a.mp4", frames, prepare=lambda stream: stream.set_display_rotation(90))
    page.goto(url)
    page.get_by_label("Keep in a data set").fill("studio")
    drop(page, rotated)
    wait_for_picture(page, PATIENCE_MS)
    assert_person_is_boxed(page)
    press(page, "Play")
    expect(page.locator(".controls .time")).to_have_text("0:02.0 / 0:02.0")

    press(page, "Say what happens")
    page.get_by_label("What happens", exact=True).fill("A woman polishes a helmet.")
    page.get_by_label("Start, in seconds").fill("0")
    confirm(page)
    page.get_by_role("link", name="Train on studio").click()
    press(page, "Start training")
    page.get_by_role("link", name="Read the model card").click(timeout=PATIENCE_MS)
    expect(page.get_by_role("heading", name="Against its base: too few to tell")).to_be_visible()

    page.get_by_role("link", name="Data sets").click()
    page.get_by_role("link", name="studio 1 video").click()
    page.locator(".tile", has_text="a.mp4").click()
    choose(page, "Compare with", "studio")
    expect(page.locator(".screen h2")).to_have_text(["default", "studio"], timeout=PATIENCE_MS)
    page.get_by_role("link", name="Labels").click()
    expect(page.locator(".sentence")).to_contain_text("person polishing helmet")


def test_the_camera_is_watched(page, url):
    page.goto(f"{url}/#/live")
    press(page, "Start the camera")
    expect(page.locator(".box[data-name^=person]").first).to_be_visible(timeout=PATIENCE_MS)
    press(page, "Stop")
    expect(page.get_by_role("heading", name="The camera is off")).to_be_visible()
