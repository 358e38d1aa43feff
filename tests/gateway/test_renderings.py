"""The gateway renders nothing."""

import pytest

from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_testing import samples
from vidsg_testing.calls import NO_WAIT, ok
from vidsg_testing.clock import let_time_pass
from vidsg_testing.stand_ins import frame, store_labels


@pytest.fixture
def clip(tmp_path):
    return samples.write_walk(tmp_path / "a.mp4", duration_s=0.5, size=(64, 48)).read_bytes()


def exports(site):
    return site.get("/v1/jobs", kind="export")["items"]


@pytest.mark.parametrize("part", ["labels?format=mp4", "playable"])
def test_a_video_is_made_by_a_worker_and_only_once(start_site, clip, part):
    site = start_site(services=(), lease_s=1)
    video_id = site.add(clip, "a.mp4")["id"]
    store_labels(site.backend, video_id, [], [frame(0, ("person", "holding", "cup"))])
    route = f"/v1/videos/{video_id}/{part}"
    cancelled = site.http.get(route, headers=NO_WAIT)
    assert (cancelled.status_code, ok(site.http.get(route, headers=NO_WAIT))["id"]) == (202, ok(cancelled)["id"])
    site.http.post(f"{cancelled.headers['location']}/cancel")
    job = ok(site.http.get(route, headers=NO_WAIT))

    start_site(services=["grounder"], lease_s=1)
    made = site.http.get(route).content
    assert made[4:8] == b"ftyp"
    assert made == site.http.get(route, headers=NO_WAIT).content == site.http.get(site.job(job)["result_url"]).content
    assert [job["state"] for job in exports(site)] == ["succeeded", "cancelled"]


def test_a_data_sets_drawings_are_jobs_that_expire(site, clip):
    site.add(clip, "a.mp4", dataset="d")
    job = site.wait(ok(site.http.post("/v1/predict", data={"dataset": "d"}, headers=NO_WAIT)))
    [item] = site.get(job["items_url"])["items"]
    assert site.http.get(item["result_url"], params={"format": "mp4"}).content[4:8] == b"ftyp"
    assert site.http.get(item["result_url"], params={"format": "png"}).content[1:4] == b"PNG"
    assert len(exports(site)) == 2

    let_time_pass(site.backend, hours=25)
    Upkeep(site.backend).delete_expired()
    assert [key.rpartition("/")[2] for key in site.stored_files()] == ["original"]


def test_a_correction_has_labels_drawn_again(site, clip):
    video_id = site.add(clip, "a.mp4")["id"]
    store_labels(site.backend, video_id, [], [frame(0, ("person", "holding", "cup"))])
    route = f"/v1/videos/{video_id}/labels?format=png"
    before = site.http.get(route).content
    moved = {"kind": "box", "time_s": 0, "label": "cup", "box": [0.4, 0.4, 0.6, 0.6], "replacement": [0, 0, 1, 1]}
    ok(site.http.post(f"/v1/videos/{video_id}/corrections", json=moved))
    assert site.http.get(route).content != before
