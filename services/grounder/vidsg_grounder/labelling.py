"""The step that gives placed sentences their boxes."""

from vidsg_core.schemas.api.work import LabelRequest
from vidsg_grounder.ground import ground_video
from vidsg_grounder.negatives import negative_labels
from vidsg_platform.db.graphs import publish_graphs, read_frames, write_graph
from vidsg_platform.jobs.run import ALIGNED, Run
from vidsg_platform.jobs.steps import resolve_vocabulary
from vidsg_vision.features.record import FeatureRecord


def ground(run: Run) -> None:
    request = run.request(LabelRequest)
    vocabulary = resolve_vocabulary(request.vocabulary)
    grounded = {}
    for video, parsed_video in run.each("grounding", run.load_parsed_videos(ALIGNED)):
        record, sentences = FeatureRecord(run.storage, video.sha256, run.fps), parsed_video.sentences
        graph = run.draft_graph(
            video, record.summary.decoded(), "labels", last_correction_id=parsed_video.last_correction_id
        )
        graph.sentences = [sentence.model_dump(mode="json") for sentence in sentences]
        write_graph(run.database, graph, ground_video(record, sentences, vocabulary, request.grounding))
        grounded[video.id] = (record, sentences, graph)

    labelled = (
        (video_id, record, sentences, list(read_frames(run.database, graph.id)))
        for video_id, (record, sentences, graph) in run.each("finding negatives", list(grounded.items()))
    )
    for video_id, frames in negative_labels(labelled, vocabulary, request.grounding).items():
        write_graph(run.database, grounded[video_id][2], frames)
    run.commit = lambda session: publish_graphs(session, run.lease)
