"""What a job needs outlives it, and its counts are true."""

import pytest
from sqlalchemy import delete

from vidsg_platform.db.tables import VideoRow
from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_testing.calls import NO_WAIT, ok, problem
from vidsg_testing.clock import let_time_pass
from vidsg_testing.servers import wait_until
from vidsg_testing.stand_ins import model_file

CAPTION = "A person holds a cup."


def sweep_after(site, hours):
    let_time_pass(site.backend, hours)
    Upkeep(site.backend).delete_expired()


def predict_all(site, **fields):
    return ok(site.http.post("/v1/predict", data={"dataset": "d"} | fields, headers=NO_WAIT))


def test_an_interrupted_training_resumes_a_day_later(either_site, tmp_path):
    site, go = either_site, tmp_path / "go"
    ids = [site.add(keep=False, caption=CAPTION, script={"work_until": str(go)})["id"] for _ in range(2)]
    job = ok(site.http.post("/v1/trainings", json={"name": "m", "video_ids": ids}))
    assert ok(site.http.post(f"/v1/jobs/{job['id']}/cancel"))["retryable"]
    sweep_after(site, hours=25)
    go.touch()
    assert site.wait(ok(site.http.post(f"/v1/jobs/{job['id']}/retry")))["state"] == "succeeded"
    assert site.get("/v1/models/m")["card"]["videos"] == 2
    sweep_after(site, hours=25)
    assert site.get("/v1/videos", recent=True)["items"] == []


def test_a_one_off_result_is_kept_from_the_end_of_its_job(either_site, tmp_path):
    site = either_site
    job = site.submit(script={"work_until": str(tmp_path / "go")})
    sweep_after(site, hours=25)
    (tmp_path / "go").touch()
    result_url = site.wait(job)["result_url"]
    sweep_after(site, hours=23)
    assert site.get(result_url)["events"]
    sweep_after(site, hours=2)
    problem(site.http.get(result_url), 404)
    assert (site.job(job)["video"]["id"], site.stored_files()) == (None, [])


def test_a_data_set_in_use_is_not_deleted_and_a_retry_counts_what_is_gone(either_site, tmp_path):
    site, go = either_site, tmp_path / "go"
    videos = [site.add(dataset="d", caption=CAPTION, script={"align_until": str(go)}) for _ in range(3)]
    job = ok(site.http.post("/v1/trainings", json={"name": "m", "datasets": ["d"]}))
    wait_until(lambda: site.job(job)["progress"]["stage"] == "aligning")
    for route in ("/v1/datasets/d", f"/v1/videos/{videos[0]['id']}"):
        assert job["id"] in problem(site.http.delete(route), 409)

    with site.backend.database.session() as session:  # as a deletion that began before the job would
        session.execute(delete(VideoRow).filter_by(id=videos[0]["id"]))
    go.touch()
    assert "was deleted" in site.wait(job)["error"]["detail"]
    counts = site.wait(ok(site.http.post(f"/v1/jobs/{job['id']}/retry")))["counts"]
    assert (counts["items_succeeded"], counts["items_failed"], site.get("/v1/models/m")["card"]["videos"]) == (2, 1, 2)


def test_a_job_whose_videos_are_all_gone_cannot_be_retried(start_site):
    site = start_site(services=())
    site.add(dataset="d")
    job = predict_all(site)
    assert ok(site.http.post(f"/v1/jobs/{job['id']}/cancel"))["counts"]["items_failed"] == 1
    assert site.http.delete("/v1/datasets/d").status_code == 204
    assert not site.job(job)["retryable"]
    assert "deleted" in problem(site.http.post(f"/v1/jobs/{job['id']}/retry"), 409)


@pytest.mark.parametrize("replace", [False, True])
def test_a_prediction_goes_on_with_a_model_that_loses_its_name(either_site, tmp_path, replace):
    site, go = either_site, tmp_path / "go"
    ok(site.http.post("/v1/models", files={"file": model_file()}))
    for script in ({}, *[{"work_until": str(go)}] * 4):
        site.add(dataset="d", script=script)
    job = predict_all(site, model="m")
    wait_until(lambda: site.job(job)["counts"]["items_succeeded"])
    if replace:
        ok(site.http.post("/v1/models", files={"file": model_file()}, data={"replace": True}))
    else:
        assert site.http.delete("/v1/models/m").status_code == 204
    sweep_after(site, hours=25)
    go.touch()
    assert [line.get("model") for line in site.lines(job)] == ["m"] * 5
    assert (site.job(job)["counts"]["items_succeeded"], site.job(job)["model"]) == (5, "m")

    # No result passes for one of the model that now has the name.
    assert [video["models"] for video in site.get("/v1/videos")["items"]] == [[]] * 5
    sweep_after(site, hours=25)
    assert sum(key.startswith("models/") for key in site.stored_files()) == (2 if replace else 0)


def test_results_stay_while_their_job_can_be_retried(site, tmp_path):
    site.add(dataset="d")
    site.add(dataset="d", script={"fail_until": str(tmp_path / "fixed")})
    first = site.wait(predict_all(site))
    site.wait(predict_all(site))
    sweep_after(site, hours=25)
    (tmp_path / "fixed").touch()
    assert all("frames" in line for line in site.lines(ok(site.http.post(f"/v1/jobs/{first['id']}/retry"))))


@pytest.mark.parametrize("settings", [{"min_score": 0}, {"vocabulary": "action-genome"}, {"fps": 1}])
def test_an_experiment_replaces_nothing_unless_asked(site, settings):
    video = site.add(dataset="d")

    def predict(thing, **fields):
        with site.backend.database.session() as session:
            session.get_one(VideoRow, video["id"]).user_metadata = {"events": [["person", "holding", thing]]}
        [line] = site.lines(predict_all(site, **fields))
        assert line["events"][0]["object_label"] == thing
        [stored] = site.get(f"/v1/videos/{video['id']}/graph")["events"]
        assert [hit["video"]["id"] for hit in site.get("/v1/search", q=f"holding {stored['object_label']}")["hits"]]
        return stored["object_label"]

    assert predict("door", **settings) == "door"  # there was none
    assert predict("cup") == "cup"
    assert predict("book", **settings) == "cup"
    assert predict("book", replace=True, **settings) == "book"
    assert predict("bag", **settings) == "bag"


def test_a_base_model_fixes_the_architecture(start_site):
    site = start_site(services=())
    site.add(dataset="d", caption=CAPTION)
    ok(site.http.post("/v1/models", files={"file": model_file()}))
    training = {"name": "n", "datasets": ["d"], "base": "m"}
    for graph in ({"architecture": "dsg-detr"}, {"width": 16}, {"temporal": False}):
        assert next(iter(graph)) in problem(site.http.post("/v1/trainings", json=training | {"graph": graph}), 422)
    ok(site.http.post("/v1/trainings", json=training | {"graph": {"architecture": "sttran", "epochs": 1}}))
