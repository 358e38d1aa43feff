"""The trainer's steps of a job. Evaluating needs no torch, so the trainers are imported on use."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version

from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.corrections.sentences import CorrectedSentences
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
from vidsg_platform.db.videos import file_name
from vidsg_platform.jobs.run import ALIGNED, ParsedVideo, Run
from vidsg_platform.jobs.steps import EvaluateWork, resolve_vocabulary
from vidsg_trainer.evaluation.evaluate import evaluate
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.descriptions import WRITER_FILE

LAPSED = "corrections_lapsed"


def train(run: Run, request: TrainingRequest) -> None:
    parsed_videos = run.load_parsed_videos(ALIGNED)
    folder = ModelFolder(run.storage, model_prefix(run.job.id))  # the same for a retry, which so resumes
    with run.database.session() as session:
        corrections = read_corrections(session, run.video_ids())
        true_boxes = select(GraphRow).filter_by(kind="boxes").where(IS_CURRENT, GraphRow.video_id.in_(run.video_ids()))
        boxes = {graph.video_id: graph for graph in session.scalars(true_boxes)} if request.task == "graph" else {}
    report: GraphTrainingReport | LocatorTrainingReport
    if request.task == "graph":
        report = _train_graph_model(run, request, folder, parsed_videos, boxes, corrections)
    else:
        report = _train_locator(run, request, folder, parsed_videos, corrections)

    captions = [caption for _, parsed_video in parsed_videos for caption in parsed_video.captions]
    card = ModelCard(
        settings=request,
        seed=request.graph.seed if request.task == "graph" else request.locate.seed,
        videos=len(parsed_videos),
        videos_with_boxes=len(boxes),
        captions=len(captions),
        model_written_captions=sum(caption.model_written for caption in captions),
        corrections=sum(map(len, corrections.values())) - run.counts.get(LAPSED, 0),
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
    from vidsg_trainer.graph.videos import TrainingVideo
    from vidsg_trainer.graph_model import train_graph_model

    with run.database.session() as session:
        own_labels = select(GraphRow).filter_by(job_id=run.job.id, draft_of=None)
        graphs = {graph.video_id: graph for graph in session.scalars(own_labels)}
    lapses: list[str] = []

    def example(video: VideoRow) -> TrainingVideo:
        labels = CorrectedLabels(run.database, graphs[video.id], corrections[video.id])
        lapses.extend(f"{video.path}: a correction has lapsed. {why}" for why in labels.lapses.values())
        captioned = TrainingVideo(
            # Known by content, so that the validation split is the same wherever the videos are uploaded.
            id=video.sha256,
            record=FeatureRecord(run.storage, video.sha256, run.fps),
            sentences=labels.sentences,
            load_frames=lambda: list(labels.frames()),
            denied=labels.denied,
            absent=video.absent,
            drawn=labels.drawn,
            open_video=partial(run.open_video, video),
            name=file_name(video.path),
            stored_id=video.id,
        )
        if video.id not in boxes:
            return captioned
        true_frames = partial(read_frames, run.database, boxes[video.id].id)
        return replace(captioned, sentences=[], load_frames=lambda: list(true_frames()), boxes_are_true=True)

    videos = [example(video) for video, _ in run.each("reading labels", parsed_videos)]
    run.counts |= {LAPSED: len(lapses)} if lapses else {}
    run.notes += lapses
    _, base = run.model(request.base, "graph")
    vocabulary = resolve_vocabulary(request.vocabulary)
    return train_graph_model(videos, vocabulary, request.graph, folder, base, run.progress, run.record_epoch)


def _train_locator(
    run: Run,
    request: TrainingRequest,
    folder: ModelFolder,
    parsed_videos: list[tuple[VideoRow, ParsedVideo]],
    corrections: dict[str, list[Correction]],
) -> LocatorTrainingReport:
    from vidsg_trainer.locator.examples import LocatorVideo
    from vidsg_trainer.locator.train import train_locator

    writer_key, vocabulary = run.scratch_key(WRITER_FILE), resolve_vocabulary(request.vocabulary)
    writer = run.storage.read(writer_key).decode() if run.storage.exists(writer_key) else ""
    videos = []
    for video, parsed in run.each("reading labels", parsed_videos):
        record = FeatureRecord(run.storage, video.sha256, run.fps)
        unseen = [each for each in corrections[video.id] if each.id > parsed.last_correction_id]
        corrected = CorrectedSentences(parsed.sentences, unseen, vocabulary, record.summary.duration_s)
        videos.append(LocatorVideo(video.sha256, record, corrected.sentences, parsed.captions, writer))
    return train_locator(videos, request.locate, folder, run.progress, run.record_epoch)


def evaluate_files(run: Run, work: EvaluateWork) -> None:
    if run.result:  # events, which the segmenter has scored
        return
    with (
        run.storage.open(run.scratch_key("truth")) as truth,
        run.storage.open(run.scratch_key("predictions")) as predictions,
    ):
        vocabulary = resolve_vocabulary(work.vocabulary)
        scores = evaluate(
            truth, work.truth_name, predictions, work.predictions_name, vocabulary, work.options, run.progress
        )
    run.result = scores.model_dump(mode="json")
