"""The step that turns a stored video into features."""

from vidsg_platform.db.tables import ContentRow, VideoRow
from vidsg_platform.db.videos import delete_content_files
from vidsg_platform.jobs.run import Run
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.perception.perceive import perceive


def perceive_video(run: Run) -> None:
    perceived(run, run.video())


def perceived(
    run: Run, video: VideoRow, start_s: float = 0.0, end_s: float | None = None, *, fps: float | None = None
) -> FeatureRecord:
    record = FeatureRecord(run.storage, video.sha256, fps or run.fps, start_s, end_s)
    if not record.exists():
        try:
            with run.open_video(video) as file:
                perceive(record, file, video.path, run.progress)
        finally:
            with run.database.session() as session:
                if session.get(ContentRow, video.sha256) is None:  # deleted while its features were written
                    delete_content_files(run.storage, video.sha256)
    if record.summary.partial:
        run.counts["partial_videos"] = 1
    return record
