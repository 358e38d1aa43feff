"""Labelled clips as the network takes them, made from stored features on first use and then kept on disk."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from safetensors.numpy import load, save

from vidsg_core.progress import report_progress
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_trainer.graph.tracks import LabelPlacer
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.features.record import CHUNK_FRAMES
from vidsg_vision.graphs.model import GraphModel
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES, PairInputs
from vidsg_vision.scoring.triplets import Orientation

Clip = tuple[int, int]  # the numbers of a video, and of up to CLIP_FRAMES of its frames


@dataclass
class Examples(PairInputs):
    labelled: np.ndarray  # [P], whether the pair's frame has labels; the others are there as context
    complete: np.ndarray  # [P], whether those labels are complete
    said: np.ndarray  # [P, predicates]
    drawn: np.ndarray  # [P], whether people placed a box of the pair, so that its label must stay there


class ClipStore:
    """Clips are numbered (video, clip). Memory holds one step's worth, however large the data set."""

    def __init__(self, videos: Sequence[TrainingVideo], model: GraphModel, scratch: BinaryIO) -> None:
        self._videos, self._model, self._scratch = videos, model, scratch
        self._orient = Orientation(model.vocabulary)
        self._places: dict[int, dict[int, tuple[int, int]]] = {}  # offset and size in `scratch`, by video and clip

    def pack(self, clips: Sequence[Clip]) -> Examples | None:
        """The clips as one table, or nothing if the vocabulary can say none of their labels."""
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
        graphs: dict[int, list[FrameGraph]] = defaultdict(list)  # by chunk
        for graph in (graph for graph in video.load_frames() if graph.relations):
            graphs[record.frame_index(graph.time_s) // CHUNK_FRAMES].append(graph)
        chunks, placer = sorted(graphs), LabelPlacer(video, reader, self._orient)
        for done, detected in enumerate(reader.read(record, map(record.chunk, chunks))):
            report_progress("reading features", done, len(chunks))
            chunk = chunks[done]
            if (labelled := placer.place(detected, chunk, graphs[chunk])) is None:
                continue
            scene, frames = labelled.scene, labelled.scene.pairs.frames
            examples = Examples(
                **network.inputs(scene, self._model.pair_scorer.logits(scene)).columns(),
                labelled=np.isin(frames, frames[labelled.said.any(axis=1)]),
                complete=np.full(len(frames), video.boxes_are_true),
                said=labelled.said,
                drawn=labelled.drawn,
            )
            in_context = np.isin(frames, frames[examples.labelled][:, None] + network.context_frames)
            clips, examples.frames = np.divmod(frames, CLIP_FRAMES)
            for clip in np.unique(clips[examples.labelled]):
                yield chunk * (CHUNK_FRAMES // CLIP_FRAMES) + clip, examples[in_context & (clips == clip)]
