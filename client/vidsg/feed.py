"""The pictures of a live feed, read in a thread so that a slow server never holds up the source."""

import io
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from vidsg.frames import pixels_of
from vidsg.locations import FilePath, open_file, shown
from vidsg_core.errors import InvalidInput
from vidsg_core.ticks import ROUNDING_S
from vidsg_core.timed_pictures import MAX_TIME_S, pack_picture
from vidsg_core.urls import is_url
from vidsg_media.decode import Frame, FrameSampler
from vidsg_media.live import STANDARD_INPUT, LiveSampler, is_camera

# A camera's number, a URL, a file or "-"; or pictures, each alone or as (time_s, picture).
FeedSource = int | FilePath | Iterable[Any]

MAX_SIDE_PX = 1152  # what the networks use
JPEG_QUALITY = 95
MOST_LATE_S = 1.0  # A picture that has waited longer is skipped.
# Pictures that came while the networks loaded are kept for as long as this much is made up each second.
CATCHING_UP_S_PER_S = 0.5
MOST_WAITING = 128
PIPED_FILE_SPEED = 3  # A pipe that gives this many seconds of video a second has a file behind it, which can wait.


class Feed:
    def __init__(self, source: FeedSource, fps: float, note: Callable[[str], None]) -> None:
        self._waiting: deque[tuple[float, bytes]] = deque()  # each with when it was due, by the monotonic clock
        self._changed = threading.Condition()
        self._live: LiveSampler | None = None
        self._is_closed = self._has_ended = self._is_piped_file = False
        self._error: Exception | None = None
        self._first_taken: tuple[float, float] | None = None  # when, and how late it was
        frames = self._frames_of(source, fps, note)
        threading.Thread(target=self._read, args=(frames,), name="vidsg-feed", daemon=True).start()

    def wait_for_first(self) -> None:
        """Raises what keeps the source from giving a picture."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._has_ended or self._is_closed)
            if not self._waiting and not self._is_closed:
                raise self._error or InvalidInput("There are no frames to watch.")

    def take(self) -> bytes | None:
        """The next message for the server, or None at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._has_ended or self._is_closed)
            if not self._waiting:
                return None
            now = time.monotonic()
            first_at, first_late_s = self._first_taken = self._first_taken or (now, now - self._waiting[0][0])
            late_s = MOST_LATE_S + max(first_late_s - CATCHING_UP_S_PER_S * (now - first_at), 0)
            while self._may_skip and len(self._waiting) > 1 and now - self._waiting[0][0] > late_s:
                self._waiting.popleft()
            self._changed.notify_all()
            return self._waiting.popleft()[1]

    def raise_failure(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        if self._live:
            self._live.close()

    @property
    def _may_skip(self) -> bool:
        return self._live is not None and not (self._live.is_recording or self._is_piped_file)

    def _frames_of(self, source: FeedSource, fps: float, note: Callable[[str], None]) -> Iterable[Frame]:
        if not isinstance(source, int | str | os.PathLike):
            return _sample_pictures(source, fps)
        name = str(source) if isinstance(source, int) else os.fspath(source)
        path = Path("/dev/stdin" if name == STANDARD_INPUT else name)
        if is_url(name) or is_camera(name) or (name == STANDARD_INPUT and not path.is_file()) or path.is_fifo():
            self._live = LiveSampler(name, fps=fps, max_side_px=MAX_SIDE_PX, note=note)
            return self._live
        return _sample_file(path, fps)

    def _read(self, frames: Iterable[Frame]) -> None:
        try:
            started_at = None
            for count, frame in enumerate(frames):
                now = time.monotonic()
                started_at = started_at or now - frame.time_s
                # Once as many have come as can wait, the speed is no longer the source's own.
                if self._live and self._live.is_pipe and count < MOST_WAITING:
                    self._is_piped_file = frame.time_s > PIPED_FILE_SPEED * (now - started_at)
                # Some sources send several seconds at once, ahead of their time.
                if not self._put(max(now, started_at + frame.time_s), _as_message(frame)):
                    break
        except Exception as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _put(self, due_at: float, message: bytes) -> bool:
        """False once the feed is closed."""
        with self._changed:
            self._waiting.append((due_at, message))
            self._changed.notify_all()
            # The caller's own pictures are asked for only when they are needed, so that they are fresh.
            while len(self._waiting) >= (MOST_WAITING if self._live else 1) and not self._is_closed:
                if self._may_skip and due_at < time.monotonic() + MOST_LATE_S:
                    self._waiting.popleft()
                else:
                    self._changed.wait(MOST_LATE_S)
            return not self._is_closed


def _sample_file(path: Path, fps: float) -> Iterator[Frame]:
    with open_file(path) as file:
        yield from FrameSampler(file, shown(path), fps=fps, max_side_px=MAX_SIDE_PX)


def _sample_pictures(pictures: Iterable[Any], fps: float) -> Iterator[Frame]:
    """Pictures with no times are 1 / fps apart. Of those with times, each tick takes the first that comes."""
    first_s, next_tick = None, 0
    for index, item in enumerate(pictures):
        time_s, picture = item if isinstance(item, tuple) else (index / fps, item)
        first_s = time_s if first_s is None else first_s
        if not 0 <= time_s - first_s < MAX_TIME_S:
            raise InvalidInput(f"Frame {index} has the time {time_s}, but the first has {first_s}.")
        if (tick := int((time_s - first_s + ROUNDING_S) * fps)) >= next_tick:
            next_tick = tick + 1
            yield Frame(tick / fps, pixels_of(picture, index))


def _as_message(frame: Frame) -> bytes:
    picture, file = Image.fromarray(frame.pixels), io.BytesIO()
    picture.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
    picture.save(file, "JPEG", quality=JPEG_QUALITY, subsampling="4:4:4")
    return pack_picture(frame.time_s, file.getvalue())
