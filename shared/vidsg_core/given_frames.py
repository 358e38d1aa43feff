"""The user's boxes, checked against a video and laid on its sampled frames."""

from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from vidsg_core import boxes
from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.given import GivenBoxes, GivenObject

TOLERANCE = 0.02  # of an aspect ratio or a duration
SPARE_S = 0.5
MOST_OUTSIDE_SHARE = 0.1  # A tracker's boxes may run off the frame, but not many.
LONGEST_HOLD_S = 1.0


class VideoFacts(NamedTuple):
    name: str
    width: int
    height: int
    duration_s: float | None
    fps: float  # its own


def check_made_for(given: GivenBoxes, video: VideoFacts) -> None:
    if fault := _mismatch(given, video):
        raise InvalidInput(f"The boxes were not made for {video.name}: {fault}.")


def _mismatch(given: GivenBoxes, video: VideoFacts) -> str | None:
    stated = given.video
    if stated.name and video.name != "-" and PureWindowsPath(stated.name).stem != PureWindowsPath(video.name).stem:
        return f"they name {stated.name}. If it was only renamed, correct `video.name`"
    if stated.width and stated.height:
        is_stretched = abs(stated.width * video.height / (stated.height * video.width) - 1) > TOLERANCE
        if is_stretched or (given.unit == "pixel" and stated.width != video.width):
            return f"they are for frames of {stated.width} x {stated.height}, and it has {video.width} x {video.height}"
    if video.duration_s is not None:
        spare_s, last_s = SPARE_S + TOLERANCE * video.duration_s, _times_s(given, video).max(initial=0)
        if stated.duration_s is not None and abs(stated.duration_s - video.duration_s) > spare_s:
            return f"they are for {stated.duration_s:g} s, and it lasts {video.duration_s:g} s"
        if last_s > video.duration_s + spare_s:
            return f"they go on until {last_s:g} s, and it lasts {video.duration_s:g} s"
    found = np.array([thing.box for frame in given.frames for thing in frame.objects]).reshape(-1, 4)
    outside = (np.abs(boxes.centres(found / _scale(given, video)) - 0.5) > 0.5).any(axis=1)
    if outside.sum() > MOST_OUTSIDE_SHARE * len(found):
        hint = '. If they are in pixels, add "unit": "pixel"' if given.unit == "fraction" else ""
        return f"many lie outside its frame of {video.width} x {video.height}{hint}"
    return None


def sampled_objects(
    given: GivenBoxes, video: VideoFacts, times_s: np.ndarray, fps: float
) -> list[tuple[int, GivenObject]]:
    """The objects of the given frame nearest to each of `times_s`, with that time's number and boxes in fractions."""
    given_s, groups = np.unique(_times_s(given, video), return_inverse=True)
    if not len(given_s):
        return []
    objects: list[list[GivenObject]] = [[] for _ in given_s]
    for group, frame in zip(groups, given.frames, strict=True):
        objects[group] += frame.objects
    # Boxes given less often than the video is sampled are held until the next ones.
    usual_step_s = np.median(np.diff(given_s)) if len(given_s) > 1 else 0
    reach_s = max(0.5 / fps, min(usual_step_s / 2, LONGEST_HOLD_S)) + 1e-3
    nearest = np.searchsorted((given_s[:-1] + given_s[1:]) / 2, times_s)
    sampled, scale = [], _scale(given, video)
    for number in np.flatnonzero(np.abs(given_s[nearest] - times_s) <= reach_s).tolist():
        own = objects[nearest[number]]
        ids = [thing.id for thing in own if thing.id is not None]
        if len(set(ids)) < len(ids):
            raise InvalidInput(f"Two of the boxes at {given_s[nearest[number]]:g} s have the same id.")
        for thing in own:
            if boxes.area(box := (thing.box / scale).clip(0, 1)) > 0:
                sampled.append((number, thing.model_copy(update={"box": tuple(box.tolist())})))
    return sampled


def _times_s(given: GivenBoxes, video: VideoFacts) -> np.ndarray:
    return np.array(
        [(frame.index or 0) / video.fps if frame.time_s is None else frame.time_s for frame in given.frames]
    )


def _scale(given: GivenBoxes, video: VideoFacts) -> np.ndarray:
    return np.array([video.width, video.height] * 2) if given.unit == "pixel" else np.ones(4)
