"""Each export is read back by another library."""

import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import av
import networkx as nx
import pandas as pd
import pytest
import webvtt
from PIL import Image

from vidsg_core.exports.formats import FORMATS
from vidsg_core.exports.result import Result
from vidsg_core.schemas.graphs import Action, Event, FrameGraph, VideoSummary
from vidsg_media.exports import export
from vidsg_testing.encodings import VIDEOS
from vidsg_testing.samples import write_picture, write_walk

LABEL = '=HYPERLINK("x") <b>&é'
EVENT = Event(
    subject=1,
    subject_label="person",
    predicate="holding",
    object=2,
    object_label=LABEL,
    start_s=0,
    end_s=1,
    score=0.5,
)
READERS = {
    "jsonl": lambda file: pd.read_json(file, lines=True),
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "vtt": lambda file: list(webvtt.from_buffer(file)),
    "graphml": lambda file: nx.read_graphml(file, node_type=int, force_multigraph=True),
    "vidvrd": json.load,
    "cvat": lambda file: ElementTree.parse(file).findall("track"),
    "png": Image.open,
    "mp4": lambda file: list(av.open(file).decode(video=0)),
}


def frame(time_s, holds=True):
    person = {"id": 1, "label": "person", "box": (time_s / 4, 0, 0.5, 1)}
    if not holds:
        return FrameGraph(time_s=time_s, objects=[person], relations=[])
    relation = {"subject": 1, "predicate": "holding", "object": 2, "score": 0.5}
    thing = {"id": 2, "label": LABEL, "box": (0.5, 0.5, 0.75, 0.75)}
    return FrameGraph(time_s=time_s, objects=[person, thing], relations=[relation])


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = write_walk(tmp_path_factory.mktemp("exports") / "a.mp4")
    video = VideoSummary(id="0", name="a.mp4", path="in/a.mp4", duration_s=2, width=320, height=240)
    frames = [frame(0), frame(0.5), frame(1, holds=False), frame(1.5, holds=False)]
    return Result(video, lambda: iter(frames), lambda: path.open("rb"), lambda: iter([EVENT]))


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *arguments):
        raise io.UnsupportedOperation


def exported(name, result):
    output = Pipe()
    export(result, name, output)
    return READERS[name](io.BytesIO(output.getvalue()))


def test_jsonl(result):
    table = exported("jsonl", result)
    assert list(table.time_s) == [0, 0.5, 1, 1.5]
    assert (table.video[0], table.objects[0][1]["label"]) == ("in/a.mp4", LABEL)


@pytest.mark.parametrize(("name", "label"), [("csv", f"'{LABEL}"), ("parquet", LABEL)])
def test_tables_of_events(name, label, result):
    row = {"video": "in/a.mp4", **EVENT.model_dump(), "object_label": label}
    assert exported(name, result).to_dict("records") == [row]


def test_webvtt(result):
    [cue] = exported("vtt", result)
    assert (cue.start, cue.end) == ("00:00:00.000", "00:00:01.000")
    assert cue.raw_text == 'person holding =HYPERLINK("x") &lt;b&gt;&amp;é'


def test_graphml(result):
    graph = exported("graphml", result)
    assert dict(graph.nodes(data="label")) == {1: "person", 2: LABEL}
    assert list(graph.edges(data=True)) == [(1, 2, {"predicate": "holding", "start_s": 0, "end_s": 1, "score": 0.5})]


def test_vidvrd_counts_the_videos_own_frames(result):
    video = exported("vidvrd", result)
    assert (video["fps"], video["frame_count"], video["subject/objects"][1]["category"]) == (10, 20, LABEL)
    assert [len(boxes) for boxes in video["trajectories"]] == [2] * 10 + [1] * 10
    assert video["trajectories"][3][0] == {
        "tid": 1,
        "bbox": {"xmin": 24, "ymin": 0, "xmax": 160, "ymax": 240},
    }
    assert [(r["begin_fid"], r["end_fid"]) for r in video["relation_instances"]] == [(0, 10)]


def test_cvat_tracks_end_where_their_object_does(result):
    person, thing = exported("cvat", result)
    assert [(box.get("frame"), box.get("outside")) for box in thing] == [("0", "0"), ("5", "0"), ("10", "1")]
    assert (thing.get("label"), thing[0].get("xtl"), thing[0].get("ybr")) == (LABEL, "160.00", "180.00")
    assert [box.findtext("attribute") for box in person] == [f"holding {LABEL} 2"] * 2 + [""] * 2


def test_cvat_counts_stored_pixels(result, tmp_path):
    path = VIDEOS["wide pixels"](tmp_path)  # stored 160 wide, and displayed 320
    _, thing = exported("cvat", replace(result, open_video=lambda: path.open("rb")))
    assert (thing[0].get("xtl"), thing[0].get("ybr")) == ("80.00", "180.00")


@pytest.mark.parametrize(("time_s", "fps"), [(1.99, 2), (0.5, 50)])
def test_every_cvat_track_shows_a_box(time_s, fps, result):
    tracks = exported("cvat", replace(result, frames=lambda: [frame(time_s)], fps=fps))
    assert [track[0].get("outside") for track in tracks] == ["0", "0"]


def test_a_vidvrd_relation_has_both_boxes_in_each_of_its_frames(result):
    frames = [frame(0), frame(0.5, holds=False), frame(1), frame(1.5)]
    event = EVENT.model_copy(update={"end_s": 2})
    video = exported("vidvrd", replace(result, frames=lambda: frames, events=lambda: [event]))
    assert [(r["begin_fid"], r["end_fid"]) for r in video["relation_instances"]] == [(0, 5), (10, 20)]


def test_actions_in_every_format(result):
    actions = [Action(subject=1, predicate="sitting down"), Action(subject=1, predicate="eating", object_label="pear")]
    acting = replace(
        result, events=None, frames=lambda: [frame(0, holds=False).model_copy(update={"actions": actions})]
    )
    for name in ("csv", "parquet"):
        table = exported(name, acting)
        assert (list(table.object.isna()), list(table.object_label.fillna("-"))) == ([True, True], ["-", "pear"])
    assert [cue.text for cue in exported("vtt", acting)] == ["person sitting down", "person eating pear"]
    edges = exported("graphml", acting).edges(data=True)
    assert [(a, b, edge["action"], edge.get("object_label")) for a, b, edge in edges] == [
        (1, 1, True, None),
        (1, 1, True, "pear"),
    ]
    video = exported("vidvrd", acting)
    assert video["relation_instances"] == []
    assert [(one["object_category"], one["end_fid"]) for one in video["action_instances"]] == [(None, 5), ("pear", 5)]
    assert exported("cvat", acting)[0].findtext("box/attribute[@name='actions']") == "sitting down; eating pear"
    assert exported("jsonl", acting).actions[0][0]["predicate"] == "sitting down"


def test_pseudo_labels_become_events_that_break_at_gaps(result):
    labels = replace(result, events=None, frames=lambda: [frame(0), frame(0.5), frame(1.5)])
    assert exported("csv", labels)[["start_s", "end_s"]].to_numpy().tolist() == [[0, 1], [1.5, 2]]


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_result_is_valid(name, result):
    content = exported(name, replace(result, frames=list, events=list))
    if name == "vidvrd":
        assert (content["trajectories"], content["relation_instances"]) == ([[]] * 20, [])
    elif name == "png":
        assert content.width >= 800
    else:
        assert len(content) == (20 if name == "mp4" else 0)


@pytest.mark.parametrize("name", FORMATS)
def test_a_picture_exports_as_one_frame(name, result, tmp_path):
    path = write_picture(tmp_path / "a.jpg")
    video = result.video.model_copy(update={"duration_s": 0})
    content = exported(name, Result(video, lambda: [frame(0)], lambda: path.open("rb")))
    if name == "vidvrd":
        assert (len(content["trajectories"]), content["relation_instances"][0]["end_fid"]) == (1, 1)
    elif name == "png":
        assert content.size == (800, 800)
    else:
        assert len(content) == (2 if name in ("graphml", "cvat") else 1)
