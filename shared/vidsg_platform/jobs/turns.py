"""Steps in one process take turns, since each of them would use every core."""

import threading
import time
from collections import deque

TURN_S = 0.5
# The step whose turn it is may be waiting for a lock that a paused step holds, such as a download's.
PATIENCE_S = 20


class Turns:
    def __init__(self) -> None:
        self._line: deque[object] = deque()
        self._moved = threading.Condition()
        self._turn_started_at = 0.0

    def join(self, step: object) -> None:
        with self._moved:
            self._line.append(step)
            self._moved.wait_for(lambda: self._line[0] is step, PATIENCE_S)
            self._turn_started_at = time.monotonic()

    def leave(self, step: object) -> None:
        with self._moved:
            if step in self._line:
                self._line.remove(step)
            self._moved.notify_all()

    def give_way(self, step: object) -> None:
        """Let the others have a turn, if this step has had its own."""
        with self._moved:
            if len(self._line) > 1 and self._line[0] is step and time.monotonic() - self._turn_started_at > TURN_S:
                self.leave(step)
                self.join(step)


PROCESS_TURNS = Turns()
