import json
import pickle

import numpy as np
import pytest

from vidsg.importers.datasets import import_dataset
from vidsg.importers.pickles import load_plain_pickle
from vidsg_core.errors import Conflict, InvalidInput
from vidsg_core.files.manifests import read_manifest
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_testing.samples import write_walk

CHARADES = 'id,script,descriptions,length\nAAA,A cat naps.,"It lies, too.;It rests.",2.0\nBBB,Gone.,,2\n'
PERSON, THING = (
    {"xmin": 0, "ymin": 0, "xmax": 160, "ymax": 240},
    {"xmin": 160, "ymin": 60, "xmax": 240, "ymax": 120},
)
BOXES = {(0, 0, 0.5, 1), (0.5, 0.25, 0.75, 0.5)}


@pytest.fixture
def convert(tmp_path):
    def convert(kind, files, video="AAA.mp4"):
        for name, content in {**files, f"../videos/deep/{video}": b""}.items():
            path = tmp_path / "labels" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            content = content if isinstance(content, str | bytes) else json.dumps(content)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        write_walk(path)
        return import_dataset(kind, tmp_path / "labels", tmp_path / "videos", tmp_path / "out")

    return convert


def only_entry(tmp_path, name):
    [entry] = read_manifest((tmp_path / "out" / name).read_bytes(), name)
    return entry


def triplets(frame):
    labels = {thing.id: thing.label for thing in frame.objects}
    return {(labels[r.subject], r.predicate, labels[r.object]) for r in frame.relations}


def test_action_genome(convert, tmp_path):
    cabinet = {
        "class": "closet/cabinet",
        "bbox": (320.0, 120.0, 160.0, 120.0),
        "attention_relationship": ["looking_at"],
        "spatial_relationship": ["in_front_of"],
        "contacting_relationship": ["not_contacting"],
        "visible": True,
        "metadata": {"set": "test"},
    }
    things = [cabinet, cabinet | {"visible": False, "bbox": None}, cabinet | {"bbox": (0, 0, 99, 16)}]
    keys = [f"{video}.mp4/{number:06}.png" for video in ("AAA", "BBB") for number in (1, 6, 11, 16)]
    people = {key: {"bbox": np.float32([[0, 0, 320, 480]]), "bbox_size": (640, 480)} for key in keys}
    people[keys[1]]["bbox"] = np.zeros((0, 4))
    files = {
        "object_bbox_and_relationship.pkl": pickle.dumps(dict.fromkeys(keys, things)),
        "person_bbox.pkl": pickle.dumps(people),
        "charades/Charades_v1_test.csv": CHARADES,
    }
    report = convert("action-genome", files)
    assert report.skipped == {"frames with no person or no visible object": 1, "videos not found": 1}
    captions = only_entry(tmp_path, "test.jsonl").captions
    assert [caption.text for caption in captions] == [
        "A cat naps.",
        "It lies, too.",
        "It rests.",
    ]
    frames = only_entry(tmp_path, "test_graphs.jsonl").frames
    assert [frame.time_s for frame in frames] == [0, 1, 1.5]
    assert {thing.box for thing in frames[0].objects} == BOXES
    assert triplets(frames[0]) == {
        ("person", "looking at", "closet/cabinet"),
        ("closet/cabinet", "in front of", "person"),
        ("person", "not contacting", "closet/cabinet"),
    }


@pytest.mark.parametrize(("folder", "split"), [("test", "test"), ("annotation/validation/0001", "validation")])
def test_vidvrd_and_vidor(folder, split, convert, tmp_path):
    video = {"video_id": "AAA", "fps": 10, "width": 320, "height": 240, "frame_count": 20}
    video["subject/objects"] = [{"tid": 4, "category": "red_panda"}, {"tid": 7, "category": "ball"}]
    video["trajectories"] = [[{"tid": 4, "bbox": PERSON}, {"tid": 7, "bbox": THING}]] * 20
    relation = {"subject_tid": 4, "object_tid": 7, "predicate": "sit_left", "begin_fid": 5, "end_fid": 15}
    convert("vidvrd", {f"{folder}/AAA.json": video | {"relation_instances": [relation]}, "list.json": ["AAA"]})
    frames = only_entry(tmp_path, f"{split}_graphs.jsonl").frames
    assert [frame.time_s for frame in frames] == [0.5, 1]
    assert (triplets(frames[0]), {t.box for t in frames[0].objects}) == (
        {("red panda", "sit left", "ball")},
        BOXES,
    )
    assert read_vocabulary((tmp_path / "out/vocabulary.json").read_bytes(), "v").subjects == ["red panda"]


def test_vidhoi(convert, tmp_path):
    row = {
        "video_folder": "deep",
        "video_id": "AAA",
        "frame_id": "000011",
        "person_box": PERSON,
        "person_id": 0,
    }
    row |= {"object_box": THING, "object_id": 3, "object_class": 2}
    files = {
        "val_frame_annots.json": [row | {"action_class": number} for number in (0, 2)],
        "det_val_frame_annots.json": {"deep/AAA": {}},
        "obj_categories.json": ["person", "car", "cup"],
        "pred_categories.json": ["hold", "watch", "next_to"],
    }
    assert set(convert("vidhoi", files).files) == {"val.jsonl", "val_graphs.jsonl", "vocabulary.json"}
    [frame] = only_entry(tmp_path, "val_graphs.jsonl").frames
    assert (frame.time_s, {thing.box for thing in frame.objects}) == (1, BOXES)
    assert triplets(frame) == {("person", "hold", "cup"), ("person", "next to", "cup")}


SPANS, SENTENCES = [[0, 1], [1, 2.5], [1.5, 0.5]], ["It sits.", "It naps.", "It eats."]


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        (
            "activitynet",
            {"train.json": {"v_AAA": {"duration": 2, "timestamps": SPANS, "sentences": SENTENCES}}},
        ),
        (
            "charades-sta",
            {
                "Charades_v1_train.csv": CHARADES,
                "charades_sta_train.txt": "AAA 0 1##It sits.\nAAA 1 2.5##It naps.\nAAA 1.5 0.5##It eats.\n",
            },
        ),
    ],
)
def test_timed_sentences(kind, files, convert, tmp_path):
    assert convert(kind, files).skipped == {"spans that are reversed or outside their video": 1}
    captions = only_entry(tmp_path, "train.jsonl").captions
    assert [(caption.text, caption.start_s) for caption in captions] == [(text, None) for text in SENTENCES]
    moments = map(json.loads, (tmp_path / "out/train_moments.jsonl").read_text().splitlines())
    assert [(m["start_s"], m["end_s"], m["kind"]) for m in moments] == [(0, 1, "within"), (1, 2, "clamped")]


@pytest.mark.parametrize(
    "files",
    [
        {"AllVideoDescriptions.txt": "# a note\n\nx_1_5 a cat naps\n"},
        {
            "video_corpus.csv": "VideoID,Start,End,Language,Description\n"
            "x,1,5,English,a cat naps\nx,1,5,French,un chat\n"
        },
    ],
)
def test_msvd(files, convert, tmp_path):
    convert("msvd", files, video="x_1_5.avi")
    assert [caption.text for caption in only_entry(tmp_path, "train.jsonl").captions] == ["a cat naps"]


def test_faults_are_named_and_nothing_is_overwritten(convert, tmp_path):
    with pytest.raises(InvalidInput, match=r"has no \*_frame_annots"):
        convert("vidhoi", {})
    with pytest.raises(InvalidInput, match="not in the form of vidhoi"):
        convert("vidhoi", {"val_frame_annots.json": [{}], "obj_categories.json": [], "pred_categories.json": []})
    convert("msvd", {"AllVideoDescriptions.txt": "AAA a cat naps"})
    with pytest.raises(Conflict, match=r"train\.jsonl exists"):
        convert("msvd", {"AllVideoDescriptions.txt": "AAA a cat eats"})


@pytest.mark.parametrize("protocol", [2, 3, 5])
def test_a_pickle_holds_arrays_but_no_other_object(protocol, tmp_path):
    path = tmp_path / "a.pkl"
    path.write_bytes(pickle.dumps([np.arange(3.0), np.float32(2), np.zeros(0)], protocol))
    assert [value.tolist() for value in load_plain_pickle(path)] == [[0, 1, 2], 2, []]
    path.write_bytes(pickle.dumps([print], protocol))
    with pytest.raises(InvalidInput, match=r"refers to .*print"):
        load_plain_pickle(path)
