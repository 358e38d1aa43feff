import io
import json

import pytest

from vidsg_core.errors import InvalidInput
from vidsg_core.files.manifests import read_manifest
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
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
            "in/é.mp4,He naps.,NA,NaN,\n```\n",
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
        pytest.param('{"video": "x.mp4", "x": ' + "[" * 300 + "]" * 300 + "}", "nested too deeply", id="deep"),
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


@pytest.mark.parametrize(
    "table",
    [
        "video,caption,start,stop\na.mp4,take plate,0.1,0.4",
        "video,narration,start_timestamp,stop_timestamp\na.mp4,take plate,00:00:00.10,00:00:00.40",
        "video,class,label,start,end\na.mp4,,take_plate,0.1,0.4",
        "video,caption,Start (ms),end_ms\na.mp4,take plate,100,400",
        "video,caption,start,duration\na.mp4,take plate,0.1,0.3",
        "File,Text,Begin Time (s),Finish (sec)\na.mp4,take plate,0.1 s,0.4 s",
    ],
)
def test_other_names_for_captions_and_times_are_read(table):
    notes = []
    [entry] = read_manifest(table.encode(), "m.csv", note=notes.append)
    assert (entry.captions, notes) == ([Caption(text="take plate", start_s=0.1, end_s=0.4)], [])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "video,verb,start\na.mp4,take,1\na.mp4,cut,2",
            ["not read as captions or times: verb", "first is kept: verb", "start_s"],
        ),
        ("video,caption,\na.mp4,A cat eats.,3", ["unnamed column"]),
        ('{"video": "a.mp4", "captions": [{"text": "A cat eats.", "until": 3}]}', ["not used: a caption's until"]),
    ],
)
def test_every_field_that_is_not_read_is_named(text, named):
    notes = []
    read_manifest(text.encode(), "m", note=notes.append)
    assert all(words in note for words, note in zip(named, notes, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        '{"video": "a.mp4", "absent": ["stirring", "sitting down"]}',
        '{"video": "a.mp4", "absent": "stirring"}\n{"video": "./a.mp4", "Absent": ["sitting down"]}',
        "video,caption,absent\na.mp4,,stirring; sitting down",
        'video;absent\na.mp4;"[""stirring"", ""sitting down""]"',
    ],
)
def test_a_line_may_say_only_what_does_not_happen(text):
    assert read_manifest(text.encode(), "m") == [ManifestEntry(video="a.mp4", absent=["stirring", "sitting down"])]


def test_true_frames_may_have_actions():
    def read(subject):
        frame = {"objects": [BOX], "actions": [{"subject": subject, "predicate": "sitting down"}]}
        lines = [{"video": "a.mp4", "frames": [frame]}, {"video": "b.mp4", **frame}]
        return read_manifest(json.dumps(lines).encode(), "m.json")

    assert [entry.frames[0].actions[0].predicate for entry in read(1)] == ["sitting down"] * 2
    assert all("names the id 2" in entry.reason for entry in read(2))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_records_stream_and_name_a_bad_line(encoding):
    records = read_records(io.BytesIO('{"text": "é"}\r\n\r\n{"text": 1}'.encode(encoding)), "q.jsonl", Caption)
    assert next(records).text == "é"
    with pytest.raises(InvalidInput, match=r"q\.jsonl, line 3: `text` is 1"):
        next(records)


def test_a_vocabulary_is_read():
    content = '{"Objects": ["café"], "predicates": {"spatial": ["in"]}}'.encode("utf-16")
    assert read_vocabulary(content, "v.json").objects == ["café"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"objects": ["cat"],}', "not valid JSON.*line 1"),
        ('["cat"]', "JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ('{"objects": ["cat"]}', "`predicates` is missing"),
        (
            '{"objects": ["cat"], "predicates": {"spatial": ["in", 3]}}',
            "item 2 of `spatial` of `predicates` is 3, but must be text",
        ),
        ('{"objects": ["cat", "Cat"], "predicates": ["in"]}', "'cat' is listed 2 times"),
    ],
)
def test_a_malformed_vocabulary_is_named(text, cause):
    with pytest.raises(InvalidInput, match=rf"v\.json.*{cause}"):
        read_vocabulary(text.encode(), "v.json")
