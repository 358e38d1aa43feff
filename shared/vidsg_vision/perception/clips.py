"""The feature set `clips`: the video encoder's embedding of every two seconds around the main person."""

from dataclasses import replace

import numpy as np

from vidsg_core import boxes
from vidsg_vision.backbones.video_encoder import MOST_CLIP_FRAMES, embed_clip
from vidsg_vision.features.frames import FrameFeatures

WINDOW_S = 2.0
CROP_MARGIN = 1.15
LEAST_CROP_SIDE = 0.3  # of the frame's shorter side
IDLE_MOTION = 0.02  # With nobody there, no more than a clock ticks.


class ClipWindows:
    """Gives frames back with their `clip_embedding` and `clip_box`, once their window has ended."""

    def __init__(self, fps: float) -> None:
        self._length = max(1, round(WINDOW_S * fps))
        self._open: list[tuple[np.ndarray, FrameFeatures]] = []
        self._last_encoded: list[FrameFeatures] = []

    def add(self, pixels: np.ndarray, frame: FrameFeatures) -> list[FrameFeatures]:
        is_resized = bool(self._open) and self._open[0][0].shape != pixels.shape
        ended = self.flush() if frame.after_cut or is_resized else []
        self._open.append((pixels, frame))
        return ended + (self.flush() if len(self._open) == self._length else [])

    def flush(self) -> list[FrameFeatures]:
        """Ends the open window."""
        ended, self._open = self.so_far(), []
        return ended

    def so_far(self) -> list[FrameFeatures]:
        """The open window's frames, as if it ended here."""
        if not self._open:
            return []
        pictures, frames = zip(*self._open, strict=True)
        if self._last_encoded and _is_one_still([*self._last_encoded, *frames]):
            last = self._last_encoded[0]
            return [replace(frame, clip_embedding=last.clip_embedding, clip_box=last.clip_box) for frame in frames]
        size_px = np.array(pictures[0].shape[1::-1])
        left, top, right, bottom = crop_px = _crop_px(np.stack([frame.person_box for frame in frames]), size_px)
        chosen = np.linspace(0, len(frames) - 1, min(len(frames), MOST_CLIP_FRAMES)).round().astype(int)
        embedding = embed_clip([pictures[index][top:bottom, left:right] for index in chosen])
        box = (crop_px / np.tile(size_px, 2)).astype(np.float32)
        self._last_encoded = [replace(frame, clip_embedding=embedding, clip_box=box) for frame in frames]
        return self._last_encoded


def _is_one_still(frames: list[FrameFeatures]) -> bool:
    is_idle = all(frame.motion <= IDLE_MOTION and not frame.person_box.any() for frame in frames)
    return is_idle or all(frame.regions is frames[0].regions for frame in frames)


def _crop_px(person_boxes: np.ndarray, size_px: np.ndarray) -> np.ndarray:
    """As square as the frame allows, around everywhere that the person is; the whole frame with nobody in it."""
    seen = person_boxes[person_boxes.any(axis=1)] * np.tile(size_px, 2)
    if not len(seen):
        return np.array([0, 0, *size_px])
    hull = np.concatenate([seen[:, :2].min(axis=0), seen[:, 2:].max(axis=0)])
    side = max(CROP_MARGIN * boxes.sizes(hull).max(), LEAST_CROP_SIDE * size_px.min())
    sides = np.minimum(np.ceil(side), size_px)
    corner = np.clip(boxes.centres(hull) - sides / 2, 0, size_px - sides).round()
    return np.concatenate([corner, corner + sides]).astype(int)
