"""The web page in Chromium, on a real server."""

import csv
import io
import subprocess
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.gateway.web.conftest import PATIENCE_MS
from vidsg import Client
from vidsg_testing.samples import compose, write_picture, write_video
from vidsg_testing.servers import ROOT, Deployment
from vidsg_testing.stand_ins import PROGRAM

MARKUP = "<img src=x onerror=alert(1)>"
CAPTION = "A woman looks at a helmet."
# Off centre both ways, so that any turn or mirror image puts it elsewhere.
PLACE = (0.04, 0.05, 0.64, 0.5)


def upright_frames():
    return [compose({"person": PLACE}, (360, 480))] * 20


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """Two seconds, stored on their side as a phone does."""
    frames = [np.rot90(frame, -1) for frame in upright_frames()]
    path = tmp_path_factory.mktemp("videos") / f"{MARKUP}.mp4"
    return write_video(path, frames, prepare=lambda stream: stream.set_display_rotation(90))


@pytest.fixture
def client(url):
    with Client(url) as client:
        yield client


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def wait_for_picture(page):
    page.locator(".status:empty").wait_for(state="attached", timeout=PATIENCE_MS)


def video_time_s(page):
    return page.locator("video").evaluate("video => video.currentTime")


def assert_person_is_boxed(page):
    """Her orange suit is found among the pixels that the browser shows, and must lie in the box drawn for her."""
    picture = page.locator(".picture")
    shown = Image.open(io.BytesIO(picture.screenshot())).convert("RGB")
    rows, columns = np.nonzero((abs(np.asarray(shown, int) - (220, 95, 55)) < 30).all(axis=2))
    origin, box = picture.bounding_box(), page.locator(".box", has_text="person").first.bounding_box()
    left, top = box["x"] - origin["x"], box["y"] - origin["y"]
    inside = (left <= columns) & (columns <= left + box["width"]) & (top <= rows) & (rows <= top + box["height"])
    assert shown.height > shown.width
    assert len(rows) > 500 and inside.mean() > 0.8
    assert box["width"] * box["height"] < 0.3 * shown.width * shown.height


def test_a_rotated_video_is_uploaded_played_and_searched_for_a_sentence(page, url, rotated):
    page.goto(url)
    page.locator("input[type=file]").set_input_files(rotated)
    expect(page.get_by_role("status")).to_be_visible()
    wait_for_picture(page)
    expect(page.locator("h1")).to_have_text(rotated.name)
    assert_person_is_boxed(page)

    page.get_by_role("button", name="Play").press("Enter")
    expect(page.locator(".controls .time")).to_have_text("0:02.0 / 0:02.0")
    page.get_by_label("Sentence").fill("a woman holds a helmet")
    press(page, "Locate")
    expect(page.locator(".found").first).to_be_visible(timeout=PATIENCE_MS)


def test_a_format_that_browsers_cannot_play_still_shows(page, url, tmp_path):
    page.goto(url)
    page.locator("input[type=file]").set_input_files(write_video(tmp_path / "a.avi", upright_frames(), codec="mpeg4"))
    wait_for_picture(page)
    assert_person_is_boxed(page)


def test_a_bad_file_and_a_missing_page_say_why(page, url, tmp_path):
    (tmp_path / "empty.mp4").touch()
    page.goto(url)
    page.locator("input[type=file]").set_input_files(tmp_path / "empty.mp4")
    expect(page.locator(".failure")).to_have_text("empty.mp4 is empty.")
    page.goto(f"{url}/#/videos/absent")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()


def test_a_search_result_opens_its_video_whose_events_seek_filter_and_export(page, url, client, rotated):
    event = client.predict(rotated, dataset="library", min_score=0).events[0]
    page.goto(f"{url}/#/search")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("zebra\n")
    expect(page.get_by_text("No stored event has a label like “zebra”")).to_be_visible()
    page.get_by_role("searchbox").fill(f"{event.predicate} {event.object_label}")
    page.keyboard.press("Enter")
    hit = page.locator(".tile").first
    expect(hit).to_contain_text(MARKUP)
    expect(hit.locator("img")).to_have_js_property("naturalHeight", 480)
    hit.press("Enter")
    wait_for_picture(page)
    expect(page.locator("h1")).to_have_text(rotated.name)
    expect(page.locator(".diagram .node", has_text="person").first).to_be_visible()

    tags = page.locator(".overlay span").evaluate_all("tags => tags.map(tag => tag.getBoundingClientRect().toJSON())")
    assert len(tags) > 5
    for a, b in combinations(tags, 2):
        assert any(
            max(a[at], b[at]) >= min(a[at] + a[size], b[at] + b[size]) for at, size in (("x", "width"), ("y", "height"))
        )

    page.get_by_label("Time", exact=True).fill("1.8")
    page.locator(".bar").first.click()
    assert video_time_s(page) == 0
    page.get_by_label("Time", exact=True).press("ArrowRight")
    assert video_time_s(page) == pytest.approx(0.1)

    lanes = page.locator(".lane").all_inner_texts()
    predicate = page.locator(".lane .predicate").first.inner_text()
    page.get_by_role("combobox", name="Predicate").select_option(predicate)
    assert set(page.locator(".lane .predicate").all_inner_texts()) == {predicate}
    page.get_by_label("Lowest score").press("End")
    expect(page.get_by_text("No events to show.")).to_be_visible()
    expect(page.locator(".relation")).to_have_count(0)

    press(page, "Export")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        press(page, "Download")
    events = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {f"{e['subject_label']} {e['predicate']} {e['object_label']}" for e in events} == set(lanes)


def test_labels_are_corrected_and_a_model_is_trained_and_compared(page, url, client, rotated, tmp_path):
    captions = tmp_path / f"{rotated.stem}.txt"
    captions.write_text(CAPTION)
    page.goto(f"{url}/#/datasets/studio")
    page.locator("input[type=file]").set_input_files([rotated, captions])
    page.get_by_role("link", name="Open the data set").click(timeout=PATIENCE_MS)
    [video] = client.videos("studio")
    page.locator(".tile").click()
    page.get_by_role("link", name="Labels").click()
    page.get_by_label("New caption").fill(f"A woman holds a flag. {MARKUP}")
    press(page, "Add caption")
    expect(page.locator(".item", has_text=MARKUP)).to_be_visible()
    press(page, "Label this video")
    press(page, "Start")
    wait_for_picture(page)
    expect(page.locator("main img")).to_have_count(0)

    def save():
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)

    press(page, "Fix person looking at helmet")
    page.get_by_label("Predicate").fill("polishing")
    save()
    press(page, "Reject person holding flag")
    expect(page.get_by_text("Rejected person holding flag")).to_be_visible()
    press(page, f"Fix the time of {CAPTION}")
    page.get_by_label("Start, in seconds").fill("5")
    press(page, "Save")
    expect(page.get_by_role("dialog").locator(".failure")).to_contain_text("does not end after it starts")
    page.get_by_label("Start, in seconds").fill("0")
    page.get_by_label("End, in seconds").fill("1.5")
    save()
    page.get_by_label("Time", exact=True).fill("1")
    press(page, "Fix the box of helmet")
    area = page.locator(".drawable").bounding_box()
    for x, y, action in ((0.35, 0.34, page.mouse.down), (0.64, 0.5, page.mouse.up)):
        page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"])
        action()
    save()

    labels = client.labels(video.id)
    assert (labels.sentences[0].triplets, labels.sentences[0].end_s) == ([("person", "polishing", "helmet")], 1.5)
    [box] = [o.box for frame in labels.frames if frame.time_s == 1 for o in frame.objects if o.label == "helmet"]
    assert box == pytest.approx((0.35, 0.34, 0.64, 0.5), abs=0.01)

    page.goto(f"{url}/#/train?dataset=studio")
    press(page, "Start training")
    page.get_by_role("link", name="Read the model card").click(timeout=PATIENCE_MS)
    expect(page.get_by_role("img", name="Loss by epoch")).to_be_visible()
    expect(page.locator(".figures .card", has_text="corrections").locator("b")).to_have_text("4")
    expect(page.locator(".bars").first).to_contain_text("polishing")
    expect(page.locator(".bars").first).not_to_contain_text("looking at")

    page.goto(f"{url}/#/videos/{video.id}?model=default")
    page.get_by_label("Compare with").select_option("studio")
    expect(page.locator(".screen h2")).to_have_text(["default", "studio"], timeout=PATIENCE_MS)
    expect(page.locator(".lane", has_text="polishing")).to_be_visible()

    page.goto(f"{url}/#/search?q=person")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("combobox", name="Model").select_option("studio")
    press(page, "Search")
    expect(page.locator(".tile", has_text="by default")).to_have_count(0)
    expect(page.locator(".tile").first).to_contain_text("by studio")

    page.set_viewport_size({"width": 360, "height": 740})
    for view in ("", "search?q=person", "datasets/studio", f"videos/{video.id}", f"labels/{video.id}", "jobs"):
        page.goto("about:blank")
        page.goto(f"{url}/#/{view}")
        page.locator("main :is(.tile, .bar, table)").first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_a_server_with_keys_asks_for_one_and_then_shows_media(page, tmp_path):
    with Deployment(tmp_path, {}, program=PROGRAM) as deployment:
        made = subprocess.run([*PROGRAM, "keys", "create"], env=deployment.environment, cwd=ROOT, capture_output=True)
        page.goto(str(deployment.http.base_url))
        page.get_by_label("Key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator(".failure")).to_contain_text("unknown")
        page.get_by_label("Key").fill(made.stdout.decode().strip())
        page.keyboard.press("Enter")
        page.locator("input[type=file]").set_input_files(write_picture(tmp_path / "picture.png"))
        expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 512)
