import pytest
from axe_playwright_python.sync_playwright import Axe

from vidsg_testing.browsing import press
from vidsg_testing.calls import ok
from vidsg_testing.stand_ins import frame, store_labels


@pytest.mark.parametrize(("width_px", "scheme"), [(1280, "light"), (375, "dark")])
def test_no_view_has_a_serious_fault_or_is_wider_than_the_window(page, gateway, video_id, width_px, scheme):
    ok(
        gateway.http.post(
            f"/v1/videos/{video_id}/captions", json={"text": "She holds a cup.", "start_s": 0, "end_s": 1}
        )
    )
    sentence = {"text": "She holds a cup.", "triplets": [["person", "holding", "cup"]], "start_s": 0, "end_s": 1}
    store_labels(gateway.backend, video_id, [sentence], [frame(0, ("person", "holding", "cup"))])
    job = gateway.wait(ok(gateway.http.post("/v1/trainings", json={"name": "mine", "datasets": ["kitchen"]})))
    views = {
        "": ".tile",
        "live": "button",
        "search?q=holding": ".tile",
        "datasets": ".tile",
        "datasets/kitchen": "td",
        f"videos/{video_id}?model=mine&unsure=1&t=4": "td",
        f"videos/{video_id}?versus=mine": "canvas",
        f"labels/{video_id}": ".bar",
        "models": ".tile",
        "models/mine": ".tile",
        "train": "form",
        "jobs": "td",
        f"jobs/{job['id']}": "td b",
        "key": "form",
    }
    page.set_viewport_size({"width": width_px, "height": 800})
    page.emulate_media(color_scheme=scheme)
    faults = []

    def check(view):
        assert page.evaluate("document.documentElement.scrollWidth") <= width_px, view
        for fault in Axe().run(page).response["violations"]:
            if fault["impact"] in ("serious", "critical"):
                faults.append((view, fault["id"], [node["html"] for node in fault["nodes"]]))

    for view, content in views.items():
        page.goto(f"{gateway.url}/#/{view}")
        page.locator(f"main:not(:has(.loading, .status)) {content}").first.wait_for()
        check(view)
    page.goto(f"{gateway.url}/#/videos/{video_id}")
    for dialog in ("Say what happens", "Draw a missing box", "Draw a zone", "Export", "Delete"):
        press(page, dialog)
        check(dialog)
        page.keyboard.press("Escape")
    assert not faults
