"""Each request, checked and turned into the steps of a job."""

import math
import shutil
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.schemas.api.jobs import JobKind
from vidsg_core.schemas.api.work import ParseRequest
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_gateway.batches import add_batch
from vidsg_gateway.caller import Caller
from vidsg_gateway.forms import BatchForm, EvaluationForm, LocateForm, PredictForm, PredictSettings, name_of
from vidsg_gateway.limits import check_captions, check_vocabulary
from vidsg_gateway.submission import Item, Plan
from vidsg_gateway.videos.uploads import video_of
from vidsg_platform.db.models import find_model
from vidsg_platform.db.tables import JobRow, ModelRow, VideoRow, new_id
from vidsg_platform.jobs.steps import EvaluateWork, LocateWork, PredictWork, Step, is_drawing, scratch_prefix

# Work beyond these goes on the queues of long jobs.
SHORT_JOB_FRAMES = 600
SHORT_JOB_CAPTIONS = 100


def request_of(request: BaseModel) -> dict[str, Any]:
    """As a job keeps it. A callback's URL may hold a secret, and a request ends up in a model's card."""
    return request.model_dump(mode="json", exclude={"callback_url"})


def videos_in(session: Session, project: str, dataset: str) -> list[VideoRow]:
    videos = session.scalars(select(VideoRow).filter_by(project=project, dataset=dataset).order_by(VideoRow.id)).all()
    if not videos:
        raise NotFound(f"There is no data set named {dataset!r}.")
    return list(videos)


def _one_video_job(kind: JobKind, video: VideoRow, steps: list[Step], work: PredictWork | LocateWork) -> JobRow:
    length_s = video.content.duration_s or 0
    if isinstance(work, PredictWork):
        if work.start_s and work.start_s >= (video.content.duration_s or math.inf):
            raise InvalidInput(f"{video.path} lasts {length_s:g} s, so nothing begins at {work.start_s:g} s.")
        length_s = min(length_s, work.end_s or length_s) - work.start_s
    job = JobRow(kind=kind, name=video.dataset, video_id=video.id, video_path=video.path, steps=steps)
    job.request, job.is_long = request_of(work), length_s * work.fps > SHORT_JOB_FRAMES
    return job


def _predict_work(caller: Caller, form: PredictSettings) -> tuple[PredictWork, ModelRow | None]:
    with caller.database.session() as session:
        model = find_model(session, caller.project, form.model, "graph")
    settings = {"fps": form.fps, "min_score": form.min_score, "replace": form.replace}
    return PredictWork(model=form.model, vocabulary=form.read_vocabulary(caller.settings), **settings), model


def plan_prediction(caller: Caller, form: PredictForm) -> Plan:
    work, model = _predict_work(caller, form)
    work.format, work.start_s, work.end_s = form.format, form.start_s, form.end_s
    work.boxes = form.read_boxes(caller.settings)
    if form.dataset and not form.brings_video:
        with caller.database.session() as session:
            items = [Item(video.id, video.path) for video in videos_in(session, caller.project, form.dataset)]
        job = JobRow(kind="predict", name=form.dataset, steps=[Step.ITEMS], request=request_of(work))
        return Plan(job, items, [Step.PREDICT], [model])
    steps = [Step.PREDICT, Step.DRAW] if is_drawing(form.format) else [Step.PREDICT]
    return Plan(_one_video_job("predict", video_of(caller, form, form.dataset), steps, work), models=[model])


def plan_batch(caller: Caller, form: BatchForm) -> Plan:
    work, model = _predict_work(caller, form)
    work.only_missing = True
    batch = add_batch(caller, form)
    job = JobRow(kind="batch", name=form.dataset, steps=[Step.ITEMS], request=request_of(work), notes=batch.notes)
    job.counts = {"files_not_in_manifest": batch.unlisted_count} if batch.unlisted_count else {}
    return Plan(job, batch.items, [Step.PREDICT], [model]) if form.predict else Plan(job, batch.items)


def plan_location(caller: Caller, form: LocateForm) -> Plan:
    with caller.database.session() as session:
        model = find_model(session, caller.project, form.model, "locate")
    work = LocateWork(captions=[form.sentence], model=form.model, fps=form.fps, span_count=form.spans)
    steps = [Step.PARSE_TEXTS, Step.PERCEIVE, Step.LOCATE]
    return Plan(_one_video_job("locate", video_of(caller, form), steps, work), models=[model])


def plan_parsing(caller: Caller, request: ParseRequest) -> Plan:
    check_captions(caller.settings, request.captions)
    check_vocabulary(caller.settings, request.vocabulary)
    job = JobRow(kind="parse", steps=[Step.PARSE_TEXTS], request=request_of(request))
    job.is_long = len(request.captions) > SHORT_JOB_CAPTIONS
    return Plan(job)


def plan_evaluation(caller: Caller, form: EvaluationForm) -> Plan:
    work = EvaluateWork(
        truth_name=name_of(form.truth),
        predictions_name=name_of(form.predictions),
        vocabulary=form.read_vocabulary(caller.settings),
        options=form.options or EvaluationOptions(),
    )
    job = JobRow(id=new_id(), kind="evaluate", steps=[Step.EVALUATE_EVENTS, Step.EVALUATE], request=request_of(work))
    for name, upload in (("truth", form.truth), ("predictions", form.predictions)):
        with caller.storage.create(f"{scratch_prefix(job.id)}/{name}") as stored:
            shutil.copyfileobj(upload.file, stored)
    return Plan(job)
