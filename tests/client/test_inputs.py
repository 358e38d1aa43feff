"""What the command does with users' files: nothing is dropped, wherever it comes from."""

import io
import json
import os
import pty
import subprocess
import uuid
import zipfile

import pytest
import s3fs

from vidsg.inputs import list_videos
from vidsg_testing.servers import ROOT
from vidsg_testing.stand_ins import PROGRAM, model_file
from vidsg_testing.web_files import serve_folder

SRT = "1\n00:00:01,000 --> 00:00:02,000\nA cat eats.\n"


@pytest.fixture
def dataset():
    return uuid.uuid4().hex


@pytest.fixture
def stored(vidsg, dataset):
    return lambda: [
        (video["path"], [caption["text"] for caption in video["captions"]])
        for video in vidsg("videos", "list", "--dataset", dataset).lines
    ]


@pytest.fixture
def pipe(monkeypatch):
    return lambda content: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


def write_manifest(path, video, *captions, **fields):
    path.write_text(json.dumps({"video": video, "captions": captions} | fields))
    return path


def test_folders_and_manifests_on_disk(tmp_path):
    (tmp_path / "sub").mkdir()
    contents = {"a.mp4": "", "a.en.srt": SRT, "sub/a.MOV": "", "sub/a.MOV.txt": "It naps.", "._a.mp4": "", "c.jpg": ""}
    contents |= {"m.csv": "video,captions\nc.jpg,a.en.srt\ngone.mp4,It naps.", "d.txt": "Of no video."}
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    said = {video.entry.video: [c.text for c in video.entry.captions] for video in list_videos([tmp_path])}
    assert said == {"a.mp4": ["A cat eats."], "c.jpg": [], "sub/a.MOV": ["It naps."]}

    found, missing = list_videos([tmp_path / "m.csv"])
    assert (found.entry.captions[0].text, found.entry.captions[0].end_s) == ("A cat eats.", 2)
    assert "gone.mp4, but there is no such file" in missing.error.detail


def test_two_manifests_add_their_captions_to_one_video(vidsg, folder, dataset, stored):
    manifests = [write_manifest(folder / f"{text}.jsonl", "cat.jpg", text) for text in ("first", "second")]
    vidsg("add", write_manifest(folder / "old.jsonl", "cat.jpg", "old", absent=["stirring"]), "--dataset", dataset)
    assert vidsg("add", *manifests, "--dataset", dataset).lines[1]["absent"] == ["stirring"]
    assert stored() == [("cat.jpg", ["old", "first", "second"])]
    vidsg("add", *manifests, "--dataset", dataset, "--replace-captions")
    assert stored() == [("cat.jpg", ["first", "second"])]


def test_a_name_with_signs_in_it_works_everywhere(vidsg, folder):
    name = "Mum's kitchen (2) 100% & #1?"
    vidsg("predict", "cat.jpg", "--dataset", name)
    assert [hit["dataset"] for hit in vidsg("search", "holding cup", "--dataset", name).lines] == [name]
    (folder / "m.vidsg").write_bytes(model_file())
    vidsg("models", "import", "m.vidsg", "--name", name)
    assert (vidsg("models", "export", name).status, (folder / f"{name}.vidsg").exists()) == (0, True)
    assert [vidsg(kind, "delete", name).status for kind in ("models", "datasets", "datasets")] == [0, 0, 1]


def test_one_file_under_many_paths_is_one_video(vidsg, folder, dataset, stored):
    (folder / "f").mkdir()
    (folder / "cat.jpg").rename("f/a.jpg")
    (folder / "link.jpg").symlink_to("f/a.jpg")
    for number, path in enumerate(["f/", "f/a.jpg", "./f/a.jpg", folder / "f/a.jpg", "link.jpg"]):
        vidsg("add", path, "--dataset", dataset, "--caption", number)
    assert stored() == [("a.jpg", list("01234"))]


def test_predicting_into_a_data_set_keeps_the_captions(vidsg, folder, dataset, stored):
    assert vidsg("predict", write_manifest(folder / "m.jsonl", "cat.jpg", "A cat."), "--dataset", dataset).status == 0
    assert stored() == [("cat.jpg", ["A cat."])]


@pytest.mark.parametrize("source", ["set", "set.zip", "-"])
def test_an_archive_gives_what_its_folder_gives(vidsg, folder, dataset, stored, pipe, source):
    files = {f"{name}.jpg": (folder / f"{name}.jpg").read_bytes() for name in ("cat", "cup")}
    files |= {"cat.txt": b"A cat.", "cup.txt": b"A cup.", "notes.csv": b"video,note\ncat.jpg,dark"}
    with zipfile.ZipFile("set.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall("set")
    pipe((folder / "set.zip").read_bytes())
    (folder / "all.srt").write_text(SRT)
    result = vidsg("add", source, "--dataset", dataset, "--caption", "hello", "--captions", "all.srt")
    assert (result.status, "notes.csv" in result.err) == (0, True)
    assert stored() == [(f"{name}.jpg", [f"A {name}.", "hello", "A cat eats."]) for name in ("cat", "cup")]


def test_a_column_that_is_not_read_is_named(vidsg, folder, dataset):
    (folder / "m.csv").write_text("video,remark\ncat.jpg,A cat eats.")
    assert "not read as captions or times: remark" in vidsg("add", "m.csv", "--dataset", dataset).err


def test_a_caption_that_gives_nothing_is_named(vidsg, folder):
    manifest = write_manifest(folder / "m.jsonl", "cat.jpg", "A man holds a cup.", "What a day!")
    assert vidsg("train", manifest, "--name", "unused").err.count("What a day!") == 1


def test_a_file_name_that_is_not_utf8_is_read_in_a_folder(vidsg, folder, dataset, stored):
    (folder / "f").mkdir()
    (folder / "cat.jpg").rename(os.fsdecode(b"f/caf\xe9.jpg"))
    vidsg("add", "f", "--dataset", dataset)
    assert stored() == [("caf\ufffd.jpg", [])]


def test_standard_input_may_be_a_video_a_manifest_or_captions(vidsg, folder, pipe):
    for content, path in [((folder / "cat.jpg").read_bytes(), "-"), (b"video\ncup.jpg\n", "cup.jpg")]:
        pipe(content)
        assert [line["video"]["path"] for line in vidsg("predict", "-").lines if line["frames"]] == [path]
    pipe(b"A cat eats.\n")
    assert vidsg("captions", "-").lines[0]["captions"][0]["text"] == "A cat eats."


def test_the_command_fetches_urls_for_itself(vidsg, folder, dataset, stored):
    (folder / "a.srt").write_text(SRT)
    write_manifest(folder / "remote.jsonl", "cat.jpg", "a.srt")
    (folder / "words.json").write_text('{"objects": ["cat"], "predicates": ["on"]}')
    with serve_folder(folder) as web:
        urls = [f"{web.url}/{name}" for name in ("cup.jpg?v=2", "gone.mp4", "remote.jsonl")]
        cup, gone, cat = vidsg("predict", *urls, "--vocabulary", f"{web.url}/words.json").lines
        assert (cup["video"]["name"], cup["video"]["path"], bool(cat["frames"])) == ("cup.jpg", urls[0], True)
        assert "answered 404" in gone["error"]["detail"]
        local = write_manifest(folder / "local.jsonl", urls[0], f"{web.url}/a.srt")
        assert vidsg("add", local, urls[2], "--dataset", dataset).status == 0
    assert stored() == [(urls[0], ["A cat eats."]), ("cat.jpg", ["A cat eats."])]


def test_files_manifests_and_folders_come_from_s3(vidsg, folder, dataset, stored, s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    root = f"{s3.url}/{uuid.uuid4().hex}"
    files = {"cat #1.jpg": (folder / "cat.jpg").read_bytes(), "cat #1.txt": b"A cat."}
    for name, content in (files | {"m.csv": b"video,caption\ncat #1.jpg,Again."}).items():
        s3fs.S3FileSystem().pipe_file(f"{root}/{name}", content)
    result = vidsg("add", f"{root}/", f"{root}/m.csv", f"{root}/cat #1.jpg", f"{root}/gone.mp4", "--dataset", dataset)
    assert "gone.mp4 does not exist" in result.lines[3]["error"]["detail"]
    assert stored() == [("cat #1.jpg", ["A cat.", "Again."])]


@pytest.mark.parametrize(("answer", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_deleting_a_data_set_asks_first_on_a_terminal(vidsg, dataset, stored, answer, left):
    vidsg("add", "cat.jpg", "--dataset", dataset, "--caption", "A cat.")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    subprocess.run([*PROGRAM, "datasets", "delete", dataset], cwd=ROOT, stdin=terminal, stderr=terminal, timeout=120)
    assert b"1 video, 1 caption" in os.read(keyboard, 10_000)
    assert len(stored()) == left
    os.close(keyboard)
    os.close(terminal)
