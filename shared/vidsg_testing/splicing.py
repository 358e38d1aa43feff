"""Videos of any length, made of stored frames' features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidsg_platform.storage import Storage
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord, Timeline


def splice(storage: Storage, name: str, shots: Sequence[tuple[FeatureRecord, int]]) -> FeatureRecord:
    """A new record whose frames are copies of stored ones, each given by its record and number."""
    stored = {source: (source.frames(0, source.summary.frame_count), source.timeline()) for source in dict(shots)}
    record = FeatureRecord(storage, name, shots[0][0].fps)
    for index, first in enumerate(range(0, len(shots), CHUNK_FRAMES)):
        chunk = shots[first : first + CHUNK_FRAMES]
        timeline = Timeline.concatenate([stored[source][1][frame : frame + 1] for source, frame in chunk])
        timeline.times_s = (first + np.arange(len(chunk))) / record.fps
        originals = [stored[source][0][frame] for source, frame in chunk]
        frames = [replace(frame, time_s=time_s) for frame, time_s in zip(originals, timeline.times_s, strict=True)]
        record.write_chunk(index, frames, timeline)
    length = {"frame_count": len(shots), "duration_s": len(shots) / record.fps}
    record.finish(shots[0][0].summary.model_copy(update=length))
    return record
