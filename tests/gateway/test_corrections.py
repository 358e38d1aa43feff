import pytest

from vidsg_testing import samples, stand_ins
from vidsg_testing.calls import ok, problem

HOLDING, SITTING, IGNORING = (("person", "holding", "cup"), ("person", "on", "bed"), ("person", "not touching", "cup"))
WASHING = ("person", "washing", "cup")
BOX = [0.4, 0.4, 0.6, 0.6]
SENTENCES = [
    {"text": "She holds a cup.", "triplets": [HOLDING], "start_s": 0, "end_s": 1},
    {"text": "She is on a bed.", "triplets": [SITTING], "start_s": 0.5, "end_s": 1},
]
FRAMES = {0: [HOLDING], 0.5: [HOLDING, SITTING], 2: [IGNORING]}


@pytest.fixture
def labelled(start_site, tmp_path):
    site = start_site(services=())
    video_id = site.add(samples.write_walk(tmp_path / "a.mp4", duration_s=3, fps=2).read_bytes(), "a.mp4")["id"]
    frames = [stand_ins.frame(time_s, *triplets) for time_s, triplets in FRAMES.items()]
    stand_ins.store_labels(site.backend, video_id, SENTENCES, frames)
    return site, f"/v1/videos/{video_id}"


def stated(labels):
    return {
        frame["time_s"]: [(names[r["subject"]], r["predicate"], names[r["object"]]) for r in frame["relations"]]
        for frame in labels["frames"]
        for names in [{thing["id"]: thing["label"] for thing in frame["objects"]}]
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"kind": "triplet", "triplet": HOLDING, "replacement": None}, {0.5: [SITTING], 2: [IGNORING]}),
        (
            {"kind": "triplet", "triplet": HOLDING, "replacement": WASHING},
            FRAMES | {0: [WASHING], 0.5: [WASHING, SITTING]},
        ),
        ({"kind": "triplet", "triplet": SITTING, "replacement": ["person", "on", "sofa"]}, FRAMES | {0.5: [HOLDING]}),
        ({"kind": "triplet", "triplet": IGNORING, "replacement": None}, {0: [HOLDING], 0.5: [HOLDING, SITTING]}),
        ({"kind": "span", "sentence": "She holds a cup.", "replacement": [0, 0.5]}, FRAMES | {0.5: [SITTING]}),
        ({"kind": "span", "sentence": "She is on a bed.", "replacement": None}, FRAMES | {0.5: [HOLDING]}),
        ({"kind": "event", "triplet": HOLDING, "start_s": 0.5, "end_s": 3}, FRAMES | {0.5: [SITTING]}),
        ({"kind": "box", "time_s": 0.5, "label": "cup", "box": BOX, "replacement": None}, FRAMES | {0.5: [SITTING]}),
    ],
)
def test_a_correction_shows_at_once_and_can_be_undone(labelled, change, expected):
    site, route = labelled
    correction = ok(site.http.post(f"{route}/corrections", json=change))
    assert stated(site.get(f"{route}/labels")) == expected
    assert site.get(f"{route}/corrections")["items"] == [correction]
    site.http.delete(f"{route}/corrections/{correction['id']}")
    assert stated(site.get(f"{route}/labels")) == FRAMES


def test_a_fixed_box_moves_in_its_own_frame_only(labelled):
    site, route = labelled
    fixed = [0.1, 0.1, 0.2, 0.2]
    ok(
        site.http.post(
            f"{route}/corrections", json={"kind": "box", "time_s": 0, "label": "cup", "box": BOX, "replacement": fixed}
        )
    )
    frames = site.get(f"{route}/labels")["frames"]
    assert [thing["box"] for frame in frames for thing in frame["objects"] if thing["label"] == "cup"] == [
        fixed,
        BOX,
        BOX,
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "triplet", "triplet": WASHING, "replacement": None},
        {"kind": "span", "sentence": "Nobody said this.", "replacement": None},
        {"kind": "span", "sentence": "She holds a cup.", "replacement": [2, 1]},
        {"kind": "event", "triplet": HOLDING, "start_s": 20, "end_s": 60},
        {"kind": "box", "time_s": 0, "label": "cup", "replacement": None},
        {"kind": "box", "time_s": 0, "label": "bed", "box": BOX, "replacement": None},
        {"kind": "box", "time_s": 0, "label": "cup", "box": BOX, "replacement": [10, 10, 200, 200]},
    ],
)
def test_a_correction_that_cannot_apply_is_refused(labelled, change):
    site, route = labelled
    problem(site.http.post(f"{route}/corrections", json=change), 422)


def test_an_event_is_denied_and_a_box_drawn_before_any_labelling(start_site):
    site = start_site(services=())
    route = f"/v1/videos/{site.add()['id']}/corrections"
    ok(site.http.post(route, json={"kind": "event", "triplet": ["person", "waving", None], "start_s": 0, "end_s": 0}))
    ok(site.http.post(route, json={"kind": "box", "time_s": 0, "label": "cup", "replacement": BOX}))
    problem(site.http.post(route, json={"kind": "triplet", "triplet": HOLDING, "replacement": None}), 404)
    assert [each["lapsed"] for each in site.get(route)["items"]] == [False, False]


def test_labels_go_with_the_captions_that_they_came_from(labelled):
    site, route = labelled
    for texts, has_labels in [(["One."], True), (["One.", "Two."], True), (["Two."], False)]:
        assert ok(site.http.put(f"{route}/captions", json=[{"text": t} for t in texts]))["has_labels"] == has_labels
