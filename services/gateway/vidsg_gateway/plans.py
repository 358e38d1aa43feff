"""Each request, checked and turned into the steps of a job."""

import shutil

from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.schemas.api.jobs import JobKind
from vidsg_core.schemas.api.models import ModelCard
from vidsg_core.schemas.api.work import LabelRequest, ParseRequest, TrainingRequest
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_gateway.batches import store_batch
from vidsg_gateway.caller import Caller
from vidsg_gateway.forms import BatchForm, EvaluationForm, LocateForm, PredictForm, PredictSettings, name_of
from vidsg_gateway.limits import check_captions, check_vocabulary
from vidsg_gateway.submission import Item, Plan
from vidsg_gateway.uploads import video_of
from vidsg_platform.db.models import check_name_is_free, find_model
from vidsg_platform.db.tables import GraphRow, JobRow, VideoRow, new_id
from vidsg_platform.db.videos import find_video
from vidsg_platform.jobs.steps import EvaluateWork, LocateWork, PredictWork, Step, scratch_prefix

# Work beyond these goes on the queues of long jobs.
SHORT_JOB_FRAMES = 600
SHORT_JOB_CAPTIONS = 100


def _one_video_job(kind: JobKind, video: VideoRow, steps: list[Step], work: PredictWork | LocateWork) -> Plan:
    is_long = (video.content.duration_s or 0) * work.fps > SHORT_JOB_FRAMES
    job = JobRow(kind=kind, name=video.dataset, video_id=video.id, video_path=video.path, steps=steps, is_long=is_long)
    job.request = work.model_dump(mode="json")
    return Plan(job)


def _predict_work(caller: Caller, form: PredictSettings) -> PredictWork:
    with caller.database.session() as session:
        find_model(session, caller.project, form.model, "graph")
    vocabulary = form.read_vocabulary(caller.settings)
    return PredictWork(model=form.model, vocabulary=vocabulary, fps=form.fps, min_score=form.min_score)


def _videos_in(session: Session, project: str, dataset: str) -> list[VideoRow]:
    videos = session.scalars(select(VideoRow).filter_by(project=project, dataset=dataset).order_by(VideoRow.id)).all()
    if not videos:
        raise NotFound(f"There is no data set named {dataset!r}.")
    return list(videos)


def plan_prediction(caller: Caller, form: PredictForm) -> Plan:
    work = _predict_work(caller, form)
    work.format = form.format
    if form.dataset and not form.video:
        with caller.database.session() as session:
            items = [Item(video.id, video.path) for video in _videos_in(session, caller.project, form.dataset)]
        job = JobRow(kind="predict", name=form.dataset, steps=[Step.ITEMS], request=work.model_dump(mode="json"))
        return Plan(job, items, [Step.PREDICT])
    steps = [Step.PREDICT, Step.DRAW] if form.format == "mp4" else [Step.PREDICT]
    return _one_video_job("predict", video_of(caller, form, form.dataset), steps, work)


def plan_batch(caller: Caller, form: BatchForm) -> Plan:
    work = _predict_work(caller, form)
    work.only_missing = True
    items, unlisted = store_batch(caller, form)
    job = JobRow(kind="batch", name=form.dataset, steps=[Step.ITEMS], request=work.model_dump(mode="json"))
    job.counts = {"files_not_in_manifest": unlisted} if unlisted else {}
    return Plan(job, items, [Step.PREDICT] if form.predict else [])


def plan_location(caller: Caller, form: LocateForm) -> Plan:
    with caller.database.session() as session:
        find_model(session, caller.project, form.model, "locate")
    work = LocateWork(captions=[form.sentence], model=form.model, fps=form.fps, span_count=form.spans)
    return _one_video_job("locate", video_of(caller, form), [Step.PARSE_TEXTS, Step.PERCEIVE, Step.LOCATE], work)


def plan_parsing(caller: Caller, request: ParseRequest) -> Plan:
    check_captions(caller.settings, request.captions)
    check_vocabulary(caller.settings, request.vocabulary)
    job = JobRow(kind="parse", steps=[Step.PARSE_TEXTS], request=request.model_dump(mode="json"))
    job.is_long = len(request.captions) > SHORT_JOB_CAPTIONS
    return Plan(job)


def plan_evaluation(caller: Caller, form: EvaluationForm) -> Plan:
    work = EvaluateWork(
        truth_name=name_of(form.truth),
        predictions_name=name_of(form.predictions),
        vocabulary=form.read_vocabulary(caller.settings),
        options=form.options or EvaluationOptions(),
    )
    job = JobRow(id=new_id(), kind="evaluate", steps=[Step.EVALUATE], request=work.model_dump(mode="json"))
    for name, upload in (("truth", form.truth), ("predictions", form.predictions)):
        with caller.storage.create(f"{scratch_prefix(job.id)}/{name}") as stored:
            shutil.copyfileobj(upload.file, stored)
    return Plan(job)


def plan_labelling(caller: Caller, request: LabelRequest) -> Plan:
    items, _ = _labelled_items(caller, request, boxes_count=False)
    steps = [*_steps_until_aligned(request, describe_every_video=False), Step.GROUND]
    job = JobRow(kind="label", name=", ".join(request.datasets) or None, steps=steps, is_long=True)
    job.request = request.model_dump(mode="json")
    return Plan(job, items, [Step.PERCEIVE])


def plan_training(caller: Caller, request: TrainingRequest) -> Plan:
    is_graph = request.task == "graph"
    with caller.database.session() as session:
        check_name_is_free(session, caller.project, request.name, replace=request.replace)
        if request.base and not is_graph:
            raise InvalidInput("Only a graph model can go on from a base model.")
        if base := find_model(session, caller.project, request.base, "graph"):
            request.vocabulary = request.vocabulary or ModelCard.model_validate(base.card).settings.vocabulary
    items, has_boxes = _labelled_items(caller, request, boxes_count=is_graph)
    describe_every_video = not is_graph and request.locate.needs_descriptions
    steps = _steps_until_aligned(request, describe_every_video=describe_every_video)
    steps += [Step.GROUND, Step.TRAIN] if is_graph else [Step.TRAIN]
    if describe_every_video:
        request.describe = request.describe or DescribeOptions()
    job = JobRow(kind="train", name=request.name, steps=steps, is_long=True)
    job.request = request.model_dump(mode="json") | {
        "describe_every_video": describe_every_video,
        "needs_triplets": is_graph and not has_boxes,
    }
    return Plan(job, items, [Step.PERCEIVE])


def _steps_until_aligned(request: LabelRequest, *, describe_every_video: bool) -> list[Step]:
    """Parsing comes first where it can, so that bad captions or a wrong key fail before any video is read."""
    if request.describe:
        return [Step.ITEMS, Step.DESCRIBE, Step.PARSE_VIDEOS, Step.ALIGN]
    return [Step.PARSE_VIDEOS, Step.ITEMS, *([Step.DESCRIBE] if describe_every_video else []), Step.ALIGN]


def _labelled_items(caller: Caller, request: LabelRequest, *, boxes_count: bool) -> tuple[list[Item], bool]:
    """An item for each video, and whether any has true boxes."""
    check_vocabulary(caller.settings, request.vocabulary)
    with caller.database.session() as session:
        find_model(session, caller.project, request.alignment.locator, "locate")
        videos = [find_video(session, caller.project, video_id) for video_id in request.video_ids]
        for dataset in dict.fromkeys(request.datasets):
            videos += _videos_in(session, caller.project, dataset)
        with_boxes = select(GraphRow.video_id).join(VideoRow).where(GraphRow.kind == "boxes")
        boxed = set(session.scalars(with_boxes.where(VideoRow.project == caller.project))) if boxes_count else set()
    items = [
        Item(video.id, video.path)
        if video.captions or video.absent or request.describe or video.id in boxed
        else Item(None, video.path, InvalidInput(f"{video.path} has no captions. Add some, or use --describe."))
        for video in videos
    ]
    if all(item.error for item in items) and items[0].error:
        raise InvalidInput(f"No video has captions. {items[0].error}")
    return items, any(video.id in boxed for video in videos)
