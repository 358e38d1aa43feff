"""Graphs for the frames between the sampled ones."""

from collections.abc import Iterable
from itertools import chain, pairwise

from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.ticks import ROUNDING_S


def is_next_sample(earlier_s: float, later_s: float, fps: float) -> bool:
    """Pseudo-labels leave out the frames that have none, so neighbours in a list may be far apart."""
    return (later_s - earlier_s) * fps < 1.5


class GraphTimeline:
    """A graph holds for one sampling step, while its boxes glide towards those of the next."""

    def __init__(self, frames: Iterable[FrameGraph], fps: float) -> None:
        self._pairs = pairwise(chain([None], frames, [None]))
        self._before, self._after = next(self._pairs)
        self._fps = fps

    def at(self, time_s: float) -> FrameGraph | None:
        """Times must be asked for in increasing order."""
        while self._after and self._after.time_s <= time_s + ROUNDING_S:
            self._before, self._after = next(self._pairs)
        before, after = self._before, self._after
        if before and after and is_next_sample(before.time_s, after.time_s, self._fps):
            return _glide(before, after, max(0, time_s - before.time_s) / (after.time_s - before.time_s))
        return before if before and time_s + ROUNDING_S < before.time_s + 1 / self._fps else None


def _glide(before: FrameGraph, after: FrameGraph, share: float) -> FrameGraph:
    goals = {thing.id: thing.box for thing in after.objects}
    objects = []
    for thing in before.objects:
        box = tuple(a + share * (b - a) for a, b in zip(thing.box, goals.get(thing.id, thing.box), strict=True))
        objects.append(thing.model_copy(update={"box": box}))
    return before.model_copy(update={"objects": objects})
