import io
import json

import pytest

from vidsg_core.errors import InvalidInput
from vidsg_core.files.manifests import load_manifest, read_manifest
from vidsg_core.files.records import read_records
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.manifest import ManifestEntry

LINES = [
    {"video": "in/é.mp4", "captions": ["José sits, then reads.", "He naps."]},
    {
        "video": "b.mp4",
        "captions": [{"text": "A cat eats.", "start_s": 4.5, "end_s": 69}],
        "metadata": {"cam": "2"},
    },
]
EXPECTED = [
    ManifestEntry(video="in/é.mp4", captions=[Caption(text="José sits, then reads."), Caption(text="He naps.")]),
    ManifestEntry.model_validate(LINES[1]),
]
JSON_LINES = "\n".join(json.dumps(line, ensure_ascii=False) for line in LINES)
SRT = "1\n00:00:01,000 --> 00:00:02,000\nA cat eats.\n"
BOX = {"id": 1, "label": "cat", "box": [0.1, 0.1, 0.5, 0.5]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.jsonl", f"\n{JSON_LINES}\n\n"),
        ("upload", JSON_LINES.replace('"video"', '"Video"').replace("in/", "in\\\\")),
        ("m.jsonl", "\n".join(json.dumps(line, indent=2) for line in LINES)),
        ("m.json", json.dumps(LINES, indent=2)),
        ("m.json", json.dumps({"videos": LINES})),
        (
            "m.csv",
            'video,caption,start_s,end_s,cam\nin/é.mp4,"José sits, then reads."\nb.mp4,A cat eats.,4.5,69,2\n'
            "in/é.mp4,He naps.,,,\n",
        ),
        (
            "m.csv",
            "Video;;;\n\nFile Name; Caption 1;CAPTION 2;Start (s);End;cam;\n;;;\n"
            "in/é.mp4;José sits, then reads.;He naps.\nb.mp4;A cat eats.;;4,5;0:01:09;2;\n",
        ),
        (
            "m.tsv",
            'video\tcaptions\tstart\tend\tcam\nin/é.mp4\t["José sits, then reads.", "He naps."]\n'
            "b.mp4\tA cat eats.\t4.5\t69\t2",
        ),
    ],
)
def test_every_form_gives_the_same_entries(name, text, encoding):
    assert read_manifest(text.replace("\n", "\r\n").encode(encoding), name) == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"video": "x.mp4", "captions": [', "not valid JSON"),
        ('"x.mp4"', "not an object"),
        ({"captions": ["A cat eats."]}, "`video` must"),
        ({"video": "x.mp4", "captoins": ["A cat eats."]}, "no field 'captoins'"),
        ({"video": "x.mp4", "captions": [3]}, "must be text"),
        ({"video": "x.mp4", "captions": [{"words": "A cat eats."}]}, "no `text`"),
        ({"video": "x.mp4", "captions": [{"text": "A cat eats.", "start_s": "soon"}]}, "start_s is 'soon'"),
        ({"video": "x.mp4", "captions": "/etc/notes.txt"}, "notes.txt is missing"),
        ({"video": "x.mp4", "objects": [BOX | {"box": [10, 10, 90, 90]}], "relations": []}, "as fractions"),
        (
            {
                "video": "x.mp4",
                "objects": [BOX],
                "relations": [{"subject": 1, "predicate": "on", "object": 2}],
            },
            "id 2",
        ),
    ],
)
def test_a_bad_line_fails_alone(line, cause):
    first, second = JSON_LINES.split("\n")
    text = "\n".join([first, line if isinstance(line, str) else json.dumps(line), second])
    before, bad, after = read_manifest(text.encode(), "m.jsonl")
    assert [before, after] == EXPECTED
    assert bad.reason.startswith("m.jsonl, line 2: ")
    assert cause in bad.reason


def test_an_unquoted_comma_does_not_shorten_a_caption():
    [bad] = read_manifest(b"video,caption\na.mp4,He sits, then reads.", "m.csv")
    assert (bad.video, "put quotes" in bad.reason) == ("a.mp4", True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.jsonl", "\n", "lists no videos"),
        ("m.json", '[{"video": "a.mp4"', "not valid JSON"),
        ("m.csv", "a.mp4,A cat eats.", "no header"),
        ("m.csv", 'video,caption\na.mp4,"A cat eats.\nb.mp4,It naps.', "line 2: a quotation mark"),
    ],
)
def test_an_unusable_manifest_is_refused(name, text, cause):
    with pytest.raises(InvalidInput, match=f"^{name}.*{cause}"):
        read_manifest(text.encode(), name)


def test_the_lines_of_a_truth_file_become_box_labels():
    lines = [{"video": "a.mp4", "time_s": time_s, "objects": [BOX], "relations": []} for time_s in (0, 2)]
    [entry] = read_manifest("\n".join(map(json.dumps, lines)).encode(), "truth.jsonl")
    assert [(frame.time_s, frame.objects[0].label) for frame in entry.frames] == [(0, "cat"), (2, "cat")]


def test_files_on_disk(tmp_path):
    (tmp_path / "sub").mkdir()
    contents = {
        "a.mp4": "",
        "a.en.srt": SRT,
        "sub/a.MOV": "",
        "sub/a.txt": "It naps.",
        "._a.mp4": "",
        "c.jpg": "",
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    said = {entry.video: [caption.text for caption in entry.captions] for entry in load_manifest(tmp_path)}
    assert said == {"a.mp4": ["A cat eats."], "c.jpg": [], "sub/a.MOV": ["It naps."]}

    (tmp_path / "m.csv").write_text("video,captions\nc.jpg,a.en.srt\ngone.mp4,It naps.")
    found, missing = load_manifest(tmp_path / "m.csv")
    assert found.captions == [Caption(text="A cat eats.", start_s=1, end_s=2)]
    assert "gone.mp4, but there is no such file" in missing.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_records_stream_and_name_a_bad_line(encoding):
    records = read_records(io.BytesIO('{"text": "é"}\r\n\r\n{"text": 1}'.encode(encoding)), "q.jsonl", Caption)
    assert next(records).text == "é"
    with pytest.raises(InvalidInput, match=r"q\.jsonl, line 3: text"):
        next(records)


def test_a_vocabulary_is_read():
    content = '{"Objects": ["café"], "predicates": {"spatial": ["in"]}}'.encode("utf-16")
    assert read_vocabulary(content, "v.json").objects == ["café"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"objects": ["cat"],}', "not valid JSON.*line 1"),
        ('["cat"]', "JSON object"),
        ('{"objects": ["cat"]}', "predicates: Field required"),
        ('{"objects": ["cat"], "predicates": {"spatial": ["in", 3]}}', r"predicates\.spatial\.1"),
        ('{"objects": ["cat", "Cat"], "predicates": ["in"]}', "'cat' is listed 2 times"),
    ],
)
def test_a_malformed_vocabulary_is_named(text, cause):
    with pytest.raises(InvalidInput, match=rf"v\.json.*{cause}"):
        read_vocabulary(text.encode(), "v.json")
