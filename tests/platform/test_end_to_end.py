"""The main job over HTTP with the real networks: embedded, and on Postgres, Redis and four workers."""

import json

import pytest

from tests import samples
from tests.platform.calls import NO_WAIT, Site, ok, problem
from tests.servers import Deployment, wait_until
from vidsg_shared.jobs.steps import SERVICES

CUP = (0.62, 0.5, 0.92, 0.85)
HOLDING = ["person", "holding", "cup"]


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def site(request, tmp_path_factory):
    folder, settings, services = tmp_path_factory.mktemp(request.param), {}, ()
    if request.param == "cluster":
        postgres, redis = request.getfixturevalue("postgres"), request.getfixturevalue("redis")
        settings, services = (
            {"database_url": postgres.new_database(), "broker_url": redis.new_database()},
            SERVICES,
        )
    with Deployment(folder, settings, services) as deployment:
        wait_until(lambda: deployment.http.get("/readyz").is_success)
        deployment.http.headers["Prefer"] = "wait=600"  # a first run downloads the networks
        yield Site(deployment.http)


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
    videos = [
        site.add(clip, "walk.mp4", dataset="kitchen", caption="A person is holding a cup.") for clip in clips
    ]
    return videos, *train(site, name="kitchen", datasets=["kitchen"])


def test_captions_become_labels_and_a_model_that_predicts(site, clips, kitchen):
    videos, job, model = kitchen
    labels = site.get(f"/v1/videos/{videos[0]['id']}/labels")
    assert labels["sentences"][0]["triplets"] == [HOLDING]
    assert triplets(labels["frames"]) == {tuple(HOLDING)}
    assert model["card"]["videos"] == model["card"]["captions"] == 2
    assert model["card"]["report"]["labels_per_predicate"]["holding"] > 0
    assert job["epochs"] == model["card"]["report"]["epochs"]

    graph = ok(site.predict(clips[1], "new.mp4", model="kitchen", min_score=0))
    assert (graph["model"], graph["video"]["width"], graph["video"]["height"]) == ("kitchen", 320, 240)
    assert [frame["time_s"] for frame in graph["frames"]] == [0, 0.5, 1]
    assert tuple(HOLDING) in triplets(graph["frames"])


def test_an_exported_model_predicts_the_same_once_imported(site, kitchen):
    exported = site.http.get("/v1/models/kitchen/export").content
    assert (
        ok(site.http.post("/v1/models", files={"file": exported}, data={"name": "copy"}))["card"]
        == kitchen[2]["card"]
    )
    original, copy = (
        ok(
            site.http.post(
                "/v1/predict", data={"video_id": kitchen[0][0]["id"], "model": name, "min_score": 0}
            )
        )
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
    assert [name for name, count in model["card"]["report"]["labels_per_predicate"].items() if count] == [
        "washing"
    ]


def test_a_model_goes_on_from_another_with_true_boxes(site, clips, kitchen):
    frames = site.get(f"/v1/videos/{kitchen[0][0]['id']}/labels")["frames"]
    files = {"video": clips[0], "entry": json.dumps({"video": "boxed.mp4", "frames": frames}).encode()}
    assert ok(site.http.post("/v1/videos", files=files, data={"dataset": "boxes"}))["has_boxes"]
    _, model = train(site, name="tuned", datasets=["boxes", "kitchen"], base="kitchen")
    assert (model["card"]["videos"], model["card"]["videos_with_boxes"]) == (3, 1)


def test_a_batch_sent_again_does_only_what_is_missing(site, clips):
    def send(count):
        files = [("video", (f"{index}.mp4", clip)) for index, clip in enumerate(clips[:count])]
        return site.wait(
            ok(site.http.post("/v1/batches", files=files, data={"dataset": "b"}, headers=NO_WAIT))
        )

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
