"""Labelled clips as the network takes them, made from stored features on first use and then kept on disk."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from safetensors.numpy import load, save

from vidsg_core import boxes
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord
from vidsg_vision.scoring.model import GraphModel
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES, PairInputs
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.scoring.triplets import Orientation

MATCH_IOU = 0.5

Clip = tuple[int, int]  # the numbers of a video, and of up to CLIP_FRAMES of its frames


@dataclass
class TrainingVideo:
    id: str
    record: FeatureRecord
    sentences: list[PlacedSentence]
    load_frames: Callable[[], list[FrameGraph]]
    boxes_are_true: bool = False  # People drew them, so what they leave out is false.
    denied: list[tuple[Triplet, float, float]] = field(default_factory=list)  # false from a start to an end, in seconds
    absent: list[str] = field(default_factory=list)  # what the manifest says does not happen
    drawn: list[FrameGraph] = field(default_factory=list)  # boxes that people drew or moved
    open_video: Callable[[], BinaryIO] | None = None  # for the features of boxes that the detector did not find


@dataclass
class Examples(PairInputs):
    labelled: np.ndarray  # [P], whether the pair's frame has labels; the others are there as context
    complete: np.ndarray  # [P], whether those labels are complete
    said: np.ndarray  # [P, slots]


class ClipStore:
    """Clips are numbered (video, clip). Memory holds one step's worth, however large the data set."""

    def __init__(self, videos: Sequence[TrainingVideo], model: GraphModel, scratch: BinaryIO) -> None:
        self._videos, self._model, self._scratch = videos, model, scratch
        self._orient = Orientation(model.vocabulary)
        self._class_of = {label: index for index, label in enumerate(model.vocabulary.objects)}
        self._places: dict[int, dict[int, tuple[int, int]]] = {}  # offset and size in `scratch`, by video and clip

    def pack(self, clips: Sequence[Clip]) -> Examples | None:
        """The clips as one table, or nothing if the detector found none of their labelled pairs."""
        parts = []
        for video, clip in clips:
            if video not in self._places:
                self._places[video] = {clip: self._keep(made) for clip, made in self._clips(self._videos[video])}
            if clip in self._places[video]:
                offset, size = self._places[video][clip]
                self._scratch.seek(offset)
                parts.append(Examples(**load(self._scratch.read(size))))
                parts[-1].frames = parts[-1].frames + 2 * CLIP_FRAMES * len(parts)
        return Examples.concatenate(parts) if parts else None

    def _keep(self, examples: Examples) -> tuple[int, int]:
        halved = {
            name: np.ascontiguousarray(column, np.float16 if name.endswith("embeddings") else None)
            for name, column in examples.columns().items()
        }
        return self._scratch.seek(0, os.SEEK_END), self._scratch.write(save(halved))

    def _clips(self, video: TrainingVideo) -> Iterator[tuple[int, Examples]]:
        record, reader, network = video.record, self._model.reader, self._model.network
        assert network is not None
        graphs: dict[int, dict[int, list[FrameGraph]]] = defaultdict(lambda: defaultdict(list))
        named = set()
        for graph in (graph for graph in video.load_frames() if graph.relations):
            chunk, frame = divmod(record.frame_index(graph.time_s), CHUNK_FRAMES)
            graphs[chunk][frame].append(graph)
            named |= {thing.label for thing in graph.objects}
        chunks = sorted(graphs)
        for chunk, scene in zip(chunks, reader.read(record, map(record.chunk, chunks), favoured=named), strict=True):
            if not len(scene.pairs):
                continue
            said = self._match(scene, graphs[chunk])
            frames = scene.pairs.frames
            examples = Examples(
                **network.inputs(scene, self._model.pair_scorer.logits(scene)).columns(),
                labelled=np.isin(frames, frames[said.any(axis=1)]),
                complete=np.full(len(frames), video.boxes_are_true),
                said=said,
            )
            in_context = np.isin(frames, frames[examples.labelled][:, None] + network.context_frames)
            clips, examples.frames = np.divmod(frames, CLIP_FRAMES)
            for clip in np.unique(clips[examples.labelled]):
                yield chunk * (CHUNK_FRAMES // CLIP_FRAMES) + clip, examples[in_context & (clips == clip)]

    def _match(self, scene: Scene, graphs: dict[int, list[FrameGraph]]) -> np.ndarray:
        """Which pair each label is, by class and overlap: [P, slots]."""
        prior = self._model.reader.prior
        said = np.zeros((len(scene.pairs), len(prior.slots)), bool)
        ends = np.stack([scene.pairs.actors, scene.pairs.things], axis=1)  # [P, 2]
        for frame, own_graphs in graphs.items():
            start, stop = scene.frame_starts[frame : frame + 2]
            labels = [label for graph in own_graphs for label in self._labels(graph)]
            if not labels or start == stop:
                continue
            columns, classes, label_boxes = map(np.array, zip(*labels, strict=True))  # [L], [L, 2], [L, 2, 4]
            overlaps = boxes.iou(label_boxes[:, None], scene.objects.boxes[ends[start:stop]])  # [L, pairs, 2]
            overlap = (overlaps * (classes[:, None] == scene.objects.classes[ends[start:stop]])).min(axis=2)
            found = overlap.max(axis=1) >= MATCH_IOU
            said[start + overlap.argmax(axis=1)[found], columns[found]] = True
        return said

    def _labels(self, graph: FrameGraph) -> Iterator[tuple[int, list[int], list[tuple[float, ...]]]]:
        """Each relation's slot, and its actor's and thing's classes and boxes."""
        objects, column_of = {thing.id: thing for thing in graph.objects}, self._model.reader.prior.column_of
        for relation in graph.relations:
            ends = [objects[relation.subject], objects[relation.object]]
            slot = self._orient(ends[0].label, relation.predicate, ends[1].label)[1]
            if slot.reversed:
                ends.reverse()
            if slot.key in column_of:
                yield (
                    column_of[slot.key],
                    [self._class_of.get(end.label, -1) for end in ends],
                    [end.box for end in ends],
                )
