"""One chunk of a record, from its decoded frames."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from vidsg_grounder.perception.regions import FrameRegions, RegionFinder
from vidsg_shared import boxes
from vidsg_shared.features.frames import FrameFeatures, Regions
from vidsg_shared.features.record import Timeline
from vidsg_shared.media.decode import Frame
from vidsg_shared.networks.detector import detector_runtime
from vidsg_shared.networks.encoder import encoder
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.streams import block_colours, changed_patches, is_cut
from vidsg_shared.progress import Progress

MOTION_GRID = PatchGrid(12, 12)
PERSON_MARGIN = 1.3
WHOLE_FRAME = np.array([0, 0, 1, 1], np.float32)


class ChunkBuilder:
    """It knows nothing of the chunk before, so a resumed run stores what an unbroken one would."""

    def __init__(self, first: Frame, encoding: Executor, progress: Progress) -> None:
        self._finder = RegionFinder(detector_runtime(progress), first.pixels)
        self._encode, self._encoding = encoder().open_stream(progress), encoding
        self._times_s: list[float] = []
        self._colours: list[np.ndarray] = []
        self._cuts: list[bool] = []
        self._found: list[FrameRegions] = []
        self._pooled: list[np.ndarray] = []  # [2 + R, D] a frame: the whole, the main person, then each region

    def add(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            self._times_s.append(frame.time_s)
            self._colours.append(block_colours(frame.pixels, MOTION_GRID))
            self._cuts.append(len(self._colours) > 1 and is_cut(*self._colours[-2:]))
        pictures = [frame.pixels for frame in frames]
        encoded = self._encoding.submit(self._encode, pictures)
        found = self._finder.find([frame.time_s for frame in frames], pictures)
        self._found += found
        for (kept, person), cells in zip(found, encoded.result(), strict=True):
            around = WHOLE_FRAME if person is None else boxes.scaled(person, PERSON_MARGIN)
            self._pooled.append(cells.pool(np.vstack([WHOLE_FRAME, around, kept.boxes])))

    def finish(self) -> tuple[list[FrameFeatures], Timeline]:
        starts = np.cumsum([len(pooled) for pooled in self._pooled[:-1]], dtype=int)
        looks = np.split(encoder().finish(np.concatenate(self._pooled)), starts)
        frames = [
            FrameFeatures(
                time_s, Regions(kept.boxes, kept.embeddings, kept.logit_shift, kept.logit_scale, own[2:]), cut
            )
            for time_s, (kept, _), own, cut in zip(self._times_s, self._found, looks, self._cuts, strict=True)
        ]
        motion = [changed_patches(*pair).mean() for pair in itertools.pairwise(self._colours)]
        return frames, Timeline(
            times_s=np.array(self._times_s),
            embeddings=np.stack([own[0] for own in looks]),
            person_embeddings=np.stack([own[1] for own in looks]),
            person_boxes=np.stack([np.zeros(4) if person is None else person for _, person in self._found]),
            motion=np.array((motion[:1] or [0.0]) + motion),  # The first frame borrows the second's.
        )
