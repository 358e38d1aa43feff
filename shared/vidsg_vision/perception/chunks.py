"""One chunk of a record, from its decoded frames."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from vidsg_core import boxes
from vidsg_core.progress import Progress
from vidsg_media.decode import Frame
from vidsg_vision.backbones.cells import Cells
from vidsg_vision.backbones.changes import block_colours, changed_patches, is_cut
from vidsg_vision.backbones.detector import detector_runtime
from vidsg_vision.backbones.encoder import encoder
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.features.frames import FrameFeatures, Regions
from vidsg_vision.features.record import Timeline
from vidsg_vision.perception.close_ups import CloseUps
from vidsg_vision.perception.lanes import Lanes
from vidsg_vision.perception.passes import Candidates
from vidsg_vision.perception.regions import select_regions
from vidsg_vision.perception.whole_frames import NOWHERE, View, WholeFrames

MOTION_GRID = PatchGrid(12, 12)
PERSON_MARGIN = 1.3
WHOLE_FRAME = np.array([0, 0, 1, 1], np.float32)


class ChunkBuilder:
    """It knows nothing of the chunk before, so a resumed run stores what an unbroken one would."""

    def __init__(self, first: Frame, fps: float, lanes: Lanes, progress: Progress) -> None:
        self._lanes, self._encode = lanes, lanes.encoding.submit(encoder().open_stream, progress)
        detector = detector_runtime(progress)  # while the encoder loads
        self._whole_frames = WholeFrames(detector, first.pixels)
        self._close_ups = CloseUps(detector, first.pixels, fps)
        self._steps: list[Future[None]] = []
        self._views: Future[list[View]] | None = None  # of the last frames
        self._colours: np.ndarray | None = None  # of the last frame
        self._times_s: list[float] = []
        self._motion: list[float] = []  # from the second frame on
        self._cuts = [False]
        self._kept: list[Candidates] = []
        self._person_boxes: list[np.ndarray] = []
        self._pooled: list[np.ndarray] = []  # [2 + R, D] a frame: the whole, the main person, then each region

    def add(self, frames: Sequence[Frame]) -> Future[None]:
        """Sends the frames down the lanes, which work on earlier ones meanwhile."""
        lanes, pictures = self._lanes, [frame.pixels for frame in frames]
        earlier, views = self._views, lanes.whole_frames.submit(self._whole_frames.find, pictures)
        close_ups = lanes.close_ups.submit(lambda: self._close_ups.find(views.result()))
        self._views = views
        for frame in frames:
            self._note_motion(frame)

        def describe() -> None:
            watched = NOWHERE if earlier is None else earlier.result()[-1].within_reach
            encoded = self._encode.result()(pictures, watched)
            for each in zip(views.result(), close_ups.result(), encoded, strict=True):
                self._keep(*each)

        self._steps.append(lanes.encoding.submit(describe))
        return self._steps[-1]

    def _note_motion(self, frame: Frame) -> None:
        self._times_s.append(frame.time_s)
        earlier, self._colours = self._colours, block_colours(frame.pixels, MOTION_GRID)
        if earlier is not None:
            changed = changed_patches(self._colours, earlier)
            self._motion.append(changed.mean())
            self._cuts.append(is_cut(self._colours, earlier, changed))

    def _keep(self, view: View, close_up: Candidates | None, cells: Cells) -> None:
        kept, person = select_regions(view, close_up), view.main_person
        around = WHOLE_FRAME if person is None else boxes.scaled(person, PERSON_MARGIN)
        self._kept.append(kept)
        self._person_boxes.append(np.zeros(4) if person is None else person)
        self._pooled.append(cells.pool(np.vstack([WHOLE_FRAME, around, kept.boxes])))

    def finish(self) -> tuple[list[FrameFeatures], Timeline]:
        for step in self._steps:
            step.result()
        starts = np.cumsum([len(pooled) for pooled in self._pooled[:-1]], dtype=int)
        looks = np.split(encoder().finish(np.concatenate(self._pooled)), starts)
        frames = [
            FrameFeatures(
                time_s, Regions(kept.boxes, kept.embeddings, kept.logit_shift, kept.logit_scale, own[2:]), cut
            )
            for time_s, kept, own, cut in zip(self._times_s, self._kept, looks, self._cuts, strict=True)
        ]
        return frames, Timeline(
            times_s=np.array(self._times_s),
            embeddings=np.stack([own[0] for own in looks]),
            person_embeddings=np.stack([own[1] for own in looks]),
            person_boxes=np.stack(self._person_boxes),
            motion=np.array((self._motion[:1] or [0.0]) + self._motion),  # The first frame borrows the second's.
        )
