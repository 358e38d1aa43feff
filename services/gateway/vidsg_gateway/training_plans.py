"""The steps of the jobs that learn from captions: labelling and training."""

from sqlalchemy import select

from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.models import ModelCard
from vidsg_core.schemas.api.work import LabelRequest, TrainingRequest
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_gateway.caller import Caller
from vidsg_gateway.limits import check_vocabulary
from vidsg_gateway.plans import request_of, videos_in
from vidsg_gateway.submission import Item, Plan
from vidsg_platform.db.models import check_name_is_free, find_model
from vidsg_platform.db.tables import CorrectionRow, GraphRow, JobRow, ModelRow, VideoRow
from vidsg_platform.db.videos import find_video
from vidsg_platform.jobs.steps import Step

_FIXED_BY_BASE = ("architecture", "width", "temporal")


def plan_labelling(caller: Caller, request: LabelRequest) -> Plan:
    locator = _locator(caller, request)
    items, _ = _labelled_items(caller, request, boxes_count=False, denials_count=True)
    steps = [*_steps_until_aligned(request, describe_every_video=False), Step.GROUND]
    job = JobRow(kind="label", name=", ".join(request.datasets) or None, steps=steps, is_long=True)
    job.request = request_of(request)
    if len(items) == 1:
        job.video_id, job.video_path = items[0].video_id, items[0].path
    return Plan(job, items, [Step.PERCEIVE], [locator])


def plan_training(caller: Caller, request: TrainingRequest) -> Plan:
    is_graph = request.task == "graph"
    with caller.database.session() as session:
        check_name_is_free(session, caller.project, request.name, replace=request.replace)
        if request.base and not is_graph:
            raise InvalidInput("Only a graph model can go on from a base model.")
        if base := find_model(session, caller.project, request.base, "graph"):
            _go_on_from(base, request)
    locator = _locator(caller, request)
    items, has_boxes = _labelled_items(caller, request, boxes_count=is_graph, denials_count=is_graph)
    describe_every_video = not is_graph and request.locate.needs_descriptions
    steps = _steps_until_aligned(request, describe_every_video=describe_every_video)
    steps += [Step.GROUND, Step.TRAIN] if is_graph else [Step.TRAIN]
    if describe_every_video:
        request.describe = request.describe or DescribeOptions()
    job = JobRow(kind="train", name=request.name, steps=steps, is_long=True)
    job.request = request_of(request) | {
        "describe_every_video": describe_every_video,
        "needs_triplets": is_graph and not has_boxes,
    }
    return Plan(job, items, [Step.PERCEIVE], [base, locator])


def _go_on_from(base: ModelRow, request: TrainingRequest) -> None:
    """The new model has its base's network, and its card must say so."""
    earlier = ModelCard.model_validate(base.card).settings
    request.vocabulary = request.vocabulary or earlier.vocabulary
    for name in _FIXED_BY_BASE:
        asked, fixed = getattr(request.graph, name), getattr(earlier.graph, name)
        if name in request.graph.model_fields_set and asked != fixed:
            raise InvalidInput(
                f"The base model {base.name!r} has the {name} {fixed!r}, which cannot become {asked!r}. "
                f"Leave the {name} out, or train with no base."
            )
        setattr(request.graph, name, fixed)


def _locator(caller: Caller, request: LabelRequest) -> ModelRow | None:
    with caller.database.session() as session:
        return find_model(session, caller.project, request.alignment.locator, "locate")


def _steps_until_aligned(request: LabelRequest, *, describe_every_video: bool) -> list[Step]:
    """Parsing comes first where it can, so that bad captions or a wrong key fail before any video is read."""
    if request.describe:
        return [Step.ITEMS, Step.DESCRIBE, Step.PARSE_VIDEOS, Step.ALIGN]
    return [Step.PARSE_VIDEOS, Step.ITEMS, *([Step.DESCRIBE] if describe_every_video else []), Step.ALIGN]


def _labelled_items(
    caller: Caller, request: LabelRequest, *, boxes_count: bool, denials_count: bool
) -> tuple[list[Item], bool]:
    """An item for each video, and whether any has true boxes. A denial is an `absent` entry or a correction."""
    check_vocabulary(caller.settings, request.vocabulary)
    with caller.database.session() as session:
        videos = [find_video(session, caller.project, video_id) for video_id in request.video_ids]
        for dataset in dict.fromkeys(request.datasets):
            videos += videos_in(session, caller.project, dataset)
        own = select(VideoRow.id).filter_by(project=caller.project)
        boxed = set(session.scalars(own.join(GraphRow).filter_by(kind="boxes"))) if boxes_count else set()
        corrected = set(session.scalars(own.join(CorrectionRow)))

    def is_usable(video: VideoRow) -> bool:
        has_denials = denials_count and (video.absent or video.id in corrected)
        return bool(video.captions or request.describe or video.id in boxed or has_denials)

    advice = "Add some, or have a model describe it."
    items = [
        Item(video.id, video.path)
        if is_usable(video)
        else Item(None, video.path, InvalidInput(f"{video.path} has no captions. {advice}"))
        for video in videos
    ]
    if all(item.error for item in items):
        raise InvalidInput(f"No video has captions. {items[0].error}")
    return items, any(video.id in boxed for video in videos)
