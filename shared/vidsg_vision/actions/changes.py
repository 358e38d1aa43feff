"""Changes that are read from what holds before and after: picking up, opening, entering, and their contraries."""

import numpy as np
from scipy.special import expit

from vidsg_core.vocabulary.activities import ENTERING, LEAVING, Contrary
from vidsg_vision.actions.catalogue import Deed
from vidsg_vision.actions.movement import Movement
from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.backbones.encoder import embed_phrases

HOLDING_REACH_S = 2.5
HOLDING_RATIO = 3.0  # Holding has to become this many times as likely before any of it counts as new.
HOLDING_GAIN = 3.0
SEEN_S = 1.5
STATE_REACH_S = 3.0
STATE_SOFTNESS = 0.003  # cosine similarity
STATE_GAIN = 2.0
STILL_SHARE = 0.7  # of the chance of opening, in a picture, which cannot tell it from closing
ABSENCE_S = 2.0  # Someone unseen for less was hidden or missed.
LEAST_STAY_S = 1.0
PASSAGE_S = 1.0  # how long entering and leaving last
EDGE = 0.03


def taken_and_released(subjects: Subjects, holding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the chances [N, things] of holding each thing, those of picking it up and of putting it down."""
    before, after = subjects.mean(holding, -HOLDING_REACH_S, -0.5), subjects.mean(holding, 0.5, HOLDING_REACH_S)
    # Someone who comes into view with a thing has not picked it up there.
    taken = _gained(after - HOLDING_RATIO * before, HOLDING_GAIN) * subjects.is_seen_at(-SEEN_S)[:, None]
    return taken, _gained(before - HOLDING_RATIO * after, HOLDING_GAIN) * subjects.is_seen_at(SEEN_S)[:, None]


def forwards_and_backwards(
    subjects: Subjects, movement: Movement, contrary: Contrary, things: list[str], handling: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From the chances [N, things] that a thing is being opened or closed, those of each."""
    before, after = (
        embed_phrases([phrase.replace("{}", thing) for thing in things]) for phrase in (contrary.before, contrary.after)
    )
    earlier, later = subjects.before_and_after(subjects.embeddings @ (after - before).T, STATE_REACH_S)
    likely = _gained(subjects.peak(handling, -STATE_REACH_S / 2, STATE_REACH_S / 2), STATE_GAIN)
    forwards, backwards = (
        likely * expit((sign * (later - earlier) - contrary.least_change) / STATE_SOFTNESS) for sign in (1, -1)
    )
    known = movement.known[:, None]
    return np.where(known, forwards, STILL_SHARE * handling), backwards * known


def passages(subjects: Subjects, movement: Movement) -> dict[Deed, np.ndarray]:
    """Entering and leaving the view: a track that begins or ends while the shot goes on."""
    shots = subjects.shots
    at_edge = (subjects.boxes[:, 0] < EDGE) | (subjects.boxes[:, 2] > 1 - EDGE)
    on_the_move = np.where(at_edge, 0.9, np.interp(movement.speed, (0.1, 0.4), (0, 0.8)))
    chances = {}
    for predicate, sign in ((ENTERING, -1), (LEAVING, 1)):
        first, stop = subjects.reach(*sorted((0, sign * ABSENCE_S)))
        beyond = (subjects.frames + sign).clip(0, len(shots) - 1)
        alone = (stop - first == 1) & (beyond != subjects.frames) & (shots[beyond] == shots[subjects.frames])
        first, stop = subjects.reach(*sorted((0, -sign * 2 * LEAST_STAY_S)))
        stays = subjects.times_s[stop - 1] - subjects.times_s[first] >= LEAST_STAY_S
        chances[Deed(predicate)] = subjects.peak((alone & stays) * on_the_move, *sorted((0, sign * PASSAGE_S / 2)))
    return chances


def _gained(values: np.ndarray, gain: float) -> np.ndarray:
    return 1 - np.exp(-gain * values.clip(0))
