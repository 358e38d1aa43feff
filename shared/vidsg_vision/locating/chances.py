"""How likely a sentence's triplets are to be true of each frame, by the scorer that states events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from vidsg_core.progress import report_progress
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.store import FileStore
from vidsg_core.vocabulary.activities import Doing, activities
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Asked, Chances, Deed
from vidsg_vision.actions.model import ActionModel, scenes_for_actions, subject_name
from vidsg_vision.actions.spelling import verb_of
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.scoring.scenes import Scene

STRETCHES_KEPT = 3


@dataclass(frozen=True)
class _Stretch:
    storage: FileStore
    prefix: str
    chunks: range
    record: FeatureRecord = field(compare=False)


@lru_cache(STRETCHES_KEPT)
def _scenes(stretch: _Stretch) -> list[tuple[Scene, np.ndarray, np.ndarray]]:
    """Kept, so that a video is tracked once for all the sentences that are asked of it."""
    return list(scenes_for_actions(load_graph_model(None, None).reader, stretch.record, stretch.chunks))


def action_chances(record: FeatureRecord, triplets: Sequence[Triplet], chunks: range) -> np.ndarray | None:
    """For the frames of `chunks`, the chance of the likeliest triplet, in its own words or as the model states it.

    None if the scorer has nothing to say: there is no triplet, or the subject is no person and was never found.
    """
    subjects = {subject_name(triplet.subject) for triplet in triplets}
    if not any(knowledge().actors_of(name) or name in activities().vehicle_names for name in subjects):
        return None
    deeds, worded = list[Deed](), list[tuple[str, Doing]]()
    for _, predicate, thing in triplets:
        name = thing and names_of(thing)[0]
        worded.append((f"asked {len(worded)}", Doing(alone=[f"{predicate} {name}" if name else predicate])))
        deeds += [Deed(worded[-1][0]), Deed(verb_of(predicate), name and knowledge().first_name_of.get(name, name))]
    model = ActionModel(load_graph_model(None, None).vocabulary, asked=Asked(subjects, worded))
    first = chunks.start * CHUNK_FRAMES
    likeliest = np.zeros(min(chunks.stop * CHUNK_FRAMES, record.summary.frame_count) - first, np.float32)
    has_subject = "person" in subjects
    for scene, distinct, sure in _scenes(_Stretch(record.storage, record.prefix, chunks, record)):
        report_progress("reading what subjects do", round(scene.frames[0].time_s * record.fps) - first, len(likeliest))
        for scored in (each for each in model.score(scene, distinct, sure) if subject_name(each.label) in subjects):
            rows, has_subject = np.isin(scored.subjects.frames, scene.due), True
            frames = np.rint(scored.subjects.times_s[rows] * record.fps).astype(int) - first
            for chances in (each for deed in deeds for each in _with_like_things(scored.chances, deed)):
                np.maximum.at(likeliest, frames, (chances * scored.clarity)[rows])
    return likeliest if has_subject else None


def _with_like_things(chances: Chances, deed: Deed) -> list[np.ndarray]:
    """Whoever asks for a cup is content with a mug."""
    known = activities()
    things = known.kin[known.kin_of[deed.thing]] if deed.thing in known.kin_of else [deed.thing]
    return [chances[like] for thing in things if (like := deed._replace(thing=thing)) in chances]
