"""Scene graphs drawn on their video or picture."""

import math
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from vidsg_core.events import statements_of
from vidsg_core.interpolation import GraphTimeline
from vidsg_core.progress import report_progress
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_media.decode import FrameSampler, probe
from vidsg_media.encode import write_mp4
from vidsg_media.overlay import INK, PAPER, Overlay, label_image
from vidsg_media.preview import frame_at
from vidsg_media.source import VideoInfo

# Small inputs are enlarged, to leave room for labels.
_SMALLEST_SIDE_PX, _LARGEST_SIDE_PX, _SHEET_SIDE_PX = 800, 1920, 720
_SHEET_FRAMES, _SHEET_COLUMNS, _SHEET_GAP_PX = 6, 3, 8
_MOST_CANDIDATES = 96


def draw_png(file: BinaryIO, name: str, frames: Iterable[FrameGraph], output: BinaryIO) -> None:
    """A picture with its graph, or a sheet of the frames of a video that show most."""
    info = probe(file, name)
    graphs = _sheet_frames(frames) or [FrameGraph(time_s=0, objects=[], relations=[])]
    size = _drawn_size(info) if len(graphs) == 1 else info.scaled(_SHEET_SIDE_PX)
    columns = 2 if len(graphs) == 4 else min(len(graphs), _SHEET_COLUMNS)
    overlay = Overlay(size)
    if info.is_still:
        overlay.paint(frame_at(file, name, 0, max(size)), graphs[0]).save(output, "PNG")
        return
    caption_px = 2 * overlay.text_px
    cell_width, cell_height = size[0] + _SHEET_GAP_PX, size[1] + caption_px
    sheet_size = (
        columns * cell_width + _SHEET_GAP_PX,
        math.ceil(len(graphs) / columns) * cell_height + _SHEET_GAP_PX,
    )
    sheet = Image.new("RGB", sheet_size, INK)
    for index, graph in enumerate(graphs):
        left, top = index % columns * cell_width + _SHEET_GAP_PX, index // columns * cell_height + caption_px
        sheet.paste(Overlay(size).paint(frame_at(file, name, graph.time_s, max(size)), graph), (left, top))
        clock = label_image(f"{graph.time_s // 60:.0f}:{graph.time_s % 60:04.1f}", overlay.text_px, PAPER, INK)
        sheet.paste(clock, (left, top - clock.height - 2), clock)
    sheet.save(output, "PNG")


def draw_mp4(
    file: BinaryIO, name: str, frames: Iterable[FrameGraph], output: BinaryIO, *, fps: float = DEFAULT_FPS
) -> None:
    """The video with its sound, and boxes that glide between the graphs, which were sampled at `fps`."""
    info = probe(file, name)
    size = _drawn_size(info)
    overlay, graphs = Overlay(size), GraphTimeline(frames, fps)
    sampler = FrameSampler(file, name, fps=info.playback_fps, max_side_px=max(size))

    def pictures() -> Iterator[np.ndarray]:
        for time_s, pixels in sampler:
            report_progress("drawing", int(time_s), math.ceil(max(time_s, info.duration_s or 0)))
            yield np.asarray(overlay.paint(pixels, graphs.at(time_s)))

    write_mp4(pictures(), output, file, name, info)


def _drawn_size(info: VideoInfo) -> tuple[int, int]:
    return info.scaled(min(max(info.width, info.height, _SMALLEST_SIDE_PX), _LARGEST_SIDE_PX))


def _sheet_frames(frames: Iterable[FrameGraph]) -> list[FrameGraph]:
    """From each stretch of the video, the frame that adds most to those already chosen."""
    candidates: list[FrameGraph] = []  # the best of every `stride` frames
    stride = 1
    for index, frame in enumerate(frames):
        if index == _MOST_CANDIDATES * stride:
            candidates = [max(pair, key=_novelty) for pair in zip(candidates[::2], candidates[1::2], strict=True)]
            stride *= 2
        candidates.append(max(candidates.pop(), frame, key=_novelty) if index % stride else frame)
    chosen: list[FrameGraph] = []
    count = min(_SHEET_FRAMES, len(candidates))
    for part in range(count):
        stretch = candidates[part * len(candidates) // count : (part + 1) * len(candidates) // count]
        shown = frozenset(triplet for graph in chosen for triplet in _triplet_scores(graph))
        chosen.append(max(stretch, key=lambda graph: _novelty(graph, shown)))
    return chosen


def _triplet_scores(graph: FrameGraph) -> dict[Triplet, float]:
    labels = {thing.id: thing.label for thing in graph.objects}
    return {Triplet(labels[s.subject], s.predicate, s.object_label): score for s, score in statements_of(graph)}


def _novelty(graph: FrameGraph, shown: frozenset[Triplet] = frozenset()) -> float:
    relations = sum(score * (0.3 if triplet in shown else 1) for triplet, score in _triplet_scores(graph).items())
    return relations + 0.01 * sum(thing.score for thing in graph.objects)
