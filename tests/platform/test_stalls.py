"""Every step can be stopped, and none stops another."""

import threading
import time

import pytest
from sqlalchemy import event, update
from sqlalchemy.exc import DBAPIError

from vidsg_core.progress import report_progress
from vidsg_platform.db.tables import JobRow
from vidsg_platform.jobs import lifecycle, worker
from vidsg_platform.jobs.leases import claim, renew
from vidsg_platform.jobs.steps import Step
from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_testing import stand_ins
from vidsg_testing.calls import NO_WAIT, ok
from vidsg_testing.servers import wait_until


def replace_step(monkeypatch, step, function):
    monkeypatch.setattr(worker, "find_step", lambda name: function if name == step else stand_ins.find_step(name))


def test_a_worker_that_freezes_after_its_heartbeat_holds_no_lock(start_site, cluster_settings):
    site = start_site(services=(), **cluster_settings)
    job, states = site.submit(), []

    def freeze(connection, cursor, statement, *_):
        if statement.startswith("UPDATE jobs") and threading.current_thread() is threading.main_thread():
            states.append(ok(site.http.post(f"/v1/jobs/{job['id']}/cancel"))["state"])

    claimed = claim(site.backend, job["id"], "grounder")
    event.listen(site.backend.database.engine, "after_cursor_execute", freeze)
    renew(site.backend, claimed, {})
    assert states == ["cancelled"]
    assert not renew(site.backend, claimed, {})


def test_a_frozen_transaction_holds_up_no_other_job_and_is_ended(start_site, cluster_settings, monkeypatch):
    monkeypatch.setattr(lifecycle, "_SHORTEST_IDLE_LIMIT_S", 3)
    site = start_site(services=(), lease_s=1, **cluster_settings)
    frozen, other = (claim(site.backend, site.submit()["id"], "grounder") for _ in range(2))
    with site.backend.database.session() as session:
        session.execute(update(JobRow).values(lease_ends_at=0))

    def has_moved(job):
        Upkeep(site.backend).recover_jobs()
        with site.backend.database.session() as session:
            return session.get_one(JobRow, job.id).lease is None

    with pytest.raises(DBAPIError, match="idle-in-transaction"), lifecycle.transition(site.backend) as change:
        change.lock(frozen)
        assert has_moved(other)
        wait_until(lambda: has_moved(frozen), timeout_s=30)


def test_a_step_that_hangs_loses_its_job_and_shows_in_health(start_site, tmp_path):
    go, heartbeat = tmp_path / "go", tmp_path / "alive"
    site = start_site(stall_s=1, lease_s=2, max_attempts=1, steps_at_once=1, heartbeat_file=heartbeat)
    job = site.submit(script={"hang_until": str(go)})
    assert "no progress for 1 s" in site.wait(job)["error"]["detail"]
    wait_until(lambda: "hangs" in site.http.get("/readyz").json()["checks"]["grounder"])
    heartbeat.unlink()
    assert site.predict().status_code == 200
    assert not heartbeat.exists()

    go.touch()
    wait_until(lambda: site.http.get("/readyz").is_success and heartbeat.exists())
    assert site.job(job)["state"] == "failed"


def test_a_slow_download_keeps_its_lease_and_can_be_cancelled(start_site, monkeypatch):
    reports, stopped = [], threading.Event()

    def download(run):
        try:
            while True:
                reports.append(time.monotonic())
                report_progress("downloading", 0, 1)  # as code far below a step does
                time.sleep(0.01)
        finally:
            stopped.set()

    replace_step(monkeypatch, Step.PREDICT, download)
    site = start_site(stall_s=1, max_attempts=1)
    job = site.submit()
    wait_until(lambda: reports and reports[-1] - reports[0] > 1.5)
    assert (site.job(job)["state"], site.job(job)["progress"]["stage"]) == ("running", "downloading")
    site.http.post(f"/v1/jobs/{job['id']}/cancel")
    assert stopped.wait(10)


def test_a_step_that_waits_for_a_server_delays_no_prediction(start_site, monkeypatch):
    asked, answered = threading.Event(), threading.Event()
    replace_step(monkeypatch, Step.PARSE_TEXTS, lambda run: asked.set() or answered.wait(60))
    site = start_site()
    site.http.post("/v1/parse", json={"captions": ["A person holds a cup."]}, headers=NO_WAIT)
    assert asked.wait(30)
    assert site.predict(headers={"Prefer": "wait=15"}).status_code == 200
    answered.set()
