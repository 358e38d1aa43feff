"""Frames in memory to their features, one after another, with no look-ahead and no storage."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import numpy as np

from vidsg_core import boxes
from vidsg_media.decode import Frame
from vidsg_vision.backbones.cells import Cells, EncodeFrames
from vidsg_vision.backbones.detections import Detections, DetectorStream, Scan
from vidsg_vision.backbones.detector import detector
from vidsg_vision.backbones.encoder import encoder
from vidsg_vision.backbones.streams import NOWHERE, reuses_tokens, within_reach
from vidsg_vision.backbones.threads import limit_threads
from vidsg_vision.features.frames import FrameFeatures, Regions
from vidsg_vision.perception.clips import ClipWindows
from vidsg_vision.perception.motion import Change, MotionMeter

MAX_SIDE_PX = 1152  # half again the detector's own size, for close-ups
PERSON_MARGIN = 1.3
WHOLE_FRAME = np.array([0, 0, 1, 1], np.float32)


class Perceiver:
    """Scanning, refining and encoding each have a thread, so they work on three different frames at once."""

    def __init__(self, fps: float, *, frame_before: Frame | None = None) -> None:
        """`frame_before` is for going on in the middle of a video: a cut is seen only against it."""
        self.latest_motion = 0.0  # the most among the frames last submitted
        self._fps, self._motion = fps, MotionMeter()
        if frame_before:
            self._motion.measure(frame_before.pixels)
        self._threads = [
            ThreadPoolExecutor(1, name, limit_threads, (1,)) for name in ("scanning", "refining", "encoding")
        ]
        self._streams: tuple[DetectorStream, EncodeFrames] | None = None
        self._windows, self._clip = ClipWindows(fps), list[FrameFeatures]()  # the last frame that was given a clip
        self._shape: tuple[int, ...] = ()
        self._last_scans: Future[list[Scan]] | None = None
        self._latest: tuple[FrameFeatures, Cells] | None = None  # used in the encoding thread only

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for thread in self._threads:
            thread.shutdown(wait=False, cancel_futures=True)
        for thread in self._threads:
            thread.shutdown()

    def restart(self) -> None:
        """The networks forget earlier frames, so what follows is what a new perceiver would give."""
        self._streams = None

    def perceive(self, frame: Frame, given_boxes: np.ndarray = NOWHERE) -> FrameFeatures:
        """For a live feed, which cannot wait for a window to end: the frame gets the clip of the last that did.

        `given_boxes` [B, 4] are the caller's own, which get `given_embeddings`.
        """
        [features] = self.submit([frame], given_boxes).result()
        ended = self._windows.add(frame.pixels, features)
        if features.after_cut or not (ended or self._clip):
            ended += self._windows.so_far()
        self._clip = clip = (ended or self._clip)[-1:]
        return replace(features, clip_embedding=clip[0].clip_embedding, clip_box=clip[0].clip_box)

    def submit(self, frames: Sequence[Frame], given_boxes: np.ndarray = NOWHERE) -> Future[list[FrameFeatures]]:
        """Features without clips, for frames of one size. It returns at once, so bound how many are under way."""
        if self._streams is None or frames[0].pixels.shape != self._shape:
            self._streams = detector().open_stream(frames[0].pixels, self._fps), encoder().open_stream()
            self._shape, self._last_scans = frames[0].pixels.shape, None
            self._motion.forget_reference()
        (detecting, encode), (scanning, refining, encoding) = self._streams, self._threads
        changes = [self._motion.measure(frame.pixels, self._is_deserted) for frame in frames]
        self.latest_motion = max(change.motion for change in changes)
        is_skipped = [change.is_still and reuses_tokens() for change in changes]
        pictures = [frame.pixels for frame, skipped in zip(frames, is_skipped, strict=True) if not skipped]
        earlier, scans = self._last_scans, scanning.submit(detecting.scan, pictures)
        detections = refining.submit(lambda: detecting.refine(scans.result()))
        if pictures:
            self._last_scans = scans

        def describe() -> list[FrameFeatures]:
            # The people of the frame before stand in for this one's, so that encoding need not wait for scanning.
            encoded = encode(pictures, NOWHERE if earlier is None else within_reach(earlier.result()[-1].people))
            found = zip(scans.result(), detections.result(), encoded, strict=True)
            described = []
            for frame, change, skipped in zip(frames, changes, is_skipped, strict=True):
                if not skipped:
                    scan, kept, cells = next(found)
                    self._latest = self._describe(scan, kept, cells), cells
                described.append(self._dated(frame, change, given_boxes))
            return described

        return encoding.submit(describe)

    def _is_deserted(self) -> bool:
        return self._last_scans is not None and not len(self._last_scans.result()[-1].people)

    def _describe(self, scan: Scan, kept: Detections, cells: Cells) -> FrameFeatures:
        if self._latest and self._latest[1] is cells and np.array_equal(self._latest[0].regions.boxes, kept.boxes):
            return self._latest[0]  # The change was too faint for either network.
        return _pooled_features(scan, kept, cells)

    def _dated(self, frame: Frame, change: Change, given_boxes: np.ndarray) -> FrameFeatures:
        assert self._latest
        features, cells = self._latest
        features = replace(features, time_s=frame.time_s, after_cut=change.is_cut, motion=change.motion)
        if len(given_boxes):
            features.given_embeddings = encoder().finish(cells.pool(given_boxes))
        return features


def _pooled_features(scan: Scan, kept: Detections, cells: Cells) -> FrameFeatures:
    person = scan.main_person
    around = WHOLE_FRAME if person is None else boxes.scaled(person, PERSON_MARGIN)
    embeddings = encoder().finish(cells.pool(np.vstack([WHOLE_FRAME, around, kept.boxes])))
    return FrameFeatures(
        time_s=0.0,
        regions=Regions(kept.boxes, kept.embeddings, kept.class_terms, embeddings[2:]),
        embedding=embeddings[0],
        person_embedding=embeddings[1],
        person_box=np.zeros(4, np.float32) if person is None else person,
    )
