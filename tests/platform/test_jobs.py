import json
import threading

from sqlalchemy import func, select, update

from vidsg_platform.db.tables import GraphRow, JobRow
from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_testing.calls import NO_WAIT, ok, picture, problem
from vidsg_testing.servers import wait_until


def count_graphs(site, *conditions):
    with site.backend.database.session() as session:
        return session.scalar(select(func.count(GraphRow.id)).where(*conditions))


def test_a_prediction_is_answered_or_becomes_a_job(either_site, tmp_path):
    site = either_site
    graph = ok(site.predict(path="clips/é a.png", script={"camera": 2}))
    assert graph["video"] | {"id": ""} == {
        "id": "",
        "name": "é a.png",
        "path": "clips/é a.png",
        "metadata": {"camera": 2},
        "duration_s": 1.0,
        "width": 32,
        "height": 24,
        "partial": False,
    }
    assert [frame["time_s"] for frame in graph["frames"]] == [0, 0.5]

    slow = site.predict(script={"work_until": str(tmp_path / "go")}, headers={"Prefer": "wait=0.05"})
    job = slow.json()
    assert (slow.status_code, slow.headers["location"]) == (202, f"/v1/jobs/{job['id']}")
    wait_until(lambda: site.job(job)["progress"] == {"stage": "perceiving", "done": 1, "total": 2})
    assert "still running" in problem(site.http.get(f"/v1/jobs/{job['id']}/result"), 409)
    (tmp_path / "go").touch()
    assert site.get(site.wait(job)["result_url"])["events"][0]["predicate"] == "holding"


def test_a_long_result_is_whole_and_can_be_read_by_time(either_site):
    events = [["person", "holding", "cup", start, start + 2] for start in range(450)]
    graph = ok(either_site.predict(script={"frame_count": 2000, "events": events}))
    assert [frame["time_s"] for frame in graph["frames"]] == [tick / 2 for tick in range(2000)]
    assert [event["start_s"] for event in graph["events"]] == list(range(450))

    part = either_site.get(f"/v1/videos/{graph['video']['id']}/graph", start_s=60, end_s=62)
    assert part["frames"] == graph["frames"][120:124]
    assert [event["start_s"] for event in part["events"]] == [59, 60, 61]


def test_cancelling_stops_the_work_and_leaves_no_result(either_site, tmp_path):
    site = either_site
    job = site.submit(script={"work_until": str(tmp_path / "go")})
    wait_until(lambda: site.job(job)["progress"]["stage"] == "perceiving")
    assert ok(site.http.post(f"/v1/jobs/{job['id']}/cancel"))["state"] == "cancelled"
    assert site.predict().status_code == 200  # so the worker has let go
    problem(site.http.get(f"/v1/videos/{job['video']['id']}/graph"), 404)
    Upkeep(site.backend).delete_expired()
    assert count_graphs(site, GraphRow.job_id == job["id"]) == 0

    (tmp_path / "go").touch()
    assert site.wait(ok(site.http.post(f"/v1/jobs/{job['id']}/retry")))["state"] == "succeeded"
    problem(site.http.post(f"/v1/jobs/{job['id']}/retry"), 409)


def test_a_failure_is_the_answer(site, tmp_path):
    never = str(tmp_path / "never")
    assert problem(site.predict(script={"fail_until": never}), 422) == "as scripted"
    assert "ZeroDivisionError" in problem(site.predict(script={"fail_until": never, "with": "bug"}), 500)


def test_a_short_prediction_does_not_wait_behind_a_batch(either_site, tmp_path):
    site = either_site
    for _ in range(3):
        site.add(dataset="long", script={"work_until": str(tmp_path / "go")})
    batch = ok(site.http.post("/v1/predict", data={"dataset": "long"}, headers=NO_WAIT))
    wait_until(lambda: site.job(batch)["state"] == "running")
    assert site.predict().status_code == 200
    assert site.job(batch)["progress"] == {"stage": "videos", "done": 0, "total": 3}

    site.http.post(f"/v1/jobs/{batch['id']}/cancel")
    assert {item["state"] for item in site.get(batch["items_url"])["items"]} == {"cancelled"}


def test_a_worker_runs_two_steps_of_a_queue_at_once(either_site, tmp_path):
    site, go = either_site, tmp_path / "go"
    jobs = [site.submit(script={"work_until": str(go)}) for _ in range(3)]
    wait_until(lambda: all(site.job(job)["progress"]["stage"] == "perceiving" for job in jobs[:2]))
    assert site.job(jobs[2])["state"] == "queued"
    go.touch()
    assert [site.wait(job)["state"] for job in jobs] == ["succeeded"] * 3


def test_retrying_a_job_over_many_videos_does_only_the_failed_ones(either_site, tmp_path):
    site = either_site
    for script in ({}, {"fail_until": str(tmp_path / "fixed")}, {}):
        site.add(dataset="three", script=script)
    job = ok(site.http.post("/v1/predict", data={"dataset": "three"}, headers=NO_WAIT))
    assert ["error" in line for line in site.lines(job)] == [False, True, False]
    assert site.job(job)["counts"] == {"items": 3, "items_succeeded": 2, "items_failed": 1}

    (tmp_path / "fixed").touch()
    site.http.post(f"/v1/jobs/{job['id']}/retry")
    assert all(line["frames"] for line in site.lines(job))
    assert site.job(job)["counts"] == {"items": 3, "items_succeeded": 3, "items_failed": 0}
    assert count_graphs(site, GraphRow.draft_of.is_(None)) == 3


def test_a_fault_on_one_video_fails_a_training_by_name(site, tmp_path):
    site.add(name="good.png", caption="A person holds a cup.")
    site.add(
        name="bad.png", caption="A person holds a cup.", script={"fail_until": str(tmp_path / "no"), "with": "bug"}
    )
    job = site.wait(ok(site.http.post("/v1/trainings", json={"name": "m", "datasets": ["default"]})))
    assert job["error"]["detail"].startswith("bad.png: ")


def test_an_idempotency_key_gives_one_job(either_site):
    site, headers, replies = either_site, {"Idempotency-Key": "once", **NO_WAIT}, []
    senders = [
        threading.Thread(target=lambda: replies.append(site.predict(picture(1), headers=headers))) for _ in range(4)
    ]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert {ok(reply)["id"] for reply in replies} == {job["id"] for job in site.get("/v1/jobs")["items"]}
    assert len(site.get("/v1/jobs")["items"]) == 1
    assert "different request" in problem(site.predict(picture(2), headers=headers), 422)


def test_events_follow_a_job_to_its_end(site):
    job = site.submit(script={"work_s": 0.3})
    events = site.http.get(f"/v1/jobs/{job['id']}/events")
    assert events.headers["content-type"].startswith("text/event-stream")
    states = [json.loads(line[5:])["state"] for line in events.text.splitlines() if line.startswith("data:")]
    assert states[-1] == "succeeded"
    assert "succeeded" not in states[:-1]


def test_pages_cover_everything_once(either_site):
    job_ids = [either_site.submit(dataset="d")["id"] for _ in range(5)]
    seen, cursor = [], ""
    while cursor is not None:
        page = either_site.get("/v1/jobs", limit=2, cursor=cursor)
        seen, cursor = seen + [job["id"] for job in page["items"]], page["next_cursor"]
    assert seen == job_ids[::-1]


def test_a_worker_whose_lease_was_taken_has_no_effect(either_site, tmp_path):
    site = either_site
    job = site.submit(script={"work_until": str(tmp_path / "go")})
    wait_until(lambda: site.job(job)["progress"]["stage"] == "perceiving")
    with site.backend.database.session() as session:
        session.execute(update(JobRow).values(lease="another's", lease_ends_at=0))
    (tmp_path / "go").touch()
    Upkeep(site.backend).recover_jobs()
    assert site.wait(job)["state"] == "succeeded"
    assert (count_graphs(site), count_graphs(site, GraphRow.draft_of.is_(None))) == (2, 1)


def test_a_one_off_command_runs_its_own_jobs_only(start_site):
    servers_job = start_site(services=(), lease_s=0.5).submit()
    command = start_site(own_jobs_only=True, lease_s=0.5)
    assert command.predict(script={"work_s": 0.2}).status_code == 200
    assert command.job(servers_job)["state"] == "queued"
    assert start_site(lease_s=0.5).wait(servers_job)["state"] == "succeeded"


def test_the_job_of_a_killed_command_fails_and_can_be_retried(start_site):
    killed = start_site(own_jobs_only=True, services=())
    job = killed.submit()
    server = start_site()
    assert "was killed" in server.wait(job)["error"]["detail"]
    assert server.wait(ok(server.http.post(f"/v1/jobs/{job['id']}/retry")))["state"] == "succeeded"
