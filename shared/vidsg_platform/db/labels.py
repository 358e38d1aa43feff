"""Pseudo-labels as they stand after people's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from vidsg_core.corrections import correct_frames, correct_sentences, find_box, triplets_of
from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.corrections import BoxCorrection, Change, Correction, TripletCorrection
from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.training import DEFAULT_FPS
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
    """Grounding has taken in the corrections to sentences that existed by then; the rest apply on reading."""

    def __init__(self, database: Database, graph: GraphRow, corrections: list[Correction]) -> None:
        self._database, self._graph, self._fps = database, graph, graph.fps or DEFAULT_FPS
        self._grounded = [PlacedSentence.model_validate(sentence) for sentence in graph.sentences]
        self.changes = [correction.change for correction in corrections]
        unseen = [correction.change for correction in corrections if correction.id > graph.last_correction_id]
        self.sentences = correct_sentences(self._grounded, unseen)

    def frames(self, times: TimeRange = WHOLE_VIDEO) -> Iterator[FrameGraph]:
        stored = read_frames(self._database, self._graph.id, times)
        return correct_frames(stored, self._grounded, self.sentences, self.changes, self._fps)

    def check_applies(self, change: Change) -> None:
        """A correction that names nothing in the labels is a mistake, such as a misspelling."""
        if isinstance(change, BoxCorrection):
            tick_s = 1 / self._fps
            near = self.frames(TimeRange(change.time_s - tick_s / 2, change.time_s + tick_s / 2))
            if not any(find_box(frame, change) for frame in near):
                raise InvalidInput(f"The labels have no such box of {change.label!r} at {change.time_s} s.")
            return
        named = [sentence for sentence in self.sentences if change.sentence in (None, sentence.text)]
        if change.sentence is not None and not named:
            raise InvalidInput(f"The labels have no sentence {change.sentence!r}.")
        if isinstance(change, TripletCorrection):
            stated = any(change.triplet in sentence.triplets for sentence in named)
            if not stated and not any(change.triplet in triplets_of(frame) for frame in self.frames()):
                raise InvalidInput(f"The labels have no triplet {list(change.triplet)}.")
