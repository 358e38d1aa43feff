"""Real processes, Postgres and Redis, killed and restarted."""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from vidsg_platform import storage
from vidsg_platform.jobs.leases import attempts_so_far
from vidsg_testing import faults, stand_ins
from vidsg_testing.calls import Site, ok, picture, problem
from vidsg_testing.servers import Deployment, wait_until


@pytest.mark.parametrize(("size", "fault_count"), [("cluster", 6), ("embedded", 2)])
def test_every_job_ends_once_whatever_is_killed(request, tmp_path, size, fault_count):
    cluster = tuple(map(request.getfixturevalue, ["postgres", "redis"])) if size == "cluster" else None
    requests = [{"files": {"video": picture(n)}, "data": {"metadata": '{"work_s": 0.05}'}} for n in range(40)]
    figures = faults.compare(tmp_path, requests, fault_count, 0, cluster, stand_ins.PROGRAM, lease_s=2)
    assert figures.pop("attempts_lost") > 0
    assert set(figures.values()) == {40}, figures


def test_a_job_that_kills_its_worker_fails_after_the_cap(tmp_path, cluster_settings):
    settings = cluster_settings | {"lease_s": 1, "max_attempts": 2}
    with Deployment(tmp_path, settings, ["grounder"], stand_ins.PROGRAM) as deployment:
        site, [worker] = Site(deployment.http), deployment.workers
        bystander = site.submit(script={"work_s": 2})
        deadly = site.submit(script={"die": True})
        for _ in range(2):
            wait_until(lambda: not worker.is_running)
            worker.start()
        assert "after 2 attempts. Its worker died" in site.wait(deadly)["error"]["detail"]
        assert site.wait(bystander)["state"] == "succeeded"
        assert site.predict().status_code == 200

        # A worker that is told to stop hands its job back.
        job = site.submit(script={"work_until": str(tmp_path / "go")})
        wait_until(lambda: site.job(job)["progress"]["stage"] == "perceiving")
        assert worker.stop() == 0
        (tmp_path / "go").touch()
        worker.start()
        assert site.wait(job)["state"] == "succeeded"
    entries = [json.loads(line) for line in worker.log.read_text().splitlines()]
    assert [entry["message"].split()[1] for entry in entries if entry.get("job_id") == job["id"]] == ["was", "took"]


def test_a_job_longer_than_the_visibility_timeout_takes_effect_once(
    start_site, cluster_settings, tmp_path, monkeypatch
):
    deliveries = []
    monkeypatch.setattr(
        "vidsg_platform.jobs.worker.attempts_so_far",
        lambda *arguments: deliveries.append(attempts_so_far(*arguments)) or deliveries[-1],
    )
    site = start_site(services=["grounder"], visibility_timeout_s=1, lease_s=1, **cluster_settings)
    start_site(services=["grounder"], visibility_timeout_s=1, lease_s=1, **cluster_settings)
    job = site.submit(script={"work_until": str(tmp_path / "go")})

    wait_until(lambda: deliveries)
    time.sleep(1.5)  # past the lease, too
    with site.backend.broker.new_app().connection_for_read() as connection:
        connection.default_channel.qos.restore_visible(interval=1)  # as idle workers do every so often
    site.backend.broker.publish([("grounder", job["id"])])  # as Redis does if the acknowledgement was lost
    wait_until(lambda: len(deliveries) > 1)
    (tmp_path / "go").touch()
    assert site.wait(job)["state"] == "succeeded"
    assert sum(claimed is not None for claimed in deliveries) == 1


def test_with_redis_down_a_job_is_accepted_and_runs_later(start_site, cluster_settings, redis):
    site = start_site(services=["grounder"], lease_s=1, **cluster_settings)
    checks = site.http.get("/readyz").json()["checks"]
    assert (checks["broker"], checks["grounder"], checks["trainer"]) == ("ok", "ok", "no worker is running")
    redis.kill()
    try:
        job = site.submit()
        readiness = site.http.get("/readyz")
        assert (readiness.status_code, readiness.json()["checks"]["database"]) == (503, "ok")
        assert readiness.json()["checks"]["broker"] != "ok"
        assert 'vidsg_queue_waiting{queue="grounder"} 1' in site.http.get("/metrics").text
    finally:
        redis.start()
    assert site.wait(job)["state"] == "succeeded"


def test_with_postgres_down_the_answer_is_503(start_site, cluster_settings, postgres):
    site = start_site(**cluster_settings)
    postgres.stop()
    try:
        assert "database" in problem(site.predict(), 503)
        assert site.http.get("/readyz").json()["checks"]["database"] != "ok"
    finally:
        postgres.start()
    assert site.predict().status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_fails_an_upload_and_damages_nothing(site, tmp_path, monkeypatch):
    kept, content = ok(site.predict(dataset="d")), picture()
    files = site.stored_files()
    with monkeypatch.context() as patch:
        patch.setattr(storage, "uuid", SimpleNamespace(uuid4=lambda: SimpleNamespace(hex="full")))
        (tmp_path / "home/files/drafts/full").symlink_to(Path("/dev/full"))
        assert "disk is full" in problem(site.predict(content, dataset="d"), 507)
    assert (site.stored_files(), len(site.get("/v1/videos")["items"])) == (files, 1)
    assert site.get(f"/v1/videos/{kept['video']['id']}/graph") == kept
    assert site.predict(content, dataset="d").status_code == 200


def test_a_full_database_fails_a_job_and_damages_nothing(site):
    kept, engine = ok(site.predict(dataset="d")), site.backend.database.engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count = 150"))
    again = {"dataset": "d", "content": picture(1), "script": {"frame_count": 5000}}
    assert "disk is full" in problem(site.predict(**again), 507)
    assert site.get(f"/v1/videos/{kept['video']['id']}/graph") == kept
    assert [video["models"] for video in site.get("/v1/videos")["items"]] == [["default"], []]
