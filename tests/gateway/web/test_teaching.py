"""Captions, corrections, training and its verdict."""

import pytest
from playwright.sync_api import expect

from vidsg_platform.db.graphs import write_graph
from vidsg_platform.db.tables import VideoRow
from vidsg_testing import staged
from vidsg_testing.browsing import button, confirm, drag, press, seek, video_time_s, wait_for_picture
from vidsg_testing.calls import ok
from vidsg_testing.stand_ins import draft

HOLDS, DRINKS = "She holds a cup.", "She drinks from a bottle."
DRINKING = ["person", "drinking from", "bottle"]


def changes(gateway, video_id):
    return [correction["change"] for correction in gateway.get(f"/v1/videos/{video_id}/corrections")["items"]]


def captions(gateway, video_id):
    return [(c["text"], c["start_s"], c["end_s"]) for c in gateway.get(f"/v1/videos/{video_id}")["captions"]]


@pytest.fixture
def labelled(page, gateway, video_id):
    """The Labels tab, where one caption gave nothing and the bottle got no box."""
    for text in (f"{HOLDS} {DRINKS}", "Hmm."):
        video = ok(gateway.http.post(f"/v1/videos/{video_id}/captions", json={"text": text}))
    sentences = [
        {
            "text": HOLDS,
            "triplets": [["person", "holding", "cup"], ["person", "near", "lamp"]],
            "start_s": 0,
            "end_s": 4,
        },
        {"text": DRINKS, "triplets": [DRINKING], "start_s": 4, "end_s": 6},
    ]
    notes = [
        {"kind": "unreadable", "message": "Nothing could be read from “Hmm.”", "caption_index": 1},
        {"kind": "no_box", "message": "The bottle got no box.", "sentence": DRINKS, "triplet": DRINKING},
    ]
    with gateway.backend.database.session() as session:
        graph = draft(session.get_one(VideoRow, video_id), "labels", None, sentences=sentences)
    graph.labelling = {"captions": video["captions"], "notes": notes}
    graph.summary |= {"duration_s": staged.DURATION_S}
    script = [(1, "holding", 3, 0, 4, (1,)), (1, "near", 5, 0, 4, (1,)), (1, "drinking from", "bottle", 4, 6, (1,))]
    write_graph(gateway.backend.database, graph, [staged.frame_at(tick / 2, script) for tick in range(12)])
    page.goto(f"{gateway.url}/#/labels/{video_id}")
    wait_for_picture(page)
    return page


def test_the_teaching_loop(page, gateway, video_id):
    gateway.add(name="uncaptioned.png", dataset="kitchen")
    page.goto(f"{gateway.url}/#/videos/{video_id}")
    wait_for_picture(page)
    drag(page, page.locator(".track").last, (0.255, 0.5), (0.755, 0.5))
    press(page, "Say what happens")
    page.get_by_label("What happens", exact=True).fill("A person stirs a pot.")
    confirm(page)
    expect(button(page, "A person stirs a pot., 0:01.5 \N{EN DASH} 0:04.5")).to_be_visible()
    page.get_by_role("button", name="person 2 sitting down").click()
    press(page, "It is false")
    expect(page.locator(".bar.denied")).to_have_count(1)
    press(page, "Close")
    press(page, "Draw a missing box")
    page.get_by_label("What is it?").fill("whisk")
    drag(page, page.locator(".drawable"), (0.6, 0.5), (0.2, 0.1))
    confirm(page)
    denial, drawn = changes(gateway, video_id)
    assert denial == {"kind": "event", "triplet": ["person", "sitting down", None], "start_s": 3, "end_s": 5}
    assert (drawn["label"], drawn["time_s"]) == ("whisk", 3)
    assert drawn["replacement"] == pytest.approx([0.2, 0.1, 0.6, 0.5], abs=0.01)

    page.get_by_role("link", name="Train on kitchen").click()
    press(page, "Start training")
    expect(page.locator(".heading .tag")).to_have_text("done, without 1 of 2")
    expect(page.get_by_role("group", name="Videos that were left out")).to_contain_text("uncaptioned.png")
    page.get_by_role("link", name="Read the model card").click()
    expect(page.get_by_role("heading", name="Against its base: better")).to_be_visible()
    expect(page.get_by_role("row", name="F1")).to_contain_text("30%70%")
    expect(page.get_by_role("row", name="stirring")).to_have_text("stirringbetter41 → 32 → 0")
    page.locator(".tile").first.click()
    wait_for_picture(page)
    assert video_time_s(page) == 1
    press(page, "Yes")
    confirm(page)
    expect(page.get_by_text("Is someone stirring at 0:04.0 \N{EN DASH} 0:05.0?")).to_be_visible()
    press(page, "No")
    expect(page.get_by_label("Name")).to_have_value("kitchen 2")
    assert captions(gateway, video_id) == [("A person stirs a pot.", 1.5, 4.5), ("The person is stirring.", 1, 2)]
    assert changes(gateway, video_id)[-1]["triplet"] == ["person", "stirring", None]

    page.get_by_label("Name").fill("kitchen")
    press(page, "Start training")
    expect(page.get_by_role("alert")).to_contain_text("tick “Replace”")
    page.get_by_label("Replace the model").check()
    press(page, "Start training")
    expect(page.get_by_role("link", name="Read the model card")).to_be_visible()
    gateway.http.delete("/v1/models/kitchen")
    page.reload()
    expect(page.get_by_text("The model is no longer stored.")).to_be_visible()


def test_captions_are_edited_and_removed_only_after_asking_and_in_step_with_other_tabs(page, gateway, video_id):
    other = page.context.new_page()
    for tab, texts in ((page, ["One.", "Two."]), (other, ["Three."])):
        tab.goto(f"{gateway.url}/#/labels/{video_id}")
        for text in texts:
            tab.get_by_label("New caption").fill(text)
            press(tab, "Add caption")
            expect(tab.get_by_label("New caption")).to_have_value("")
    expect(button(page, "Edit Three.")).to_be_visible()
    press(other, "Edit Two.")
    button(page, "Remove One.").dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Remove this caption?")
    assert len(captions(gateway, video_id)) == 3
    confirm(page, "Remove")
    other.get_by_role("dialog").get_by_label("Caption").fill("Two and a half.")
    confirm(other)
    assert [text for text, *_ in captions(gateway, video_id)] == ["Two and a half.", "Three."]

    page.get_by_label("What does not happen here").fill("stirring")
    press(page, "Add")
    expect(other.get_by_text("Does not happen: stirring")).to_be_visible()


def test_labels_say_what_they_lack_and_when_they_are_out_of_date(labelled, gateway, video_id):
    expect(labelled.get_by_text("Nothing could be read from “Hmm.”")).to_be_visible()
    expect(labelled.locator(".item", has_text="person drinking from bottle")).to_contain_text("no box")
    press(labelled, "Draw it: person drinking from bottle")
    drag(labelled, labelled.locator(".drawable"), (0.1, 0.2), (0.3, 0.4))
    confirm(labelled)
    expect(labelled.get_by_text("no box", exact=True)).to_have_count(0)
    seek(labelled, 5)
    expect(labelled.locator(".overlay .relation")).to_have_text("drinking from")

    labelled.get_by_label("New caption").fill("She waves.")
    press(labelled, "Add caption")
    expect(labelled.get_by_text("The captions have changed.")).to_be_visible()
    press(labelled, "Label again")
    confirm(labelled, "Start")
    press(labelled, "Edit Hmm.")
    labelled.get_by_role("dialog").get_by_label("Caption").fill("She nods.")
    confirm(labelled)
    expect(button(labelled, "Label this video")).to_be_visible()
    labelled.get_by_role("link", name="Jobs").click()
    expect(labelled.get_by_role("link", name="Labelling: a.mp4")).to_be_visible()


def test_a_double_click_rejects_one_row_and_corrections_can_be_undone(labelled, gateway, video_id):
    reject = button(labelled, "Reject person holding cup")
    reject.click()
    expect(reject).to_have_count(0)
    labelled.mouse.down(click_count=2)  # the next row is under the pointer now
    labelled.mouse.up(click_count=2)
    press(labelled, f"Fix the time of {HOLDS}")
    labelled.get_by_label("Start, in seconds").fill("5")
    press(labelled, "Save")
    expect(labelled.get_by_role("alert")).to_have_text("The end must come after the start.")
    labelled.get_by_label("Start, in seconds").fill("1")
    confirm(labelled)
    press(labelled, "Fix person drinking from bottle")
    labelled.get_by_label("Does", exact=True).fill("waving")
    labelled.get_by_label("Object").fill("")
    confirm(labelled)
    assert [change["replacement"] for change in changes(gateway, video_id)] == [
        None,
        [1, 4],
        ["person", "waving", None],
    ]
    press(labelled, "Undo: Rejected person holding cup")
    expect(reject).to_be_visible()
