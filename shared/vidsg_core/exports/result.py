"""What an export is made from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import BinaryIO

from vidsg_core.interpolation import is_next_sample
from vidsg_core.schemas.graphs import Box, Event, FrameGraph, VideoSummary
from vidsg_core.schemas.training import DEFAULT_FPS


@dataclass(frozen=True)
class Result:
    """Its parts are functions, so that a format can stream them, twice if it must."""

    video: VideoSummary
    frames: Callable[[], Iterable[FrameGraph]]
    open_video: Callable[[], BinaryIO]
    events: Callable[[], Iterable[Event]] | None = None  # pseudo-labels have none
    fps: float = DEFAULT_FPS  # of the sampling
    video_fps: float | None = None  # of the file itself

    def all_events(self) -> Iterable[Event]:
        return self.events() if self.events else self._unbroken_runs()

    def labels(self) -> dict[int, str]:
        """Of every object, by id."""
        return {thing.id: thing.label for frame in self.frames() for thing in frame.objects}

    def frame_numbering(self) -> tuple[float, int]:
        """The rate and number of the video's own frames, which labelling tools count by."""
        fps = self.video_fps or self.fps
        return fps, max(1, round(self.video.duration_s * fps))

    def in_pixels(self, box: Box) -> list[float]:
        sides = (self.video.width, self.video.height) * 2
        return [min(max(value, 0), 1) * side for value, side in zip(box, sides, strict=True)]

    def _unbroken_runs(self) -> Iterator[Event]:
        runs: dict[tuple[int, str, int], tuple[Event, list[float]]] = {}
        previous_s = 0.0
        for frame in self.frames():
            present = {(r.subject, r.predicate, r.object): r.score for r in frame.relations}
            for key in list(runs):
                if key not in present or not is_next_sample(previous_s, frame.time_s, self.fps):
                    yield self._ended(*runs.pop(key), previous_s)
            labels = {thing.id: thing.label for thing in frame.objects}
            for (subject, predicate, target), score in present.items():
                event = Event(
                    subject=subject,
                    subject_label=labels[subject],
                    predicate=predicate,
                    object=target,
                    object_label=labels[target],
                    start_s=frame.time_s,
                    end_s=frame.time_s,
                    score=score,
                )
                runs.setdefault((subject, predicate, target), (event, []))[1].append(score)
            previous_s = frame.time_s
        yield from (self._ended(*run, previous_s) for run in runs.values())

    def _ended(self, event: Event, scores: list[float], last_s: float) -> Event:
        end_s = max(last_s, min(last_s + 1 / self.fps, self.video.duration_s))
        return event.model_copy(update={"end_s": round(end_s, 3), "score": round(fmean(scores), 4)})
