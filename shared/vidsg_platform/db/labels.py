"""Pseudo-labels as they stand after people's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from vidsg_core.corrections.frames import FrameCorrector, denied_events, find_box, links_of
from vidsg_core.corrections.sentences import CorrectedSentences, Statements
from vidsg_core.corrections.spelling import same_triplet
from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.corrections import BoxCorrection, Correction, SpanCorrection, TripletCorrection
from vidsg_core.schemas.captions import Caption, PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.labels import Labelling, LabelNote
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_platform.db.database import Database
from vidsg_platform.db.graphs import WHOLE_VIDEO, TimeRange, read_frames
from vidsg_platform.db.tables import CorrectionRow, GraphRow


def read_corrections(session: Session, video_ids: Select | Iterable[str]) -> dict[str, list[Correction]]:
    """By video, oldest first. A video with none has an empty list."""
    corrections = defaultdict(list)
    for row in session.scalars(select(CorrectionRow).where(CorrectionRow.video_id.in_(video_ids)).order_by("id")):
        corrections[row.video_id].append(Correction.model_validate(row, from_attributes=True))
    return corrections


class CorrectedLabels:
    """Labels are stored uncorrected, and corrections apply on reading, so undoing one restores them."""

    def __init__(self, database: Database, graph: GraphRow, corrections: list[Correction]) -> None:
        self._database, self._graph, self._corrections = database, graph, corrections
        self._fps, self._labelling = graph.fps or DEFAULT_FPS, Labelling.model_validate(graph.labelling or {})
        choice = self._labelling.vocabulary
        vocabulary = builtin_vocabulary(choice) if isinstance(choice, str) else choice
        placed = [PlacedSentence.model_validate(sentence) for sentence in graph.sentences]
        # Labels made by vidsg 0.1 have the corrections up to `last_correction_id` written into their sentences.
        unseen = [correction for correction in corrections if correction.id > graph.last_correction_id]
        self._corrected = CorrectedSentences(placed, unseen, vocabulary, graph.summary["duration_s"])
        self.sentences = self._corrected.sentences
        self.denied = denied_events(corrections, vocabulary)
        self._grounded = Statements.of(placed + self._labelling.variants, self._fps)
        stated = Statements.of(self.sentences, self._fps)
        self._corrector = FrameCorrector(self._grounded, stated, corrections, vocabulary, self._fps)

    def frames(self, times: TimeRange = WHOLE_VIDEO) -> Iterator[FrameGraph]:
        stored = read_frames(self._database, self._graph.id, times)
        if not self._corrections and not self._labelling.variants:
            return stored
        return self._corrector.correct(stored, times.start_s, times.end_s)

    def _frames_at(self, ticks: Iterable[int]) -> list[FrameGraph]:
        ranges = (TimeRange((tick - 0.5) / self._fps, (tick + 0.5) / self._fps) for tick in ticks)
        return [frame for times in ranges for frame in self.frames(times)]

    @cached_property
    def drawn(self) -> list[FrameGraph]:
        """The boxes that people drew or moved, by frame."""
        self._frames_at(self._corrector.box_changes)
        return [
            FrameGraph(time_s=tick / self._fps, objects=objects, relations=[])
            for tick, objects in sorted(self._corrector.drawn.items())
            if objects
        ]

    @cached_property
    def lapses(self) -> dict[int, str]:
        """Why each correction that is not obeyed is not, by id."""
        self._frames_at(self._corrector.box_changes)
        lapses = self._corrected.lapses | self._corrector.lapses
        for correction in self._corrections:
            change = correction.change
            if correction.id not in lapses or not isinstance(change, TripletCorrection) or change.sentence is not None:
                continue
            if any(same_triplet(change.triplet, each) for each in self._negatives):
                del lapses[correction.id]
        return lapses

    @cached_property
    def _negatives(self) -> set[Triplet]:
        """The stored triplets that come from no sentence."""
        stored = {link.triplet for frame in read_frames(self._database, self._graph.id) for link in links_of(frame)}
        return stored - {triplet for triplet, _ in self._grounded.spans}

    def notes(self, captions: Sequence[Caption]) -> list[LabelNote]:
        """`captions` are the video's present ones."""
        notes = [LabelNote(kind="lapsed", message=f"A correction has lapsed. {why}") for why in self.lapses.values()]
        if self._labelling.captions not in (None, list(captions)):
            notes.append(LabelNote(kind="stale", message="The captions have changed. Label again to use them."))
        changed = Statements.of(self._corrected.changed(), self._fps).spans
        if not all(self._grounded.includes(triplet, ticks) for triplet, ticks in changed):
            notes.append(LabelNote(kind="stale", message="Corrections need new boxes. Label again to find them."))
        stated = {(sentence.text, triplet) for sentence in self.sentences for triplet in sentence.triplets}
        boxed = {
            link.triplet
            for frame in self._frames_at(self._corrector.box_changes)
            for link in links_of(frame)
            if link.object is not None or link.triplet.object is None
        }
        return notes + [
            note
            for note in self._labelling.notes
            if note.triplet is None or ((note.sentence, note.triplet) in stated and note.triplet not in boxed)
        ]

    def check_applies(self, correction: Correction) -> None:
        """A new correction that names nothing in the labels is a mistake, such as a misspelling."""
        change = correction.change
        if isinstance(change, BoxCorrection) and change.box:
            if not any(
                find_box(frame.objects, change) for frame in self._frames_at([round(change.time_s * self._fps)])
            ):
                raise InvalidInput(f"The labels have no such box of {change.label!r} at {change.time_s:g} s.")
        elif isinstance(change, TripletCorrection | SpanCorrection):
            after = CorrectedLabels(self._database, self._graph, [*self._corrections, correction])
            if correction.id in after.lapses and after.sentences == self.sentences:
                raise InvalidInput(after.lapses[correction.id])
