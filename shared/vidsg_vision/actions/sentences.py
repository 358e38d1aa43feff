"""How likely a sentence is to be true of each frame, by the scorer that states events."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidsg_core.progress import report_progress
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.activities import Doing, activities
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Asked, Chances, Deed
from vidsg_vision.actions.model import ActionModel, scenes_for_actions, subject_name
from vidsg_vision.actions.spelling import verb_of
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import load_graph_model


class SentenceChances(NamedTuple):
    """Each [frames], for the likeliest subject; 0 where there is none."""

    worded: np.ndarray  # of its own words, against everything else that the subject might be doing
    stated: np.ndarray  # of its likeliest triplet as the untrained model would state it; NaN if it can state none


def sentence_chances(
    record: FeatureRecord, triplets: Sequence[Triplet], chunks: range | None = None
) -> SentenceChances:
    """With `chunks`, only those of the record are read, and other frames get 0."""
    deeds, asked = list[Deed](), list[tuple[str, Doing]]()
    for _, predicate, thing in triplets:
        name = thing and names_of(thing)[0]
        deeds.append(Deed(verb_of(predicate), name and knowledge().first_name_of.get(name, name)))
        asked.append((f"asked {len(asked)}", Doing(alone=[f"{predicate} {name}" if name else predicate])))
    general = load_graph_model(None, None)
    model = ActionModel(general.vocabulary, asked=Asked({subject_name(each.subject) for each in triplets}, asked))
    worded, stated = np.zeros((2, record.summary.frame_count), np.float32)
    can_state = any(deed.predicate in activities().predicates for deed in deeds)
    for window in scenes_for_actions(general.reader, record, chunks) if triplets else []:
        for scored in model.score(*window):
            rows = np.isin(scored.subjects.frames, window[0].due)
            frames = np.rint(scored.subjects.times_s[rows] * record.fps).astype(int)
            report_progress("reading what subjects do", frames.max(initial=0), len(worded))
            for values, wanted in ((worded, [Deed(name) for name, _ in asked]), (stated, deeds)):
                for chances in (each for deed in wanted for each in _of_kin(scored.chances, deed)):
                    np.maximum.at(values, frames, (chances * scored.clarity)[rows])
    return SentenceChances(worded, stated if can_state else np.full_like(stated, np.nan))


def _of_kin(chances: Chances, deed: Deed) -> list[np.ndarray]:
    """Whoever asks for a cup is content with a mug."""
    known = activities()
    things = known.kin[known.kin_of[deed.thing]] if deed.thing in known.kin_of else [deed.thing]
    return [chances[kin] for thing in things if (kin := deed._replace(thing=thing)) in chances]
