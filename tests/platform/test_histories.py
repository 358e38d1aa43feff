"""Any history of what users do: nothing that was accepted is lost, and counts add up.

No worker runs by itself. A rule takes jobs a step further, so that a seed gives one history.
The variable HISTORIES says how many to try.
"""

import json
import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select

from vidsg_core.settings import Settings
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.db.tables import JobRow
from vidsg_platform.jobs.attempts import attempt
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.expiry import delete_expired
from vidsg_platform.jobs.leases import claim
from vidsg_platform.jobs.run import Run
from vidsg_testing import stand_ins
from vidsg_testing.calls import NO_WAIT, Site, ok, picture, problem
from vidsg_testing.clock import let_time_pass

KEPT_HOURS = 24
ANY = st.integers(0, 59)  # picks from a list of any short length
DATASETS = st.sampled_from(["a", "b", None])
KINDS = st.sampled_from(["train", "label", "predict"])
CAPTIONS = st.sampled_from([f"A person holds a {thing}." for thing in ("cup", "book", "phone", "towel")])


@dataclass
class Video:
    number: int
    dataset: str | None
    added_at: int
    captions: list[str] = field(default_factory=list)
    corrections: list[int] = field(default_factory=list)
    has_labels: bool = False


@dataclass
class Job:
    kind: str
    video_ids: list[str]
    state: str = "queued"
    ended_at: int | None = None
    has_lost_input: bool = False  # a user deleted one of its videos, or its model once it had succeeded


class History(RuleBasedStateMachine):
    def __init__(self, site):
        super().__init__()
        self.site, self.http, self.hours = site, site.http, 0
        self.videos, self.jobs, self.users_of_model, self.has_model = {}, {}, [], False

    def pick(self, things, index):
        return list(things)[index % len(things)]

    def hold(self, video_id):
        """Whether a job may still need the video."""
        return any(
            video_id in job.video_ids and (job.state != "succeeded" or self.hours - job.ended_at < KEPT_HOURS)
            for job in self.jobs.values()
        )

    @initialize()
    def start(self):
        for number, dataset in [(0, None), (0, "a"), (1, "a")]:
            self.add(number, dataset, "A person holds a cup.")

    @rule(number=st.integers(0, 2), dataset=DATASETS, caption=CAPTIONS)
    def add(self, number, dataset, caption):
        place = {"dataset": dataset} if dataset else {"keep": False}
        added = self.site.add(picture(number), f"{number}.png", caption=caption, **place)
        same = [
            id for id, video in self.videos.items() if dataset and (video.number, video.dataset) == (number, dataset)
        ]
        assert same in ([], [added["id"]])
        video = self.videos.setdefault(added["id"], Video(number, dataset, self.hours))
        video.captions = list(dict.fromkeys([*video.captions, caption]))

    @precondition(lambda self: self.videos)
    @rule(index=ANY, caption=CAPTIONS)
    def add_again(self, index, caption):
        video = self.pick(self.videos.values(), index)
        self.add(video.number, video.dataset, caption)

    @precondition(lambda self: self.videos)
    @rule(index=ANY, caption=CAPTIONS)
    def caption(self, index, caption):
        video_id, video = self.pick(self.videos.items(), index)
        ok(self.http.post(f"/v1/videos/{video_id}/captions", json={"text": caption}))
        video.captions = list(dict.fromkeys([*video.captions, caption]))

    @precondition(lambda self: self.videos)
    @rule(index=ANY)
    def correct(self, index):
        video_id, video = self.pick(self.videos.items(), index)
        drawn = {"kind": "box", "time_s": 0, "label": "towel", "box": None, "replacement": [0, 0, 0.3, 0.3]}
        video.corrections.append(ok(self.http.post(f"/v1/videos/{video_id}/corrections", json=drawn))["id"])

    @precondition(lambda self: self.videos)
    @rule(index=ANY, kind=KINDS, step_count=st.integers(0, 3), is_cancelled=st.booleans())
    def leave_a_job_for_a_day(self, index, kind, step_count, is_cancelled):
        """Left to chance, these rules would seldom follow each other."""
        self.submit(index, kind, step_count)
        if self.pick(self.jobs.values(), -1).ended_at is None:
            self.delete(index, with_its_data_set=True)
            if is_cancelled:
                self.cancel(-1)
        self.wait(25)
        self.work(8)
        self.wait(5)

    @precondition(lambda self: self.videos)
    @rule(index=ANY, kind=KINDS, step_count=st.integers(0, 7))
    def submit(self, index, kind, step_count):
        video_id, chosen = self.pick(self.videos.items(), index)
        video_ids = [id for id, video in self.videos.items() if video.dataset == chosen.dataset]
        if kind == "predict":
            fields = {"dataset": chosen.dataset} if chosen.dataset else {"video_id": video_id}
            video_ids = video_ids if chosen.dataset else [video_id]
            model = {"model": "m"} if self.has_model else {}
            job = ok(self.http.post("/v1/predict", data=fields | model, headers=NO_WAIT))
            self.users_of_model += [job["id"]] * self.has_model
        elif kind == "train":
            job = ok(self.http.post("/v1/trainings", json={"video_ids": video_ids, "name": "m", "replace": True}))
        else:
            job = ok(self.http.post("/v1/labelings", json={"video_ids": video_ids}))
        self.jobs[job["id"]] = Job(kind, video_ids)
        self.work(step_count)

    @precondition(lambda self: self.jobs)
    @rule(step_count=st.integers(1, 8))
    def work(self, step_count):
        waiting = select(JobRow.id, JobRow.queue).where(JobRow.queue.is_not(None))
        for _ in range(step_count):
            with self.site.backend.database.session() as session:
                found = session.execute(waiting.order_by(JobRow.parent_id.is_(None), JobRow.id)).first()
            if found is None:
                return
            attempt(Run(self.site.backend, claim(self.site.backend, *found)), stand_ins.find_step)
            self.note_endings()

    def note_endings(self):
        for job_id, job in self.jobs.items():
            if job.ended_at is None and (now := self.site.job({"id": job_id}))["ended_at"]:
                job.state, job.ended_at = now["state"], self.hours
                assert job.state != "failed", now
                left = [self.videos[video_id] for video_id in job.video_ids if video_id in self.videos]
                if job.state == "succeeded" and now["items_url"]:
                    assert now["counts"]["items_succeeded"] == len(left)
                if job.state == "succeeded" and job.kind != "predict":
                    for video in left:
                        video.has_labels = True
                if job.state == "succeeded" and job.kind == "train":
                    assert self.site.get("/v1/models/m")["card"]["videos"] == len(left)
                    self.forget_model(replaced=True)

    def forget_model(self, *, replaced):
        for job in map(self.jobs.get, self.users_of_model):
            job.has_lost_input |= job.state == "succeeded"
        self.users_of_model, self.has_model = [], replaced

    @precondition(lambda self: any(job.ended_at is None for job in self.jobs.values()))
    @rule(index=ANY)
    def cancel(self, index):
        job_id = self.pick([id for id, job in self.jobs.items() if job.ended_at is None], index)
        assert ok(self.http.post(f"/v1/jobs/{job_id}/cancel"))["state"] == "cancelled"
        self.note_endings()

    @precondition(lambda self: any(job.state == "cancelled" for job in self.jobs.values()))
    @rule(index=ANY, step_count=st.integers(0, 8))
    def retry(self, index, step_count):
        job_id, job = self.pick([pair for pair in self.jobs.items() if pair[1].state == "cancelled"], index)
        is_retryable = self.site.job({"id": job_id})["retryable"]
        assert is_retryable or job.has_lost_input
        reply = self.http.post(f"/v1/jobs/{job_id}/retry")
        assert reply.status_code == (202 if is_retryable else 409)
        if is_retryable:
            job.state, job.ended_at = "queued", None
            self.note_endings()
            self.work(step_count)

    @precondition(lambda self: self.videos)
    @rule(index=ANY, with_its_data_set=st.booleans())
    def delete(self, index, with_its_data_set):
        video_id, video = self.pick(self.videos.items(), index)
        route, chosen = f"/v1/videos/{video_id}", {video_id}
        if with_its_data_set and video.dataset:
            route = f"/v1/datasets/{video.dataset}"
            chosen = {id for id, other in self.videos.items() if other.dataset == video.dataset}
        users = [job for job in self.jobs.values() if chosen & set(job.video_ids)]
        if any(job.ended_at is None for job in users):
            problem(self.http.delete(route), 409)
            return
        assert self.http.delete(route).status_code == 204
        self.videos = {id: video for id, video in self.videos.items() if id not in chosen}
        for job in users:
            job.has_lost_input = True

    @precondition(lambda self: self.has_model)
    @rule()
    def delete_model(self):
        assert self.http.delete("/v1/models/m").status_code == 204
        self.forget_model(replaced=False)

    @rule(hours=st.sampled_from([5, 25]))
    def wait(self, hours):
        self.hours += hours
        let_time_pass(self.site.backend, hours)
        delete_expired(self.site.backend)
        for video_id, video in list(self.videos.items()):
            if video.dataset is None and self.hours - video.added_at > KEPT_HOURS and not self.hold(video_id):
                del self.videos[video_id]

    @invariant()
    def videos_are_as_they_were_left(self):
        listed = {video["id"]: video for video in self.site.get("/v1/videos", recent=True)["items"]}
        assert listed.keys() == self.videos.keys()
        files = self.site.stored_files()
        for video_id, video in self.videos.items():
            assert [caption["text"] for caption in listed[video_id]["captions"]] == video.captions
            assert listed[video_id]["has_labels"] >= video.has_labels
            if video.corrections:
                stored = self.site.get(f"/v1/videos/{video_id}/corrections")["items"]
                assert [correction["id"] for correction in stored] == video.corrections
        originals = {f"videos/{video['sha256']}/original" for video in listed.values()}
        assert {key for key in files if key.startswith("videos/")} == originals

    @invariant()
    def counts_add_up(self):
        listed = self.site.get("/v1/jobs")["items"]
        assert {job["id"] for job in listed} == self.jobs.keys()
        for job in listed:
            known, counts = self.jobs[job["id"]], job["counts"]
            if job["items_url"]:
                states = [item["state"] for item in self.site.get(job["items_url"])["items"]]
                assert counts["items"] == len(states) == len(known.video_ids)
                assert counts["items_succeeded"] == states.count("succeeded")
                assert counts["items_failed"] == states.count("failed") + states.count("cancelled")
                assert not job["ended_at"] or counts["items_succeeded"] + counts["items_failed"] == counts["items"]
            is_kept = known.state == "succeeded" and self.hours - known.ended_at < KEPT_HOURS
            if is_kept and known.kind != "train" and not known.has_lost_input:
                lines = self.http.get(job["result_url"]).text.splitlines()
                assert ["frames" in json.loads(line) for line in lines] == [True] * len(known.video_ids)


def test_nothing_accepted_is_lost_and_counts_add_up(either_size, request):
    class OnANewHome(History):
        def __init__(self):
            self._stack = ExitStack()
            place = {"home": Path(self._stack.enter_context(tempfile.TemporaryDirectory()))}
            if either_size:
                place["database_url"] = request.getfixturevalue("postgres").new_database()
            backend = self._stack.enter_context(Backend(Settings(job_retention_days=1000, **place)))
            super().__init__(Site(self._stack.enter_context(TestClient(create_app(backend, Access.PRIVATE))), backend))

        def teardown(self):
            self._stack.close()

    examples = int(os.environ.get("HISTORIES", 8))
    quick = {
        "max_examples": examples,
        "stateful_step_count": 25,
        "derandomize": True,
        "deadline": None,
        "database": None,
    }
    run_state_machine_as_test(OnANewHome, settings=settings(suppress_health_check=list(HealthCheck), **quick))
