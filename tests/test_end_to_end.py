"""The main job over HTTP with the real networks: embedded, and on Postgres, Redis and four workers."""

import io
import json
import zipfile
from contextlib import ExitStack

import pytest

from vidsg_core.models import WEIGHTS_FILE
from vidsg_platform.jobs.steps import SERVICES
from vidsg_testing import samples
from vidsg_testing.calls import NO_WAIT, Site, ok, problem
from vidsg_testing.servers import Deployment, find_program, wait_until

CUP = (0.62, 0.5, 0.92, 0.85)
HOLDING = ["person", "holding", "cup"]


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def deployment(request, tmp_path_factory):
    """The cluster keeps its files on a real S3 server where SeaweedFS is installed, and else in a folder."""
    folder, settings, services = tmp_path_factory.mktemp(request.param), {"lease_s": 8}, ()
    with ExitStack() as stack:
        if request.param == "cluster":
            services = SERVICES
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
            settings["broker_url"] = request.getfixturevalue("redis").new_database()
            if find_program("weed"):
                s3, patch = request.getfixturevalue("s3"), stack.enter_context(pytest.MonkeyPatch.context())
                settings["storage_url"] = s3.url
                for name, value in s3.environment.items():
                    patch.setenv(name, value)
        deployment = stack.enter_context(Deployment(folder, settings, services))
        wait_until(lambda: deployment.http.get("/readyz").is_success, timeout_s=300)
        deployment.http.headers["Prefer"] = "wait=600"  # a first run downloads the networks
        yield deployment
    assert (folder / "home").exists() != ("storage_url" in settings)


@pytest.fixture(scope="module")
def site(deployment):
    return Site(deployment.http)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return [
        samples.write_walk(folder / f"{index}.mp4", duration_s=duration_s, still={"cup": CUP}).read_bytes()
        for index, duration_s in enumerate([1, 1.5])
    ]


def train(site, **request):
    job = site.wait(ok(site.http.post("/v1/trainings", json=request)))
    assert job["state"] == "succeeded", job
    return job, site.get(job["result_url"])


def triplets(frames):
    return {
        (labels[relation["subject"]], relation["predicate"], labels[relation["object"]])
        for frame in frames
        for labels in [{thing["id"]: thing["label"] for thing in frame["objects"]}]
        for relation in frame["relations"]
    }


@pytest.fixture(scope="module")
def kitchen(site, clips):
    videos = [site.add(clip, "walk.mp4", dataset="kitchen", caption="A person is holding a cup.") for clip in clips]
    return videos, *train(site, name="kitchen", datasets=["kitchen"])


def test_captions_become_labels_and_a_model_that_predicts(site, clips, kitchen):
    videos, job, model = kitchen
    labels = site.get(f"/v1/videos/{videos[0]['id']}/labels")
    assert labels["sentences"][0]["triplets"] == [HOLDING]
    assert triplets(labels["frames"]) == {tuple(HOLDING)}
    assert model["card"]["videos"] == model["card"]["captions"] == 2
    assert model["card"]["report"]["labels_per_predicate"]["holding"] > 0
    assert job["epochs"] == model["card"]["report"]["epochs"]

    # The cup is half hidden, and among all the model's things it is too faint to be listed in every precision.
    words = json.dumps({"objects": ["person", "cup", "cat"], "predicates": ["holding", "petting"]})
    graph = ok(site.predict(clips[1], "new.mp4", model="kitchen", min_score=0, vocabulary=words))
    assert (graph["model"], graph["video"]["width"], graph["video"]["height"]) == ("kitchen", 320, 240)
    assert [frame["time_s"] for frame in graph["frames"]] == [0, 0.5, 1]
    assert tuple(HOLDING) in triplets(graph["frames"])


def test_an_exported_model_predicts_the_same_once_imported(site, kitchen):
    exported = site.http.get("/v1/models/kitchen/export").content
    assert (
        ok(site.http.post("/v1/models", files={"file": exported}, data={"name": "copy"}))["card"] == kitchen[2]["card"]
    )
    original, copy = (
        ok(site.http.post("/v1/predict", data={"video_id": kitchen[0][0]["id"], "model": name, "min_score": 0}))
        for name in ("kitchen", "copy")
    )
    assert original["frames"] == copy["frames"]


def test_a_correction_outlasts_relabelling_and_is_trained_on(site, clips):
    video = site.add(clips[0], "walk.mp4", dataset="corrected", caption="A person is holding a cup.")
    site.lines(ok(site.http.post("/v1/labelings", json={"datasets": ["corrected"]})))
    change = {"kind": "triplet", "triplet": HOLDING, "replacement": ["person", "washing", "cup"]}
    ok(site.http.post(f"/v1/videos/{video['id']}/corrections", json=change))

    _, model = train(site, name="corrected", datasets=["corrected"])
    assert triplets(site.get(f"/v1/videos/{video['id']}/labels")["frames"]) == {("person", "washing", "cup")}
    assert model["card"]["corrections"] == 1
    assert [name for name, count in model["card"]["report"]["labels_per_predicate"].items() if count] == ["washing"]


def test_a_model_goes_on_from_another_with_true_boxes(site, clips, kitchen):
    frames = site.get(f"/v1/videos/{kitchen[0][0]['id']}/labels")["frames"]
    files = {"video": clips[0], "entry": json.dumps({"video": "boxed.mp4", "frames": frames}).encode()}
    assert ok(site.http.post("/v1/videos", files=files, data={"dataset": "boxes"}))["has_boxes"]
    _, model = train(site, name="tuned", datasets=["boxes", "kitchen"], base="kitchen")
    assert (model["card"]["videos"], model["card"]["videos_with_boxes"]) == (3, 1)


def test_a_batch_sent_again_does_only_what_is_missing(site, clips):
    def send(count):
        files = [("video", (f"{index}.mp4", clip)) for index, clip in enumerate(clips[:count])]
        return site.wait(ok(site.http.post("/v1/batches", files=files, data={"dataset": "b"}, headers=NO_WAIT)))

    assert "items_already_done" not in send(1)["counts"]
    again = send(2)
    assert (again["counts"]["items_succeeded"], again["counts"]["items_already_done"]) == (2, 1)
    assert all("person" in {o["label"] for o in line["frames"][0]["objects"]} for line in site.lines(again))


def test_a_sentence_is_located_and_a_graph_is_drawn(site, kitchen):
    video_id = kitchen[0][1]["id"]
    found = ok(site.http.post("/v1/locate", data={"video_id": video_id, "sentence": "a person holds a cup"}))
    assert 0 <= found["spans"][0]["start_s"] < found["spans"][0]["end_s"] <= found["video"]["duration_s"]
    drawn = site.http.post("/v1/predict", data={"video_id": video_id, "format": "mp4"})
    assert (drawn.headers["content-type"], drawn.content[4:8]) == ("video/mp4", b"ftyp")
    assert "task" in problem(
        site.http.post("/v1/locate", data={"video_id": video_id, "sentence": "a", "model": "kitchen"}), 422
    )


def test_a_killed_training_goes_on_to_the_same_model(deployment, site, kitchen):
    if not deployment.workers:
        pytest.skip("the same code resumes in both sizes")
    request = {"datasets": ["kitchen"], "graph": {"epochs": 40, "width": 64}}
    _, undisturbed = train(site, name="undisturbed", **request)
    job = ok(site.http.post("/v1/trainings", json=request | {"name": "killed"}, headers=NO_WAIT))
    wait_until(lambda: len(ok(site.http.get(f"/v1/jobs/{job['id']}", headers=NO_WAIT))["epochs"]) >= 2)
    trainer = deployment.workers[-1]
    trainer.kill()
    killed_at = ok(site.http.get(f"/v1/jobs/{job['id']}", headers=NO_WAIT))
    assert killed_at["state"] == "running"
    trainer.start()

    assert site.get(site.wait(job)["result_url"])["card"]["report"] == undisturbed["card"]["report"]
    weights = [
        zipfile.ZipFile(io.BytesIO(site.http.get(f"/v1/models/{name}/export").content)).read(WEIGHTS_FILE)
        for name in ("undisturbed", "killed")
    ]
    assert weights[0] == weights[1]


def test_a_locator_is_trained_on_captions_that_a_model_wrote(deployment, site, clips):
    if deployment.workers:
        pytest.skip("the describer is slow to load, and runs alike in both sizes")
    video, _ = (site.add(clip, "silent.mp4", dataset="silent") for clip in clips)
    describe = {"max_frames": 1, "prompts": 1, "max_tokens": 12}
    job, model = train(
        site,
        name="finder",
        task="locate",
        datasets=["silent"],
        describe=describe,
        locate={"epochs": 2, "warmup_epochs": 1},
    )
    assert job["counts"]["descriptions"] == model["card"]["model_written_captions"] == 2
    assert site.get(f"/v1/videos/{video['id']}")["captions"][0]["model_written"]
    found = ok(site.http.post("/v1/locate", data={"video_id": video["id"], "sentence": "a cup", "model": "finder"}))
    assert (found["model"], bool(found["spans"])) == ("finder", True)
