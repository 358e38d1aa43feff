"""The step that draws a result on its video."""

from vidsg_media.exports import export
from vidsg_platform.db.results import StoredResult
from vidsg_platform.db.tables import GraphRow
from vidsg_platform.db.videos import drawing_key
from vidsg_platform.jobs.run import Run


def draw(run: Run) -> None:
    video = run.video()
    with run.database.session() as session:
        graph = session.get_one(GraphRow, (run.result or {})["graph_id"])
    with run.storage.create_seekable(drawing_key(video.sha256, run.job.id)) as output:
        export(StoredResult(run.database, video, graph).for_export(run.storage, run.progress), "mp4", output)
