"""A video's view: what the picture, the timeline, the summary and exports show."""

import csv
import json

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from vidsg_core.exports.formats import FORMATS
from vidsg_testing.browsing import (
    button,
    choose,
    confirm,
    drop,
    overlapping,
    press,
    seek,
    video_time_s,
    wait_for_picture,
)
from vidsg_testing.calls import ok
from vidsg_testing.samples import write_sound
from vidsg_testing.stand_ins import model_file


@pytest.fixture
def viewer(page, gateway, video_id):
    page.goto(f"{gateway.url}/#/videos/{video_id}")
    wait_for_picture(page)
    return page


def export(page, format):
    press(page, "Export")
    choose(page, "Format", format)
    with page.expect_download() as download:
        confirm(page, "Download")
    return download.value


def expect_said(page, sentences):
    expect(page.locator(".diagram svg")).to_have_attribute("aria-label", sentences)


def test_each_person_has_lanes_in_which_no_bar_hides_another(viewer):
    first, second = (viewer.locator(".lanes", has=button(viewer, f"person {number}")) for number in (1, 2))
    expect(first.locator(".lane")).to_have_text(["holding cup", "drinking from bottle"])
    expect(second.locator(".lane")).to_have_text(["holding cup", "sitting down"])
    assert not overlapping(viewer.locator(".bar"))
    for bar, start_s in zip(viewer.locator(".bar").all(), (0.5, 2, 4, 1, 3), strict=True):
        bar.click()
        assert video_time_s(viewer) == start_s

    seek(viewer, 4.2)
    expect(viewer.locator(".overlay .action")).to_have_text(["sitting down", "drinking from bottle"])
    expect_said(viewer, "person 1 drinking from bottle; person 2 sitting down")
    assert not overlapping(viewer.locator(".overlay span"))
    press(viewer, "person 2")
    expect(viewer.locator(".lane .predicate")).to_have_text(["holding", "sitting down"])
    expect(viewer.locator(".overlay span")).to_have_text(["person 2", "sitting down"])


def test_one_filter_rules_the_picture_the_timeline_the_summary_and_the_export(viewer):
    expect(viewer.get_by_text("Nothing happens in this frame.")).to_be_visible()
    weakest = viewer.get_by_role("button", name="person 1 holding cup 3")
    expect(weakest).to_have_accessible_name("person 1 holding cup 3, 0:00.5 \N{EN DASH} 0:03.5, score 0.27")
    seek(viewer, 1)  # where that event's own frame scores 0.46
    viewer.get_by_label("Lowest score").fill("0.27")
    expect_said(viewer, "person 1 holding cup 3; person 2 holding cup 4")
    expect(weakest).to_be_visible()
    viewer.get_by_label("Lowest score").fill("0.35")
    expect_said(viewer, "person 2 holding cup 4")
    expect(weakest).to_have_count(0)

    choose(viewer, "Does", "holding")
    summary = viewer.get_by_role("group", name="Summary")
    expect(summary.locator("td:first-child")).to_have_text(["holding cup person 1", "holding cup person 2"])
    expect(summary.locator("td:nth-child(3)")).to_have_text(["2.0 s", "2.0 s"])
    events = csv.DictReader(export(viewer, "csv").path().read_text("utf-8-sig").splitlines())
    assert [(event["subject"], event["object"]) for event in events] == [("2", "4"), ("1", "4")]
    saved = export(viewer, "json")
    assert saved.suggested_filename == "a.default.json"
    assert [r["subject"] for r in json.loads(saved.path().read_text())["frames"][2]["relations"]] == [2]

    press(viewer, "Clear the filters")
    choose(viewer, "Object", "lamp")
    expect(viewer.locator(".overlay span")).to_have_text(["lamp"])
    press(viewer, "Export")
    formats = viewer.get_by_label("Format").locator("option").evaluate_all("all => all.map(option => option.value)")
    assert set(formats) == {"json", *FORMATS}


def test_filters_and_time_outlast_a_comparison_and_a_reload(page, gateway, video_id):
    ok(gateway.http.post("/v1/models", files={"file": model_file("mine")}))
    page.goto(f"{gateway.url}/#/videos/{video_id}")
    choose(page, "Who", "person 2")
    seek(page, 1.5)
    choose(page, "Compare with", "mine")
    expect(page.locator(".screen h2")).to_have_text(["default", "mine"])
    page.wait_for_url("**versus=mine*")
    page.reload()
    expect(page.locator(".lane .predicate")).to_have_text(
        ["holding", "sitting down", "stirring", "holding", "sitting down"]
    )
    wait_for_picture(page)
    assert video_time_s(page) == 1.5

    choose(page, "Model", "mine")
    expect(page.locator(".screen h2")).to_have_text(["mine", "default"])
    page.goto(f"{gateway.url}/#/videos/{video_id}?model=mine&versus=mine")
    expect(page.get_by_role("combobox", name="Compare with")).to_have_value("")
    expect(page.locator(".picture")).to_have_count(1)


def test_a_sentence_that_does_not_happen_is_not_sought(viewer):
    viewer.get_by_label("Sentence").fill("a dog runs on the beach")
    press(viewer, "Locate")
    expect(viewer.get_by_text("“a dog runs on the beach” was not found in this video.")).to_be_visible()
    assert video_time_s(viewer) == 0
    viewer.get_by_label("Sentence").fill("someone sits")
    press(viewer, "Locate")
    expect(viewer.locator(".controls .time")).to_have_text("0:03.0 / 0:06.0")


def test_the_player_has_volume_and_full_screen(viewer):
    viewer.get_by_label("Volume").fill("0.25")
    press(viewer, "Mute")
    expect(button(viewer, "Unmute")).to_be_visible()
    assert viewer.locator("video").evaluate("video => [video.volume, video.muted]") == [0.25, True]
    press(viewer, "Full screen")
    expect(viewer.locator(".screen:fullscreen .overlay")).to_be_visible()


def test_a_cancelled_export_saves_nothing(viewer):
    held, downloads = [], []
    viewer.route("**/*format=mp4*", lambda route: held.append(route))
    viewer.on("download", lambda download: downloads.append(download.suggested_filename))
    press(viewer, "Export")
    choose(viewer, "Format", "mp4")
    with viewer.expect_request("**/*format=mp4*"):
        press(viewer, "Download")
    with viewer.expect_event("requestfailed", lambda request: "format=mp4" in request.url):
        press(viewer, "Cancel")
    assert export(viewer, "csv") and downloads == ["a.graph.csv"]


def test_converted_and_drawn_videos_keep_their_sound(page, gateway, clip, tmp_path):
    with (
        av.open(tmp_path / "loud.ts", "w") as both,
        av.open(clip) as video,
        av.open(write_sound(tmp_path / "tone.m4a", 6)) as sound,
    ):
        streams = [both.add_stream_from_template(source.streams[0]) for source in (video, sound)]
        for source, stream in zip((video, sound), streams, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                both.mux(packet)
    page.goto(gateway.url)
    drop(page, tmp_path / "loud.ts")
    wait_for_picture(page)
    loudness = """async (video) => {
        const sound = await new AudioContext().decodeAudioData(await (await fetch(video.src)).arrayBuffer());
        return [video.src, sound.getChannelData(0).reduce((sum, value) => sum + Math.abs(value), 0) / sound.length];
    }"""
    source, mean = page.locator("video").evaluate(loudness)
    assert source.endswith("/playable") and mean > 0.3
    with av.open(export(page, "mp4").path()) as drawn:
        assert np.abs(np.concatenate([frame.to_ndarray()[0] for frame in drawn.decode(audio=0)])).mean() > 0.3
