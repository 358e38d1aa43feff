"""What vidsg 0.1 stored opens whole. upgrade/write_fixture.py made the fixture, and credits its pictures."""

import json
import tarfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from vidsg_core.settings import Settings
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import SERVICES
from vidsg_platform.jobs.worker import Workers
from vidsg_testing.calls import NO_WAIT, Site, ok, problem

WORDS = {"polishing", "guarding"}  # the graph model's own
FOR_EVER = {"job_retention_days": 1e6, "upload_retention_hours": 1e7}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("0.1")
    with tarfile.open(Path(__file__).with_name("upgrade") / "0.1.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def old(request, folder):
    """The upgraded home, with no worker yet, and what 0.1 answered."""
    settings = {"home": folder / request.param, **FOR_EVER}
    if request.param == "postgres":
        settings["database_url"] = request.getfixturevalue("postgres").restore(folder / "postgres.sql")
    recorded = json.loads((folder / f"{request.param}.json").read_text())
    with Backend(Settings(**settings)) as backend, TestClient(create_app(backend, Access.NETWORK)) as http:
        http.headers["Authorization"] = f"Bearer {recorded['key']}"
        yield Site(http, backend), recorded


def differences(then, now, where=""):
    """Newer replies may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [line for key in then for line in differences(then[key], now.get(key, "missing"), f"{where}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = enumerate(zip(then, now, strict=True))
        return [line for index, pair in pairs for line in differences(*pair, f"{where}[{index}]")]
    return [] if then == now else [f"{where}: {then!r:.300} became {now!r:.300}"]


def predicates_in(graph):
    return {link["predicate"] for frame in graph["frames"] for link in frame["relations"] + frame["actions"]}


def test_all_that_was_stored_reads_as_it_did(old):
    site, recorded = old
    replies = recorded["replies"]
    assert len(replies["/v1/videos"]["items"]) == 3
    assert [line for route in replies for line in differences(replies[route], ok(site.http.get(route)), route)] == []
    for video in replies["/v1/videos"]["items"]:
        assert len(site.http.get(f"/v1/videos/{video['id']}/file").content) == video["size_bytes"]
    problem(site.http.get("/v1/videos", headers={"Authorization": "Bearer vidsg_other"}), 401)


def test_queued_jobs_run_and_old_predictions_are_found_and_made_again(old):
    site, recorded = old
    with Workers(site.backend, SERVICES):
        training, drawing, parsing, locating = jobs = [site.wait({"id": job_id}) for job_id in recorded["queued"]]
        assert [(job["state"], job["error"]) for job in jobs] == [("succeeded", None)] * 4
        assert (training["counts"]["items_succeeded"], site.get("/v1/models/later")["card"]["videos"]) == (1, 1)
        assert site.http.get(drawing["result_url"]).content[4:8] == b"ftyp"
        assert site.get(parsing["result_url"])["captions"][0]["sentences"][0]["triplets"]
        assert site.get(locating["result_url"])["spans"]

        assert site.get("/v1/search", q="person polishing mug", dataset="kitchen", model="mugs")["hits"]

        video = site.get("/v1/videos", dataset="timed")["items"][0]
        files = {"video": (video["path"], site.http.get(f"/v1/videos/{video['id']}/file").content)}
        vocabulary = {"objects": ["person", "mug"], "predicates": ["polishing", "guarding"]}
        as_before = {"dataset": "timed", "vocabulary": json.dumps(vocabulary)}
        for already_done in (0, 1):
            batch = site.wait(ok(site.http.post("/v1/batches", files=files, data=as_before)))
            assert (batch["counts"]["items_succeeded"], batch["counts"].get("items_already_done", 0)) == (
                1,
                already_done,
            )
            assert "experiments" not in batch["counts"]
        assert site.get(f"/v1/videos/{video['id']}")["captions"] == video["captions"]


def test_stored_and_exported_models_still_predict_their_words(old, folder):
    site, recorded = old
    video_id = recorded["replies"]["/v1/videos"]["items"][0]["id"]
    for name in ("mugs", "finder"):
        exported = (folder / f"{name}.vidsg").read_bytes()
        ok(site.http.post("/v1/models", files={"file": exported}, data={"name": f"imported {name}"}))
    with Workers(site.backend, SERVICES):
        for prefix in ("", "imported "):
            fields = {"video_id": video_id, "model": f"{prefix}mugs", "min_score": 0}
            [graph] = site.lines(ok(site.http.post("/v1/predict", data=fields, headers=NO_WAIT)))
            assert predicates_in(graph) >= WORDS
            assert "mug" in {thing["label"] for frame in graph["frames"] for thing in frame["objects"]}

            fields = {"video_id": video_id, "model": f"{prefix}finder", "sentence": "a person polishes a mug"}
            [found] = site.lines(ok(site.http.post("/v1/locate", data=fields, headers=NO_WAIT)))
            assert 0 <= found["spans"][0]["start_s"] < found["spans"][0]["end_s"] <= 2.5
