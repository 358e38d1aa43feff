"""The times at which a video is sampled."""

import math
from dataclasses import dataclass

# Containers round timestamps, often to milliseconds: a frame this soon after a tick is shown at it.
ROUNDING_S = 0.001


@dataclass(frozen=True)
class Ticks:
    """The times `start_s + k / fps`."""

    fps: float
    start_s: float = 0.0

    def time_s(self, tick: int) -> float:
        return round(self.start_s + tick / self.fps, 6)

    def count_before(self, time_s: float) -> int:
        return max(0, math.ceil((time_s - ROUNDING_S - self.start_s) * self.fps))
