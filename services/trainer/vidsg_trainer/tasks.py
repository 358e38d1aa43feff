"""The trainer's steps of a job. Evaluating needs no torch, so the trainers are imported on use."""

from functools import partial
from importlib.metadata import version

from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.models import ModelFolder
from vidsg_core.schemas.api.corrections import Correction
from vidsg_core.schemas.api.models import ModelCard
from vidsg_core.schemas.api.work import TrainingRequest
from vidsg_core.schemas.locate import LocatorTrainingReport
from vidsg_core.schemas.training import GraphTrainingReport
from vidsg_platform.db.graphs import IS_CURRENT, read_frames
from vidsg_platform.db.labels import CorrectedLabels, read_corrections
from vidsg_platform.db.models import add_model, describe_model, model_prefix
from vidsg_platform.db.tables import GraphRow, ModelRow, VideoRow
from vidsg_platform.jobs.run import ALIGNED, ParsedVideo, Run
from vidsg_platform.jobs.steps import EvaluateWork, resolve_vocabulary
from vidsg_trainer.evaluation.evaluate import evaluate
from vidsg_vision.features.record import FeatureRecord


def train(run: Run) -> None:
    request, parsed_videos = run.request(TrainingRequest), run.load_parsed_videos(ALIGNED)
    folder = ModelFolder(run.storage, model_prefix(run.job.id))  # the same for a retry, which so resumes
    with run.database.session() as session:
        corrections = read_corrections(session, run.video_ids())
        true_boxes = select(GraphRow).filter_by(kind="boxes").where(IS_CURRENT, GraphRow.video_id.in_(run.video_ids()))
        boxes = {graph.video_id: graph for graph in session.scalars(true_boxes)} if request.task == "graph" else {}
    report: GraphTrainingReport | LocatorTrainingReport
    if request.task == "graph":
        report = _train_graph_model(run, request, folder, parsed_videos, boxes, corrections)
    else:
        report = _train_locator(run, request, folder, parsed_videos)

    captions = [caption for _, parsed_video in parsed_videos for caption in parsed_video.captions]
    card = ModelCard(
        settings=request,
        seed=request.graph.seed if request.task == "graph" else request.locate.seed,
        videos=len(parsed_videos),
        videos_with_boxes=len(boxes),
        captions=len(captions),
        model_written_captions=sum(caption.model_written for caption in captions),
        corrections=sum(map(len, corrections.values())),
        counts=run.counts,
        report=report,
        vidsg_version=version("vidsg"),
    )

    def commit(session: Session) -> None:
        model = ModelRow(id=run.job.id, project=run.job.project, name=request.name, task=request.task)
        model.card = card.model_dump(mode="json")
        run.obsolete_prefixes += add_model(session, model, replace=request.replace)
        run.result = describe_model(model).model_dump(mode="json")

    run.commit = commit


def _train_graph_model(
    run: Run,
    request: TrainingRequest,
    folder: ModelFolder,
    parsed_videos: list[tuple[VideoRow, ParsedVideo]],
    boxes: dict[str, GraphRow],
    corrections: dict[str, list[Correction]],
) -> GraphTrainingReport:
    from vidsg_trainer.graph.examples import TrainingVideo
    from vidsg_trainer.graph.train import train_graph_model

    with run.database.session() as session:
        own_labels = select(GraphRow).filter_by(job_id=run.job.id, draft_of=None)
        graphs = {graph.video_id: graph for graph in session.scalars(own_labels)}

    def example(video: VideoRow) -> TrainingVideo:
        # Known by content, so that the validation split is the same wherever the videos are uploaded.
        known = partial(TrainingVideo, video.sha256, FeatureRecord(run.storage, video.sha256, run.fps))
        if video.id in boxes:
            return known([], lambda: list(read_frames(run.database, boxes[video.id].id)), boxes_are_true=True)
        labels = CorrectedLabels(run.database, graphs[video.id], corrections[video.id])
        return known(labels.sentences, lambda: list(labels.frames()))

    videos = [example(video) for video, _ in parsed_videos]
    _, base = run.model(request.base, "graph")
    vocabulary = resolve_vocabulary(request.vocabulary)
    return train_graph_model(videos, vocabulary, request.graph, folder, base, run.progress, run.record_epoch)


def _train_locator(
    run: Run, request: TrainingRequest, folder: ModelFolder, parsed_videos: list[tuple[VideoRow, ParsedVideo]]
) -> LocatorTrainingReport:
    from vidsg_trainer.locator.examples import LocatorVideo
    from vidsg_trainer.locator.train import train_locator

    videos = [
        LocatorVideo(video.sha256, FeatureRecord(run.storage, video.sha256, run.fps), parsed_video.sentences)
        for video, parsed_video in parsed_videos
    ]
    return train_locator(videos, request.locate, folder, run.progress, run.record_epoch)


def evaluate_files(run: Run) -> None:
    work = run.request(EvaluateWork)
    with (
        run.storage.open(run.scratch_key("truth")) as truth,
        run.storage.open(run.scratch_key("predictions")) as predictions,
    ):
        vocabulary = resolve_vocabulary(work.vocabulary)
        scores = evaluate(
            truth, work.truth_name, predictions, work.predictions_name, vocabulary, work.options, run.progress
        )
    run.result = scores.model_dump(mode="json")
