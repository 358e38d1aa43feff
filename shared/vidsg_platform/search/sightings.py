"""When each kind of object is in view. A sighting is stored as an event with no predicate, and searched as one."""

from collections.abc import Iterable

from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_platform.db.graphs import IN_VIEW

MOST_GAP_S = 5.0
# A sighting's score is the mean of its best frames', and a frame that it lacks counts as 0.
SCORED_FRAMES = 3


def sightings_in(frames: Iterable[FrameGraph], fps: float, duration_s: float) -> list[Event]:
    """Objects with one label share a sighting, so that a car park is one hit for "car"."""
    sightings: list[tuple[Event, list[float]]] = []
    latest: dict[str, tuple[Event, list[float]]] = {}
    frame_count = 0
    for frame in frames:
        frame_count += 1
        best = {thing.label: thing for thing in sorted(frame.objects, key=lambda thing: thing.score)}
        for label, thing in best.items():
            if label not in latest or frame.time_s > latest[label][0].end_s + MOST_GAP_S:
                seen = {"subject": thing.id, "subject_label": label, "predicate": IN_VIEW}
                times = {"start_s": frame.time_s, "end_s": frame.time_s}
                latest[label] = Event(**seen, **times, object=None, object_label=None, score=0), []
                sightings.append(latest[label])
            sighting, scores = latest[label]
            sighting.end_s = round(max(min(frame.time_s + 1 / fps, duration_s), frame.time_s), 4)
            scores[:] = sorted([*scores, thing.score])[-SCORED_FRAMES:]
    for sighting, scores in sightings:
        sighting.score = round(sum(scores) / min(SCORED_FRAMES, frame_count), 6)
    return [sighting for sighting, _ in sightings]
