"""How strongly each frame shows a triplet."""

from collections.abc import Sequence

import numpy as np

from vidsg_core.schemas.captions import Triplet
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord
from vidsg_vision.scoring.triplets import PAIRS_PER_FRAME, TripletFinder


def triplet_evidence(record: FeatureRecord, triplets: Sequence[Triplet], frames: slice = slice(None)) -> np.ndarray:
    """[triplets, frames] in 0..1: both objects are there, and lie as the predicate would have them."""
    start, stop, _ = frames.indices(record.summary.frame_count)
    evidence = np.zeros((len(triplets), max(stop - start, 0)), np.float32)
    if not evidence.size:
        return evidence
    finder, offsets = TripletFinder(triplets, None), range(0, stop - start, CHUNK_FRAMES)
    chunks = (record.frames(start + offset, min(start + offset + CHUNK_FRAMES, stop)) for offset in offsets)
    for offset, scene in zip(offsets, finder.reader.read(record, chunks, pairs_per_frame=PAIRS_PER_FRAME), strict=True):
        for row, triplet in zip(evidence, triplets, strict=True):
            pairs, fits = finder.candidates(scene, triplet)
            np.maximum.at(row, offset + scene.pairs.frames[pairs], scene.confidence[pairs].prod(axis=1) * fits)
    return evidence
