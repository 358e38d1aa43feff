"""The steps that make pictures and videos."""

import math

from vidsg_core.errors import NotFound
from vidsg_media.exports import export
from vidsg_media.preview import write_playable
from vidsg_platform.db.graphs import TimeRange
from vidsg_platform.db.results import StoredResult
from vidsg_platform.db.tables import GraphRow
from vidsg_platform.db.videos import drawing_key, playable_key
from vidsg_platform.jobs.run import Run
from vidsg_platform.jobs.steps import ExportWork, Predicted, PredictWork


def draw(run: Run, work: PredictWork) -> None:
    """The prediction that the job has just made."""
    draw_graph(run, ExportWork(graph_id=Predicted.model_validate(run.result).graph_id, format=work.format))


def draw_graph(run: Run, work: ExportWork) -> None:
    video = run.video()
    with run.database.session() as session:
        graph = session.get(GraphRow, work.graph_id)
    if graph is None:
        raise NotFound(f"The result for {video.path} was deleted.")
    times = TimeRange(work.start_s, math.inf if work.end_s is None else work.end_s)
    result = StoredResult(run.database, video, graph, times, work.only).for_export(run.storage, run.progress)
    with run.storage.create_seekable(drawing_key(video.sha256, run.job.id)) as output:
        export(result, work.format, output)
        run.video()  # once it is deleted, nothing would remove the file


def convert(run: Run) -> None:
    """A copy that any browser plays."""
    video = run.video()
    with run.open_video(video) as file, run.storage.create_seekable(playable_key(video.sha256)) as output:
        write_playable(file, video.path, output, run.progress)
        run.video()  # once it is deleted, nothing would remove the file
