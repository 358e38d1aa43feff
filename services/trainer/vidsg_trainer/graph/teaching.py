"""Learning objects from the boxes that people drew or moved."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from vidsg_core import boxes
from vidsg_core.progress import Progress
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.perception.given_boxes import embed_boxes
from vidsg_vision.tracking.taught import TaughtObject, appearance

SAME_OBJECT_IOU = 0.4
EVEN_ODDS_LIKENESS = 0.6  # From one example, this found half of an object's other frames, and 1% of other videos'.
CLEARANCE = 0.15  # of likeness, above the regions that are known to be something else
BACKGROUND_FRAMES = 8
MOST_EXAMPLES = 64  # of one class


def teach_objects(
    videos: Sequence[TrainingVideo], base: Mapping[str, TaughtObject], progress: Progress
) -> dict[str, TaughtObject]:
    """The base's taught objects with the videos' examples added, by label."""
    examples = {label: list(zip(each.directions, each.thresholds, strict=True)) for label, each in base.items()}
    for done, video in enumerate(videos):
        progress("learning objects", done, len(videos))
        for label, direction, threshold in _examples(video, progress):
            examples.setdefault(label, []).append((direction.astype(float).round(5).tolist(), threshold))
    thinned = {label: each[:: -(-len(each) // MOST_EXAMPLES)] for label, each in examples.items()}
    return {
        label: TaughtObject(directions=[direction for direction, _ in each], thresholds=[at for _, at in each])
        for label, each in thinned.items()
    }


def _examples(video: TrainingVideo, progress: Progress) -> Iterator[tuple[str, np.ndarray, float]]:
    """Each drawn box's label, direction and threshold."""
    if not video.drawn:
        return
    record = video.record
    sampled = np.unique(np.linspace(0, record.summary.frame_count - 1, BACKGROUND_FRAMES).astype(int)).tolist()
    background = np.concatenate([appearance(record.frames(index, index + 1)[0].regions) for index in sampled])
    if not len(background):
        return
    average = background.mean(axis=0)
    for frame in video.drawn:
        index = record.frame_index(frame.time_s)
        regions = record.frames(index, index + 1)[0].regions
        seen = appearance(regions) - average  # [R, C + D]
        for thing in frame.objects:
            overlaps = boxes.iou(regions.boxes, np.array(thing.box))
            if has_region := overlaps.max(initial=0) >= SAME_OBJECT_IOU:
                example = seen[overlaps.argmax()]
            elif video.open_video:
                # The detector has no box here, so only the encoder's half of the appearance is known.
                [embedding] = embed_boxes(record, video.open_video, np.array([index]), np.array([thing.box]), progress)
                example = np.zeros_like(average)
                example[-len(embedding) :] = embedding / np.sqrt(2) - average[-len(embedding) :]
            else:
                continue
            direction = example / (example @ example + boxes.TINY)
            others = -np.inf if has_region else (seen @ direction).max(initial=0)
            yield thing.label, direction, float(max(EVEN_ODDS_LIKENESS, others + CLEARANCE) + average @ direction)
