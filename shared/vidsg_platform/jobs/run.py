"""What a function in a service's tasks.py is given: one attempt at one step of a job."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from vidsg_core.errors import Conflict
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.api.work import Task
from vidsg_core.schemas.captions import Caption, ParsedCaption, PlacedSentence
from vidsg_core.schemas.training import EpochFigures
from vidsg_platform.db.models import find_model, model_of_job, model_prefix
from vidsg_platform.db.tables import GraphKind, GraphRow, JobRow, ModelRow, VideoRow
from vidsg_platform.db.videos import find_video, original_key
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.records import HAS_VIDEO
from vidsg_platform.jobs.steps import SamplingWork, scratch_prefix

Request = TypeVar("Request", bound=BaseModel)
Value = TypeVar("Value")


class LeaseLost(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no step swallows it."""


PARSED, ALIGNED = "parsed.json", "aligned.json"


class ParsedVideo(BaseModel):
    """What parsing, then aligning, leave of one video for the steps after them."""

    captions: list[Caption]
    parsed: list[ParsedCaption]
    sentences: list[PlacedSentence] = []
    last_correction_id: int = 0


_PARSED_VIDEOS = TypeAdapter(dict[str, ParsedVideo])


class Run:
    """A step may be run again, so it sets counts and never adds to them, and ends its writes in `commit`."""

    def __init__(self, backend: Backend, job: JobRow) -> None:
        self.backend, self.database, self.storage = backend, backend.database, backend.storage
        self.job, self.lease = job, job.lease or ""
        self.step: str = job.steps[job.step_index]
        self.counts: dict[str, int] = dict(job.counts)
        self.notes: list[str] = list(job.notes)  # what it could not use
        self.result = job.result
        self.commit: Callable[[Session], None] | None = None  # runs only if the lease is still held
        self.obsolete_prefixes: list[str] = []  # deleted after the commit
        self.lost = threading.Event()
        self.progressed_at = time.monotonic()
        self._position = (job.stage, job.done, job.total)
        self._epochs = {figures["epoch"]: figures for figures in job.epochs}

    def progress(self, stage: str, done: int, total: int) -> None:
        """Keeps the lease, and raises once that is lost. It costs no query: the worker's heartbeat saves it."""
        self._position = (stage, int(done), int(total))
        self.progressed_at = time.monotonic()
        if self.lost.is_set():
            raise LeaseLost

    def each(self, stage: str, values: list[Value]) -> Iterator[Value]:
        for done, value in enumerate(values):
            self.progress(stage, done, len(values))
            yield value

    def record_epoch(self, figures: EpochFigures) -> None:
        self._epochs = self._epochs | {figures.epoch: figures.model_dump(mode="json")}

    def report(self) -> dict[str, Any]:
        stage, done, total = self._position
        epochs = list(self._epochs.values())
        return {"stage": stage, "done": done, "total": total, "counts": dict(self.counts), "epochs": epochs}

    def request(self, shape: type[Request]) -> Request:
        """The fields of the job's request that `shape` has."""
        return shape.model_validate(self.job.request, extra="ignore")

    def video(self) -> VideoRow:
        with self.database.session() as session:
            return find_video(session, self.job.project, self.job.video_id or "")

    def video_ids(self) -> Select:
        """Those of the job's items that have not failed."""
        return select(JobRow.video_id).filter_by(parent_id=self.job.id).where(JobRow.state.in_(["queued", "succeeded"]))

    def videos(self) -> list[VideoRow]:
        """In an order that does not depend on how they were uploaded, so that a seed gives one model."""
        with self.database.session() as session:
            if path := session.scalar(self.video_ids().with_only_columns(JobRow.video_path).where(~HAS_VIDEO).limit(1)):
                raise Conflict(f"{path} was deleted while the job used it. A retry goes on without it.")
            videos = session.scalars(select(VideoRow).where(VideoRow.id.in_(self.video_ids())))
            return sorted(videos, key=lambda video: (video.sha256, video.path, video.id))

    def open_video(self, video: VideoRow) -> BinaryIO:
        return self.storage.open(original_key(video.sha256))

    @cached_property
    def fps(self) -> float:
        """At which the job's videos are sampled."""
        return self.request(SamplingWork).fps

    def model(self, name: str | None, task: Task) -> tuple[ModelRow, ModelFolder] | tuple[None, None]:
        with self.database.session() as session:
            row = model_of_job(session, self.job.parent_id or self.job.id, name)
            row = row or find_model(session, self.job.project, name, task)  # a job of vidsg 0.1 has only the name
        return (row, ModelFolder(self.storage, model_prefix(row.id))) if row else (None, None)

    def draft_graph(self, video: VideoRow, decoded: dict[str, Any], kind: GraphKind, **columns: Any) -> GraphRow:
        lease = {"job_id": self.job.id, "draft_of": self.lease}
        return GraphRow(video_id=video.id, kind=kind, fps=self.fps, summary=decoded, **lease, **columns)

    def scratch_key(self, name: str) -> str:
        return f"{scratch_prefix(self.job.id)}/{name}"

    def save_parsed_videos(self, name: str, by_video: dict[str, ParsedVideo]) -> None:
        self.storage.write(self.scratch_key(name), _PARSED_VIDEOS.dump_json(by_video))

    def load_parsed_videos(self, name: str) -> list[tuple[VideoRow, ParsedVideo]]:
        by_video = _PARSED_VIDEOS.validate_json(self.storage.read(self.scratch_key(name)))
        return [(video, by_video[video.id]) for video in self.videos() if video.id in by_video]
