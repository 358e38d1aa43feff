"""The step that gives placed sentences their boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from vidsg_core.corrections.frames import links_of
from vidsg_core.corrections.sentences import CorrectedSentences, ticks_of
from vidsg_core.schemas.api.work import LabelRequest
from vidsg_core.schemas.captions import ParsedCaption, PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.labels import Labelling, LabelNote
from vidsg_grounder.ground import ground_video
from vidsg_grounder.negatives import negative_labels
from vidsg_platform.db.graphs import publish_graphs, write_graph
from vidsg_platform.db.labels import read_corrections
from vidsg_platform.db.tables import GraphRow
from vidsg_platform.jobs.run import ALIGNED, Run
from vidsg_platform.jobs.steps import resolve_vocabulary
from vidsg_vision.features.record import FeatureRecord

MOST_JOB_NOTES = 100  # Each video's labels have all of their own.


def ground(run: Run, request: LabelRequest) -> None:
    parsed_videos = run.load_parsed_videos(ALIGNED)
    vocabulary = resolve_vocabulary(request.vocabulary)
    with run.database.session() as session:
        corrections = read_corrections(session, run.video_ids())
    graphs: dict[str, GraphRow] = {}
    cues = {}
    for video, parsed_video in run.each("grounding", parsed_videos):
        record, placed = FeatureRecord(run.storage, video.sha256, run.fps), parsed_video.sentences
        unseen = [each for each in corrections[video.id] if each.id > parsed_video.last_correction_id]
        variants = CorrectedSentences(placed, unseen, vocabulary, record.summary.duration_s).variants()
        frames, cues[video.id] = ground_video(
            record,
            placed + variants,
            vocabulary,
            request.grounding,
            lambda stage, *_: run.progress(stage, len(graphs), len(parsed_videos)),
        )
        notes = [*_unreadable(parsed_video.parsed), *_without_box(placed + variants, frames, record.fps)]
        unread = (f"{video.path}: {note.message}" for note in notes if note.kind == "unreadable")
        run.notes = [*run.notes, *unread][:MOST_JOB_NOTES]
        labelling = Labelling(
            captions=parsed_video.captions, vocabulary=request.vocabulary, variants=variants, notes=notes
        )
        graphs[video.id] = run.draft_graph(
            video,
            record.summary.decoded(),
            "labels",
            sentences=[sentence.model_dump(mode="json") for sentence in placed],
            labelling=labelling.model_dump(mode="json"),
            last_correction_id=parsed_video.last_correction_id,
        )
        write_graph(run.database, graphs[video.id], frames)

    negatives = negative_labels(cues, vocabulary, request.grounding)
    for video_id, frames in run.each("finding negatives", list(negatives.items())):
        write_graph(run.database, graphs[video_id], frames)
    run.commit = lambda session: publish_graphs(session, run.lease)


def _unreadable(parsed: Sequence[ParsedCaption]) -> Iterator[LabelNote]:
    for index, caption in enumerate(parsed):
        if caption.problem or not any(sentence.triplets for sentence in caption.sentences):
            message = caption.problem or "Nothing that a subject does could be read from this caption."
            yield LabelNote(kind="unreadable", message=message, caption_index=index)


def _without_box(sentences: Sequence[PlacedSentence], frames: Sequence[FrameGraph], fps: float) -> list[LabelNote]:
    """A note for each triplet whose subject or object got no box on any frame of its sentence."""
    with_subject: dict[Triplet, set[int]] = defaultdict(set)
    with_object: dict[Triplet, set[int]] = defaultdict(set)
    for frame in frames:
        for link in links_of(frame):
            with_subject[link.triplet].add(round(frame.time_s * fps))
            if link.object is not None:
                with_object[link.triplet].add(round(frame.time_s * fps))
    notes = {}
    for sentence in (each for each in sentences if each.start_s is not None):
        ticks = ticks_of(sentence.start_s, sentence.end_s, fps)
        for triplet in sentence.triplets:
            ends = ((triplet.subject, with_subject), (triplet.object, with_object))
            if missing := next((name for name, found in ends if name and found[triplet].isdisjoint(ticks)), None):
                notes[sentence.caption_index, sentence.text, triplet] = LabelNote(
                    kind="no_box",
                    message=f"No box was found for {missing!r}. Draw one to teach it.",
                    caption_index=sentence.caption_index,
                    sentence=sentence.text,
                    triplet=triplet,
                )
    return list(notes.values())
