"""Scenes made of boxes alone, for the logic that reads tracks."""

import numpy as np

from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.tracking.objects import Objects


def subjects_of(*tracks, things=(), cuts=()):
    """A track has a box or None for each frame, at 2 frames a second. `things` are tracks that do not act."""
    rows = [
        (frame, number, box)
        for number, track in enumerate([*tracks, *things])
        for frame, box in enumerate(track)
        if box
    ]
    frames, ids, boxes = map(np.array, zip(*rows, strict=True))
    acts, blank = ids < len(tracks), np.zeros((len(ids), 1), np.float32)
    objects = Objects(frames, ids, (~acts).astype(int), np.full(len(ids), 0.9), boxes.astype(np.float32), blank, blank)
    shown = [FrameFeatures(frame / 2, None, frame in cuts) for frame in range(len(tracks[0]))]
    return Subjects(Scene(shown, 2, 1, objects, None, acts, range(len(shown))), np.flatnonzero(acts))
