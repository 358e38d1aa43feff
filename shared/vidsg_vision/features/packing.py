"""Frames' features as the few flat arrays that a file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from vidsg_core.arrays import Table
from vidsg_vision.features.frames import FrameFeatures, Regions
from vidsg_vision.features.sets import Arrays


@dataclass
class Timeline(Table):
    """The little of each frame that placing sentences needs. `FrameFeatures` explains the columns."""

    times_s: np.ndarray  # [T]
    embeddings: np.ndarray  # [T, D]
    person_embeddings: np.ndarray  # [T, D]
    person_boxes: np.ndarray  # [T, 4]
    motion: np.ndarray  # [T]

    @classmethod
    def of(cls, frames: Sequence[FrameFeatures]) -> Self:
        rows = [(each.time_s, each.embedding, each.person_embedding, each.person_box, each.motion) for each in frames]
        return cls(*map(np.array, zip(*rows, strict=True)))


def pack_timeline(timeline: Timeline) -> Arrays:
    halved = {name: column.astype(np.float16) for name, column in timeline.columns().items() if name != "times_s"}
    return halved | {"times_s": timeline.times_s.astype(np.float64)}


def unpack_timeline(stored: Arrays) -> Timeline:
    names = [name for name in Timeline.__dataclass_fields__ if name != "times_s"]
    return Timeline(stored["times_s"], **{name: stored[name].astype(np.float32) for name in names})


def _to_bytes(name: str, vectors: np.ndarray) -> Arrays:
    step = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9).astype(np.float32) / 127
    return {name: np.rint(vectors / step).astype(np.int8), f"{name}_step": step}


def pack_frames(frames: Sequence[FrameFeatures]) -> Arrays:
    """Regions that several frames share are stored once."""
    distinct = {id(frame.regions): frame.regions for frame in frames}
    regions, numbers = Regions.concatenate(list(distinct.values())), list(distinct)
    return {
        "region_lists": np.array([numbers.index(id(frame.regions)) for frame in frames]),
        "region_starts": np.cumsum([0] + [len(each) for each in distinct.values()]),
        "after_cut": np.array([frame.after_cut for frame in frames]),
        "boxes": regions.boxes.astype(np.float32),
        "class_terms": regions.class_terms.astype(np.float32),
        **_to_bytes("detector_embeddings", regions.embeddings),
        **_to_bytes("encoder_embeddings", regions.encoder_embeddings),
    }


def unpack_frames(stored: Arrays, wanted: slice) -> list[FrameFeatures]:
    @cache
    def regions(number: int) -> Regions:
        rows = slice(*stored["region_starts"][number : number + 2])
        vectors = (stored[name][rows] * stored[f"{name}_step"][rows] for name in _VECTORS)
        return Regions(stored["boxes"][rows], next(vectors), stored["class_terms"][rows], next(vectors))

    timeline = unpack_timeline(stored)
    return [
        FrameFeatures(
            time_s=float(timeline.times_s[index]),
            regions=regions(int(stored["region_lists"][index])),
            after_cut=bool(stored["after_cut"][index]),
            embedding=timeline.embeddings[index],
            person_embedding=timeline.person_embeddings[index],
            person_box=timeline.person_boxes[index],
            motion=float(timeline.motion[index]),
        )
        for index in range(len(timeline))[wanted]
    ]


_VECTORS = ("detector_embeddings", "encoder_embeddings")
