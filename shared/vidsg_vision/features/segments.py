"""Cutting a video's timeline into the segments that search compares with words."""

import numpy as np

from vidsg_core.arrays import unit
from vidsg_core.segments import Segments
from vidsg_vision.features.record import Timeline

WINDOW_S = 2.0
# Windows this alike are one segment, so that hours of a still scene take few rows of the index.
SAME_SCENE_COSINE = 0.98
MOST_WINDOWS = 8


def segments_of(timeline: Timeline, duration_s: float) -> Segments:
    """They cover the video in order, and weigh the whole frame and the main person alike."""
    frames = timeline.embeddings + timeline.person_embeddings  # [T, D]
    window_count = max(round(duration_s / WINDOW_S), 1)
    windows = np.array_split(np.arange(len(frames)), min(window_count, len(frames)))
    firsts: list[int] = []
    groups: list[list[np.ndarray]] = []
    for window in windows:
        embedding = unit(frames[window].mean(axis=0))
        if groups and len(groups[-1]) < MOST_WINDOWS and embedding @ groups[-1][0] > SAME_SCENE_COSINE:
            groups[-1].append(embedding)
        else:
            firsts.append(window[0])
            groups.append([embedding])
    starts_s = timeline.times_s[firsts]
    ends_s = np.append(starts_s[1:], max(duration_s, starts_s[-1]))
    return Segments(starts_s, ends_s, unit(np.stack([np.mean(group, axis=0) for group in groups])))
