"""The aligner's steps of a job."""

from collections import Counter
from functools import partial

from vidsg_aligner.align import align_captions, split_overlaps
from vidsg_aligner.appearance import match_activities as match_activities
from vidsg_aligner.appearance import match_appearance as match_appearance
from vidsg_aligner.describe import describe_video, pending_descriptions, write_captions, writer_name
from vidsg_aligner.locate import locate_sentence
from vidsg_core.files.captions import fit_span
from vidsg_core.schemas.api.work import LabelRequest, ParseResult
from vidsg_core.schemas.locate import FOUND_SCORE, LocateResult
from vidsg_platform.db.results import summarise_video
from vidsg_platform.db.videos import lock_video
from vidsg_platform.jobs.run import ALIGNED, PARSED, Run
from vidsg_platform.jobs.steps import DescribeWork, LocateWork
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.descriptions import WRITER_FILE


def describe(run: Run, work: DescribeWork) -> None:
    run.storage.write(run.scratch_key(WRITER_FILE), writer_name(work.describe).encode())
    videos = [video for video in run.videos() if work.describe_every_video or not video.captions]
    pending = [
        pending_descriptions(FeatureRecord(run.storage, video.sha256, run.fps), work.describe) for video in videos
    ]
    run.counts["descriptions"] = total = sum(pending)
    written = 0

    def progress(stage: str, done: int, _: int) -> None:
        run.progress(stage, min(written + done, total), total)

    for video, count in zip(videos, pending, strict=True):
        progress("describing", 0, total)
        with run.open_video(video) as file:
            describe_video(FeatureRecord(run.storage, video.sha256, run.fps), file, video.path, work.describe, progress)
        written += count
        if not video.captions:
            captions = [
                caption.model_dump()
                for caption in write_captions(FeatureRecord(run.storage, video.sha256, run.fps), work.describe)
            ]
            with run.database.session() as session:
                locked = lock_video(session, video.id)
                locked.captions = locked.captions or captions  # a person may have added some meanwhile


def align(run: Run, request: LabelRequest) -> None:
    """Corrections are not applied here: the steps after this one keep the sentences as placed, so that undo works."""
    _, locator = run.model(request.alignment.locator, "locate")
    parsed_videos = run.load_parsed_videos(PARSED)
    counts: Counter[str] = Counter()

    def within_video(done: int, stage: str, *_: int) -> None:
        run.progress(stage, done, len(parsed_videos))

    for done, (video, parsed_video) in enumerate(parsed_videos):
        record = FeatureRecord(run.storage, video.sha256, run.fps)
        progress = partial(within_video, done)
        placed = align_captions(
            record, parsed_video.captions, parsed_video.parsed, request.alignment, locator, progress
        )
        parsed_video.sentences = split_overlaps(placed) if request.grounding.choice == "interaction" else placed
        faults = (fit_span(caption, record.summary.duration_s)[1] for caption in parsed_video.captions)
        counts.update(f"caption_times_{fault}" for fault in faults if fault)
        counts["sentences_unplaced"] += sum(sentence.start_s is None for sentence in parsed_video.sentences)
    run.counts |= counts
    run.save_parsed_videos(ALIGNED, {video.id: parsed_video for video, parsed_video in parsed_videos})


def locate(run: Run, work: LocateWork) -> None:
    video = run.video()
    record, [sentence] = FeatureRecord(run.storage, video.sha256, run.fps), work.captions
    [parsed] = ParseResult.model_validate(run.result).captions
    _, locator = run.model(work.model, "locate")
    spans = locate_sentence(record, sentence, parsed, work.span_count, locator)
    summary, found = summarise_video(video, record.summary.decoded()), spans[0].score >= FOUND_SCORE
    result = LocateResult(video=summary, model=work.model, sentence=sentence, found=found, spans=spans)
    run.result = result.model_dump(mode="json")
