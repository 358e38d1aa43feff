"""Whether a subject moves as an activity would have it."""

import numpy as np
from scipy.special import expit

from vidsg_vision.actions.movement import PACE_REACH_S, Movement
from vidsg_vision.actions.subjects import Subjects

# In the subject's size, and that a second: where each pace is as likely as not.
TRAVELLING_SPEED, FAST_SPEED, LEAPING_BOUNCE = 0.1, 0.5, 0.04
# A camera that follows a subject hides its pace. It is still, and surely moving, where these shares of a frame change.
CAMERA_SHARES = (0.2, 0.6)
LEAST_FIT_IF_STILL, LEAST_FIT_IF_MOVING = 0.02, 0.2


def pace_fits(subjects: Subjects, movement: Movement) -> dict[str, np.ndarray]:
    """How well the subject's movement suits each pace: [N] in 0..1."""
    travelling = _above(movement.speed, TRAVELLING_SPEED)
    fits = {
        "still": 1 - _above(movement.speed, 2 * TRAVELLING_SPEED),
        "travelling": travelling,
        "fast": (travelling + _above(movement.speed, FAST_SPEED)) / 2,
        "leaping": _above(movement.bounce, LEAPING_BOUNCE),
    }
    least = np.interp(_camera_moves(subjects), (0, 1), (LEAST_FIT_IF_STILL, LEAST_FIT_IF_MOVING))
    return {pace: least + (1 - least) * fit for pace, fit in fits.items()}


def may_be_leaping(subjects: Subjects, movement: Movement) -> np.ndarray:
    """[N] in 0..1: low only where a still camera shows that the body does not leave its path."""
    bounces = np.minimum(2 * _above(movement.bounce, LEAPING_BOUNCE), 1)
    return np.maximum.reduce([bounces, ~movement.known, _camera_moves(subjects)])


def _above(values: np.ndarray, level: float) -> np.ndarray:
    return expit(2 * np.log(values / level + 1e-6))


def _camera_moves(subjects: Subjects) -> np.ndarray:
    changed = np.array([frame.motion for frame in subjects.scene.frames])[subjects.frames]
    return np.interp(subjects.around(changed, PACE_REACH_S), CAMERA_SHARES, (0, 1))
