import json
import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from PIL import Image

from vidsg import Client
from vidsg.cli.display import clock
from vidsg.cli.flags import nest_settings
from vidsg_testing.samples import write_sound, write_walk
from vidsg_testing.servers import ROOT, free_port, wait_until
from vidsg_testing.stand_ins import PROGRAM, model_file


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def scripted(folder, *scripts):
    """A manifest whose metadata tells the stand-in steps what to do with each picture."""
    lines = [{"video": name, "metadata": script} for name, script in zip(["cat.jpg", "cup.jpg"], scripts, strict=False)]
    return write_lines(folder / "scripted.jsonl", *lines)


def test_help_imports_nothing_slow():
    check = "import sys, vidsg.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "av", "sqlalchemy", "fastapi", "celery"} & set(modules)


def test_a_bad_file_among_several_fails_alone_and_in_its_place(vidsg, folder):
    (folder / "notes.mp4").write_text("no video")
    write_sound(folder / "sound.m4a")
    faults = {"empty.mp4": "empty", "gone.mp4": "No such file", "notes.mp4": "not a video", "sound.m4a": "sound"}
    paths = ["./cat.jpg", *faults, "cup.jpg"]
    result = vidsg("predict", *paths)
    assert result.status == 1
    assert [line["video"]["path"] for line in result.lines] == paths
    assert result.lines[0]["video"]["name"] == "cat.jpg"
    assert result.lines[0]["frames"] and result.lines[-1]["frames"]
    for line, (name, cause) in zip(result.lines[1:], faults.items(), strict=False):
        detail = line["error"]["detail"]
        assert name in detail and cause in detail and detail in result.err


def test_results_keep_the_order_of_the_inputs_when_a_later_job_ends_first(vidsg, folder):
    result = vidsg("predict", scripted(folder, {"work_s": 0.3}, {"camera": 2}))
    assert [line["video"]["metadata"] for line in result.lines] == [{"work_s": 0.3}, {"camera": 2}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict cat.jpg cup.jpg --model absent", "no model named 'absent'"),
        ("predict cat.jpg --vocabulary absent", "vocabulary absent is not a file"),
        ("predict cat.jpg --vocabulary empty.mp4", "vocabulary empty.mp4 is not valid JSON"),
        ("predict cat.jpg -o cat.jpg --format png", "cat.jpg is an input"),
        ("predict cat.jpg cup.jpg -o both.png", "name a folder"),
        ("predict cat.jpg -o cup.jpg/result.json", "cup.jpg/result.json cannot be written"),
        ("add cat.jpg cup.jpg --dataset a/b", "'a/b' is not a name"),
        ("predict", "at least one file"),
        ("train cat.jpg --name m --set alignment.metod=adv", "no field `metod` of `alignment`"),
        ("train cat.jpg --name m --set alignment", "NAME=VALUE"),
        ("train cat.jpg --name default", "--replace"),
        ("locate cat.jpg", "at least one sentence"),
        ("locate --from empty.mp4", "no queries"),
    ],
)
def test_a_wrong_command_gets_one_message_and_no_result(vidsg, arguments, message):
    result = vidsg(*arguments.split())
    assert result.status != 0
    assert result.err.count(message) == 1
    assert result.out == ""


def test_a_server_that_is_down_is_named_and_an_older_output_survives(vidsg, folder, monkeypatch):
    monkeypatch.setenv("VIDSG_URL", url := f"http://127.0.0.1:{free_port()}")
    (folder / "out.jsonl").write_text("older")
    before = set(folder.iterdir())
    assert f"{url} cannot be reached" in vidsg("predict", "cat.jpg", "-o", "out.jsonl").err
    assert (folder / "out.jsonl").read_text() == "older"
    assert set(folder.iterdir()) == before


def test_a_table_shows_labels_as_text(vidsg, folder):
    manifest = scripted(folder, {"events": [["person", "holding", "[bold]cup\x1b[2J"]]})
    out = vidsg("predict", manifest, "--format", "table").out
    assert "person #0 holding [bold]cup [2J #1" in out


def test_exports_of_namesakes_get_files_of_their_own(vidsg, folder):
    (folder / "other").mkdir()
    Image.new("RGB", (700, 900)).save(folder / "other/cat.jpg")
    result = vidsg("predict", "cat.jpg", "other/cat.jpg", "--format", "png", "-o", "drawn")
    assert [line["output"] for line in result.lines] == ["drawn/cat.graph.png", "drawn/cat-2.graph.png"]
    assert Image.open("drawn/cat.graph.png").size != Image.open("drawn/cat-2.graph.png").size


def test_the_ending_of_the_output_implies_its_format(vidsg, folder):
    vidsg("predict", "cat.jpg", "-o", "events.csv")
    vidsg("predict", "cat.jpg", "-o", "result.jsonl")
    assert "person,holding" in (folder / "events.csv").read_text()
    assert json.loads((folder / "result.jsonl").read_text())["video"]["path"] == "cat.jpg"


def test_a_long_result_passes_through_without_being_held(vidsg, folder):
    manifest = scripted(folder, {"frame_count": 30_000})
    vidsg("predict", "cup.jpg")  # so that imports are not counted
    tracemalloc.start()
    vidsg("predict", manifest, "-o", "long.jsonl")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(json.loads((folder / "long.jsonl").read_text())["frames"]) == 30_000
    assert peak_bytes < (folder / "long.jsonl").stat().st_size / 2


def test_a_data_set_is_added_to_predicted_searched_and_deleted(vidsg, folder):
    manifest = write_lines(folder / "m.jsonl", {"video": "cat.jpg", "captions": ["A cat."]}, {"video": "gone.mp4"})
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.write(write_walk(folder / "walk.mp4", duration_s=0.5), "walk.mp4")
        archive.writestr("walk.txt", "A person walks.")
    added = vidsg("add", manifest, "more.zip", "--dataset", "my pets")
    assert added.status == 1
    assert "m.jsonl names gone.mp4" in added.lines[1]["error"]["detail"]
    assert [line["captions"][0]["text"] for line in added.lines[::2]] == ["A cat.", "A person walks."]

    predicted = vidsg("predict", "--dataset", "my pets")
    assert [line["video"]["name"] for line in predicted.lines] == ["cat.jpg", "walk.mp4"]
    assert len(vidsg("search", "holding", "cup", "--dataset", "my pets").lines) == 2
    assert {"name": "my pets", "video_count": 2} in vidsg("datasets", "list").lines
    assert vidsg("datasets", "delete", "my pets").status == 0
    assert vidsg("videos", "list", "--dataset", "my pets").lines == []


def test_a_model_file_goes_in_and_comes_out(vidsg, folder):
    (folder / "given.vidsg").write_bytes(model_file())
    assert vidsg("models", "import", "given.vidsg", "--name", "first").lines[0]["name"] == "first"
    vidsg("models", "export", "first")
    vidsg("models", "delete", "first")
    assert vidsg("models", "show", "first").status == 1
    vidsg("models", "import", "first.vidsg")
    assert "first" in [line["name"] for line in vidsg("models", "list").lines]


def test_a_failed_job_is_listed_and_retried(vidsg, folder):
    assert vidsg("predict", scripted(folder, {"fail_until": str(folder / "mended")})).status == 1
    [job] = vidsg("jobs", "list", "--limit", 1).lines
    assert job["error"]["detail"] == "as scripted"
    (folder / "mended").touch()
    assert vidsg("jobs", "retry", job["id"]).lines[0]["state"] == "succeeded"


def test_captions_are_read_and_parsed(vidsg, folder):
    (folder / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nA woman opens a door.\n")
    [caption] = vidsg("captions", "a.srt").lines[0]["captions"]
    assert (caption["start_s"], caption["end_s"]) == (1, 2.5)
    first, second = vidsg("parse", caption["text"], "A dog chases a ball.").lines
    assert first["sentences"][0]["triplets"] == [["person", "opening", "door"]]
    assert second["sentences"][0]["triplets"] == [["dog", "chasing", "ball"]]


def test_a_bad_line_of_queries_fails_alone(vidsg, folder):
    (folder / "q.jsonl").write_text(
        '{"video": "cat.jpg"}\n{"video": \n{"Video": "empty.mp4", "Sentence": "it rains"}\n'
    )
    details = [line["error"]["detail"] for line in vidsg("locate", "--from", "q.jsonl").lines]
    assert [detail.split(":")[0] for detail in details] == ["q.jsonl, line 1", "q.jsonl, line 2", "empty.mp4 is empty."]


def test_predictions_are_scored(vidsg, folder):
    truth = write_lines(folder / "truth.jsonl", {"video": "a.mp4", "sentence": "it rains", "start_s": 0, "end_s": 4})
    spans = [{"start_s": 0, "end_s": 3, "score": 1}]
    found = write_lines(folder / "found.jsonl", {"video": {"name": "a.mp4"}, "sentence": "it rains", "spans": spans})
    assert vidsg("evaluate", truth, found).lines[0]["all"]["mean_iou"] == 75


def test_the_main_job_runs_embedded_with_the_real_networks(vidsg, folder, monkeypatch):
    monkeypatch.delenv("VIDSG_URL")
    monkeypatch.setenv("VIDSG_HOME", str(folder / "home"))
    write_walk(folder / "walk.mp4", duration_s=1)
    captioned = {"video": "walk.mp4", "captions": ["A woman carries a helmet."]}
    manifest = write_lines(folder / "m.jsonl", {"video": "gone.mp4"}, captioned, {"video": "empty.mp4"})

    missing, labels, empty = vidsg("label", manifest).lines
    assert "gone.mp4" in missing["error"]["detail"] and "empty" in empty["error"]["detail"]
    assert labels["sentences"][0]["triplets"] == [["person", "carrying", "helmet"]]
    assert "person carrying helmet" in vidsg("label", manifest, "--format", "table").out

    trained = vidsg("train", manifest, "--name", "mine", "--epochs", 2, "--set", "graph.width=32")
    card = trained.lines[-1]["card"]
    assert trained.status == 1 and "Epoch 1" in trained.err
    assert (card["videos"], card["settings"]["graph"]["width"], card["settings"]["graph"]["epochs"]) == (1, 32, 2)
    [graph] = vidsg("predict", "walk.mp4", "--model", "mine", "--min-score", 0).lines
    assert "carrying" in [relation["predicate"] for relation in graph["frames"][0]["relations"]]
    [stretch] = vidsg("predict", "walk.mp4", "--start", "0:00.5", "--end", 0.9).lines
    assert ([frame["time_s"] for frame in stretch["frames"]], stretch["video"]["duration_s"]) == ([0.5], 1)

    asked = [("walk.mp4", "she carries a helmet"), ("gone.mp4", "it rains"), ("walk.mp4", "")]
    queries = write_lines(folder / "q.jsonl", *({"video": video, "sentence": text} for video, text in asked))
    found = vidsg("locate", "--from", queries).lines
    assert [(line["video"]["path"], line["sentence"]) for line in found] == asked
    assert ["spans" in line for line in found] == [True, False, False]


@pytest.mark.parametrize("embedded", [True, False], ids=["embedded", "on a server"])
def test_an_interrupt_cancels_every_job_under_way(server, folder, monkeypatch, embedded):
    monkeypatch.setenv("VIDSG_HOME", str(folder / "home"))
    monkeypatch.setenv("VIDSG_URL", "" if embedded else server)
    never = {"work_until": str(folder / "never")}
    command = [*PROGRAM, "predict", scripted(folder, never, never)]
    with Client() as client, subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:

        def unfinished():
            return [job for job in client.jobs() if not job.ended]

        try:
            jobs = wait_until(lambda: len(found := unfinished()) == 2 and found)
            wait_until(lambda: any(job.progress.done for job in unfinished()))
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "vidsg: Interrupted."
        finally:
            process.kill()
        assert process.returncode == 130
        assert [client.job(job.id).state for job in jobs] == ["cancelled"] * 2


def test_a_file_name_that_is_not_utf8_is_no_obstacle(vidsg, folder):
    name = os.fsdecode(b"-caf\xe9.jpg")
    (folder / "cat.jpg").rename(name)
    assert vidsg("predict", "--", name).lines[0]["video"]["name"] == "-caf\ufffd.jpg"


def test_settings_nest_and_outrank_flags():
    flags = {"fps": None, "alignment.method": "even", "describe": {}}
    assignments = ["alignment.method=adv", "alignment.adv.gap=null", "describe.prompts=1"]
    expected = {"alignment": {"method": "adv", "adv": {"gap": None}}, "describe": {"prompts": "1"}}
    assert nest_settings(flags, assignments) == expected


@pytest.mark.parametrize(("time_s", "shown"), [(0, "0:00.0"), (59.96, "1:00.0"), (3725.5, "1:02:05.5")])
def test_clock(time_s, shown):
    assert clock(time_s) == shown
