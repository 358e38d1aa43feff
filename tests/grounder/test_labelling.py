"""Labelling and correcting over HTTP, with the real networks."""

import time

import pytest

from vidsg_platform.jobs import worker
from vidsg_testing import samples, stand_ins
from vidsg_testing.calls import NO_WAIT, ok, problem
from vidsg_testing.servers import wait_until

HOLDING, DRINKING = ["person", "holding", "cup"], ["person", "drinking from", "cup"]
CAPTION = "A person holds a cup, then drinks from it."
EVERY_TIME = [0, 0.5, 1, 1.5, 2, 2.5]


class Video:
    def __init__(self, site, content, caption):
        self.site = site
        self.id = site.add(content, "a.mp4", caption=caption, dataset="d")["id"]
        self.route = f"/v1/videos/{self.id}"

    def start_labelling(self, **request):
        return ok(self.site.http.post("/v1/labelings", json={"video_ids": [self.id], **request}, headers=NO_WAIT))

    def label(self, **request):
        self.site.lines(self.start_labelling(**request))
        return self.labels()

    def labels(self):
        return self.site.get(f"{self.route}/labels")

    def correct(self, **change):
        return self.site.http.post(f"{self.route}/corrections", json=change)

    def corrections(self):
        return self.site.get(f"{self.route}/corrections")["items"]

    def set_captions(self, captions):
        ok(self.site.http.put(f"{self.route}/captions", json=captions))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frame = samples.compose({"person": (0.2, 0.1, 0.7, 0.95), "cup": (0.55, 0.45, 0.9, 0.85)})
    return samples.write_video(tmp_path_factory.mktemp("clip") / "a.mp4", [frame] * 6, fps=2).read_bytes()


@pytest.fixture
def video(start_site, monkeypatch, clip):
    monkeypatch.setattr(worker, "find_step", stand_ins.real_step)
    return Video(start_site(), clip, CAPTION)


def times_of(labels, predicate):
    return [
        frame["time_s"]
        for frame in labels["frames"]
        if any(predicate in each["predicate"].split("/") for each in frame["relations"] + frame["actions"])
    ]


def test_a_corrected_span_is_obeyed_exactly_and_undoing_restores_the_labels(video):
    before = video.label()
    holding, drinking = before["sentences"]
    assert holding["end_s"] <= drinking["start_s"]

    changes = [
        ok(video.correct(kind="span", sentence=drinking["text"], replacement=[0.3, 2.2])),
        ok(video.correct(kind="triplet", triplet=HOLDING, replacement=["person", "waving", None])),
    ]
    assert "stale" in [note["kind"] for note in video.labels()["notes"]]
    after = video.label()
    assert (after["sentences"][1]["start_s"], after["sentences"][1]["end_s"]) == (0.3, 2.2)
    assert [sentence["is_timed"] for sentence in after["sentences"]] == [False, True]
    assert times_of(after, "drinking from") == [0.5, 1, 1.5, 2]
    assert (times_of(after, "holding"), times_of(after, "waving")) == ([], times_of(before, "holding"))
    assert "stale" not in [note["kind"] for note in after["notes"]]

    for change in changes:
        video.site.http.delete(f"{video.route}/corrections/{change['id']}")
    assert video.labels() == before


def test_a_rejection_holds_in_another_spelling_and_else_is_shown_as_lapsed(video):
    sentence = video.label()["sentences"][0]["text"]
    ok(video.correct(kind="triplet", triplet=HOLDING, sentence=sentence, replacement=None))
    respelled = video.label(vocabulary={"objects": ["person", "mug/cup"], "predicates": ["gripping/holding"]})
    assert respelled["sentences"][0]["triplets"] == respelled["sentences"][0]["unmapped"] == []
    assert 0 not in times_of(respelled, "holding")
    assert not video.corrections()[0]["lapsed"]

    video.set_captions([{"text": "A person is holding a big cup."}])
    relabelled = video.label()
    [correction] = video.corrections()
    assert times_of(relabelled, "holding")
    assert correction["lapsed"] and sentence in correction["lapse_reason"]
    assert [note["kind"] for note in relabelled["notes"]] == ["lapsed"]


def test_notes_name_what_gave_no_label_and_a_drawn_box_answers_one(video):
    video.set_captions([{"text": "A person holds an elephant."}, {"text": "Lovely!"}])
    labels = video.label(alignment={"method": "whole"})
    notes = {note["kind"]: note for note in labels["notes"]}
    assert notes["unreadable"]["caption_index"] == 1
    assert notes["no_box"]["triplet"] == ["person", "holding", "elephant"]
    assert [frame["actions"][0]["object_label"] for frame in labels["frames"]] == ["elephant"] * len(EVERY_TIME)

    ok(video.correct(kind="box", time_s=1, label="elephant", replacement=[0.6, 0.5, 0.9, 0.8]))
    labels = video.labels()
    assert [frame["time_s"] for frame in labels["frames"] if frame["relations"] and not frame["actions"]] == [1]
    assert [note["kind"] for note in labels["notes"]] == ["unreadable"]


@pytest.mark.parametrize("span", [[20, 60], [2, 60]])
def test_a_span_outside_the_video_is_refused(video, span):
    stand_ins.store_labels(video.site.backend, video.id, [{"text": CAPTION, "triplets": [HOLDING]}], [])
    assert "ends at 3 s" in problem(video.correct(kind="span", sentence=CAPTION, replacement=span), 422)


def test_a_labelling_of_many_captions_stops_when_cancelled(video, monkeypatch):
    from vidsg_aligner import align

    placed, place_caption = [], align._place_caption

    def slowly(*arguments):
        placed.append(time.sleep(0.2))
        return place_caption(*arguments)

    monkeypatch.setattr(align, "_place_caption", slowly)
    video.set_captions([{"text": f"A person holds cup number {number}."} for number in range(1000)])
    job = video.start_labelling()
    wait_until(lambda: placed, timeout_s=300)
    ok(video.site.http.post(f"/v1/jobs/{job['id']}/cancel"))
    video.set_captions([{"text": CAPTION}])
    assert video.label()["frames"]  # It waits in the same queue.
    assert len(placed) < 100


def test_training_learns_drawn_boxes_and_names_lapsed_corrections(video):
    sentence = video.label()["sentences"][0]["text"]
    ok(video.correct(kind="span", sentence=sentence, replacement=[0, 1]))
    video.set_captions([{"text": "A person holds a zorb."}, {"text": "A person admires a quux."}])
    ok(video.correct(kind="box", time_s=1, label="zorb", replacement=[0.65, 0.47, 0.79, 0.76]))
    ok(video.correct(kind="box", time_s=1, label="quux", replacement=[0.03, 0.5, 0.06, 0.54]))  # bare wall
    uncaptioned = video.site.add(dataset="d")["id"]
    denial = {"kind": "event", "triplet": ["person", "waving", None], "start_s": 0, "end_s": 0}
    ok(video.site.http.post(f"/v1/videos/{uncaptioned}/corrections", json=denial))

    request = {"name": "m", "datasets": ["d"], "base": "default", "graph": {"actions": False, "width": 16, "epochs": 1}}
    job = video.site.wait(ok(video.site.http.post("/v1/trainings", json=request)))
    assert job["state"] == "succeeded", job
    card = video.site.get(job["result_url"])["card"]
    assert (card["videos"], card["corrections"], card["counts"]["corrections_lapsed"]) == (2, 3, 1)
    assert any(sentence in note for note in job["notes"])
    form = {"video_id": video.id, "model": "m", "min_score": 0}
    graph = ok(video.site.http.post("/v1/predict", data=form, headers={"Prefer": "wait=300"}))
    found = {thing["label"] for thing in graph["frames"][0]["objects"] if thing["score"] > 0.5}
    assert found & {"zorb", "quux"} == {"zorb"}
