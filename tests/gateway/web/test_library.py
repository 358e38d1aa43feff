"""Adding, keeping and finding videos, and following jobs."""

import pytest
from playwright.sync_api import expect

from vidsg_platform.db.keys import create_key
from vidsg_testing import staged
from vidsg_testing.browsing import button, choose, confirm, drop, press, video_time_s, wait_for_picture
from vidsg_testing.calls import ok, picture
from vidsg_testing.stand_ins import model_file

MARKUP = "<img src=x onerror=alert(1)>"


def write(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def test_a_result_says_that_it_expires_and_can_be_kept(page, gateway, clip, tmp_path):
    page.goto(gateway.url)
    drop(page, write(tmp_path, f"{MARKUP}.mp4", clip.read_bytes()))
    expect(page.locator("h1")).to_have_text(f"{MARKUP}.mp4")
    expect(page.get_by_text("This video is not kept")).to_be_visible()
    page.get_by_label("Data set").fill("Mum's kitchen (2)")
    press(page, "Keep")
    page.get_by_role("link", name="Mum's kitchen (2)").click()
    expect(page.locator(".tile")).to_contain_text(MARKUP)
    row = page.get_by_role("row", name="sitting down")
    expect(row).to_have_text(f"sitting down in 1 video12.0 s{MARKUP}.mp4")
    page.get_by_label("Activities").fill("someone holds a cup, sitting down, juggling")
    press(page, "Count")
    expect(page.locator("tbody b")).to_have_text(["someone holds a cup", "sitting down", "juggling"])
    expect(page.get_by_role("row", name="juggling")).to_contain_text("did not happen")
    row.get_by_role("link").click()
    wait_for_picture(page)
    assert video_time_s(page) == 3


def test_every_dropped_file_is_predicted_and_a_name_typed_meanwhile_keeps_them(page, gateway, tmp_path):
    staged.may_predict.clear()
    page.goto(gateway.url)
    drop(page, *(write(tmp_path, f"{name}.png", picture()) for name in "abc"))
    expect(page.locator(".tile .tag")).to_have_count(3)
    page.get_by_label("Keep in a data set").fill("late")
    staged.may_predict.set()
    expect(page.locator(".tile", has_text="late ·")).to_have_count(3)


def test_recent_is_live_and_complete_and_opens_each_tile_with_its_own_model(page, gateway, clip):
    ok(gateway.http.post("/v1/models", files={"file": model_file("mine")}))
    earlier = [gateway.add(name=f"{number}.png") for number in range(25)]
    ok(gateway.predict(clip.read_bytes(), "a.mp4"))
    staged.may_predict.clear()
    gateway.submit(clip.read_bytes(), "a.mp4", model="mine")
    page.goto(gateway.url)
    expect(page.locator(".tile").first).to_contain_text("running")
    press(page, "Show more")
    expect(page.locator(".tile", has_text=".png")).to_have_count(25)
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator(".tile img").last).to_have_js_property("naturalWidth", 32)
    gateway.http.delete(f"/v1/videos/{earlier[0]['id']}")
    staged.may_predict.set()
    expect(page.locator(".tile .tag")).to_have_count(0)
    expect(page.locator(".tile", has_text=".png")).to_have_count(24)
    page.locator(".tile").first.click()
    expect(page.get_by_role("combobox", name="Model")).to_have_value("mine")


@pytest.mark.refused("ERR_")
def test_jobs_are_live_and_unknown_while_the_server_is_down(page, gateway):
    staged.may_predict.clear()
    job = gateway.submit()
    other = page.context.new_page()
    other.goto(f"{gateway.url}/#/jobs/{job['id']}")
    page.goto(f"{gateway.url}/#/jobs")

    def expect_state(state):
        for tab in (page, other):
            expect(tab.locator("main .tag")).to_have_text(state)

    expect_state("running")
    with gateway.down():
        expect_state("unknown")
        expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    staged.may_predict.set()
    expect_state("succeeded")
    expect(page.get_by_role("alert")).to_have_count(0)
    gateway.http.delete(f"/v1/videos/{job['video']['id']}")
    other.reload()
    expect(other.get_by_text("The video is no longer stored.")).to_be_visible()


def test_a_batch_names_what_failed_at_once_and_captions_may_come_later(page, gateway, clip, tmp_path):
    staged.may_predict.clear()
    page.goto(f"{gateway.url}/#/datasets/kitchen")
    drop(page, clip, write(tmp_path, "empty.mp4", b""), write(tmp_path, "stray.txt", b"A person waves."))
    failed = page.get_by_role("group", name="Files that failed")
    expect(failed).to_contain_text("empty.mp4 is empty.")
    expect(failed).to_contain_text("stray.txt")
    staged.may_predict.set()
    expect(page.locator(".heading .tag")).to_have_text("2 of 3 failed")
    expect(button(page, "Retry")).to_have_count(0)

    page.get_by_role("link", name="Predict", exact=True).click()
    expect(page.locator(".hero")).to_be_visible()
    drop(page, write(tmp_path, "a.txt", b"A person sits down."))
    page.get_by_role("dialog").get_by_label("Data set").fill("kitchen")
    confirm(page, "Add")
    page.get_by_role("link", name="Open the data set").click()
    expect(page.locator(".tile")).to_contain_text("A person sits down.")


@pytest.mark.refused(404, 422)
def test_refusals_are_in_plain_words_with_a_way_on(page, gateway, tmp_path):
    page.goto(gateway.url)
    drop(page, write(tmp_path, "empty.mp4", b""))
    expect(page.get_by_role("alert")).to_have_text("empty.mp4 is empty.")
    page.goto(f"{gateway.url}/#/datasets")
    press(page, "New data set")
    page.get_by_label("Name").fill("a/b")
    press(page, "Continue")
    expect(page.get_by_role("alert")).to_have_text("'a/b' is not a name: it may not hold a slash.")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.goto(f"{gateway.url}/#/videos/absent")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()
    expect(page.get_by_role("link", name="Back to the start")).to_be_visible()


def test_search_suggests_pages_and_keeps_the_caret_and_the_place(page, gateway):
    for number in range(50):
        gateway.add(name=f"a picture with a long name {number}.png", dataset="kitchen")
    ok(gateway.http.post("/v1/predict", data={"dataset": "kitchen"}, headers={"Prefer": "respond-async"}))
    gateway.wait(gateway.get("/v1/jobs")["items"][0])
    page.goto(f"{gateway.url}/#/search")
    box = page.get_by_role("searchbox")
    expect(box).to_be_focused()
    page.keyboard.type("person sit")
    suggestions = page.get_by_role("group", name="Suggestions").get_by_role("button")
    expect(suggestions).to_have_text(["person sitting down"])
    page.keyboard.type("s down\n")
    expect(page.locator(".tile")).to_have_count(24)
    assert box.evaluate("box => [box === document.activeElement, box.selectionStart]") == [
        True,
        len("person sits down"),
    ]
    for count in (48, 50):
        press(page, "Show more")
        expect(page.locator(".tile")).to_have_count(count)

    last = page.locator(".tile").last
    last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    last.click()
    wait_for_picture(page)
    page.go_back()
    expect(last).to_be_focused()
    assert place > 1000 and page.evaluate("scrollY") == pytest.approx(place, abs=2)
    page.set_viewport_size({"width": 375, "height": 700})
    assert last.locator("> div > b").evaluate("name => name.scrollWidth <= name.clientWidth")


def test_an_empty_result_gives_the_true_reason_and_a_way_on(page, gateway, video_id):
    page.goto(f"{gateway.url}/#/search?q=sitting+down&min_score=0.95")
    expect(page.get_by_role("heading", name="The filters hide every result")).to_be_visible()
    press(page, "Clear the filters")
    expect(page.locator(".tile")).to_contain_text("person sitting down")
    shown = page.locator(".tile small").inner_text().split()[2]
    page.get_by_label("Lowest score").fill(shown)
    with page.expect_response(f"**/search?*min_score={shown}*"):
        press(page, "Search")
    expect(page.locator(".tile")).to_contain_text(f"{shown} by default")
    choose(page, "Data set", "kitchen")
    page.get_by_label("Lowest score").fill("")
    page.get_by_role("searchbox").fill("zebra")
    press(page, "Search")
    expect(page.get_by_role("heading", name="Nothing found")).to_be_visible()
    page.get_by_role("group", name="Suggestions").get_by_role("button", name="drinking").click()
    page.locator(".tile").click()
    wait_for_picture(page)
    assert video_time_s(page) == 4


@pytest.mark.refused(401)
def test_forgetting_the_key_stops_the_video_in_every_tab(page, gateway, clip):
    _, key = create_key(gateway.backend.database)
    page.goto(gateway.url)
    page.get_by_label("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    drop(page, clip)
    wait_for_picture(page)
    video = page.locator("video").element_handle()
    video.evaluate("video => video.loop = true")
    press(page, "Play")
    other = page.context.new_page()
    other.goto(f"{gateway.url}/#/key")
    press(other, "Forget the stored key")
    expect(page.get_by_role("heading", name="This server needs an API key")).to_be_visible()
    assert video.evaluate("video => video.paused && !video.isConnected")
