"""Scene graphs from stored features."""

from collections.abc import Iterator

from vidsg_core.progress import Progress
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import GraphModel
from vidsg_vision.graphs.stream import GraphStream
from vidsg_vision.tracking.given import GivenTracks

STAGE = "relating"


def predict_frames(
    record: FeatureRecord,
    model: GraphModel,
    min_score: float | None,
    progress: Progress,
    given: GivenTracks | None = None,
) -> Iterator[FrameGraph]:
    summary, done = record.summary, 0
    stream = GraphStream(model, record.fps, summary.width / summary.height, min_score)
    for frames in record.chunks():
        progress(STAGE, done, summary.frame_count)
        done += len(frames)
        take = stream.finish if done == summary.frame_count else stream.push
        yield from take(*given.attach(frames)) if given else take(frames)
    progress(STAGE, done, done)
