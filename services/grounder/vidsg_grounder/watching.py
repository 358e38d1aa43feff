"""A live feed: pictures in, and frames and events out as soon as they are known."""

import io
import math
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from vidsg_core.errors import Unavailable, UnreadableMedia
from vidsg_core.events import EventBuilder
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_core.schemas.live import LiveEvent, LiveFrame, Ready, WatchRequest
from vidsg_core.ticks import Ticks
from vidsg_core.timed_pictures import unpack_picture
from vidsg_media.decode import Frame, FrameSampler
from vidsg_platform.db.models import find_model, model_prefix
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.feeds import END, FeedEnd, FeedWork
from vidsg_platform.jobs.steps import resolve_vocabulary
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.graphs.model import GraphModel, load_graph_model
from vidsg_vision.graphs.stream import GraphStream
from vidsg_vision.graphs.zones import ZoneWatcher
from vidsg_vision.perception.perceiver import MAX_SIDE_PX, Perceiver

# How far the lines are behind the source. More agrees better with a file's result, which looks further ahead.
DELAY_S = 3.0
# When no picture has come for this long, and for this many ticks, the source is down and its events end.
SILENCE_S, SILENCE_TICKS = 5.0, 3
PICTURE_SIGNATURES = (b"\xff\xd8", b"\x89PNG")


def watch(backend: Backend, end: FeedEnd, stopping: threading.Event) -> None:
    if (first := end.receive()) is None:
        return
    work = FeedWork.model_validate_json(first)
    request = work.request
    with backend.database.session() as session:
        row = find_model(session, work.project, request.model, "graph")
    folder = ModelFolder(backend.storage, model_prefix(row.id)) if row else None
    updates = _Updates(load_graph_model(folder, resolve_vocabulary(request.vocabulary)), request)

    def send(messages: Iterable[BaseModel]) -> None:
        for message in messages:
            end.send(message.model_dump_json().encode())

    with Perceiver(request.fps) as perceiver:  # The networks load now, so that the first pictures need not wait.
        perceiver.perceive(Frame(0, np.zeros((64, 256, 3), np.uint8)))
    with Perceiver(request.fps) as perceiver:
        send([Ready()])
        last_tick, heard_at = -1, time.monotonic()
        while (message := end.receive()) != END:
            if stopping.is_set():
                raise Unavailable("The grounder is stopping.")
            if not end.other_side_is_there():
                return
            if message is None:
                if time.monotonic() - heard_at > max(SILENCE_S, SILENCE_TICKS / request.fps):
                    send(updates.finish())
                continue
            send([Ready()])  # The next picture can be on its way meanwhile.
            time_s, picture = unpack_picture(message)
            if (tick := round(time_s * request.fps)) > last_tick:
                frame, last_tick = Frame(Ticks(request.fps).time_s(tick), _decode(picture, time_s)), tick
                send(updates.add(perceiver.perceive(frame), frame.pixels.shape[1] / frame.pixels.shape[0]))
            heard_at = time.monotonic()
        send(updates.finish())


def _decode(picture: bytes, time_s: float) -> np.ndarray:
    name = f"The picture at {time_s:g} s"
    if not picture.startswith(PICTURE_SIGNATURES):
        raise UnreadableMedia(f"{name} is neither a JPEG nor a PNG.")
    return next(iter(FrameSampler(io.BytesIO(picture), name, fps=1, max_side_px=MAX_SIDE_PX))).pixels


class _Updates:
    """From each frame's features to the messages that they allow."""

    def __init__(self, model: GraphModel, request: WatchRequest) -> None:
        self._model, self._request = model, request
        self._graphs: GraphStream | None = None
        self._zones, self._events = ZoneWatcher(request.zones), EventBuilder(request.fps)
        self._last_s: float | None = None  # of the last frame sent, unless the source has been down since
        self._is_under_way = False

    def add(self, features: FrameFeatures, aspect: float) -> Iterator[LiveFrame | LiveEvent]:
        if self._graphs is None:
            request = self._request
            look_ahead_s = max(DELAY_S - bool(request.zones) / request.fps, 0)  # Zones hold back one more frame.
            self._graphs = GraphStream(self._model, request.fps, aspect, request.min_score, look_ahead_s)
        self._is_under_way = True
        for graph in self._graphs.push([features]):
            yield from self._tell(self._zones.add(graph))

    def finish(self) -> Iterator[LiveFrame | LiveEvent]:
        """Tells what was waiting for later frames, and ends the events. More may be added afterwards."""
        if self._graphs and self._is_under_way:
            for graph in self._graphs.finish():
                yield from self._tell(self._zones.add(graph))
            yield from self._tell(self._zones.finish())
            yield from _live_events("event_ended", self._events.finish(math.inf))
            self._is_under_way, self._last_s = False, None

    def _tell(self, graphs: list[FrameGraph]) -> Iterator[LiveFrame | LiveEvent]:
        for graph in graphs:
            steps = 1 if self._last_s is None else round((graph.time_s - self._last_s) * self._request.fps)
            self._last_s, changes = graph.time_s, self._events.add(graph)
            yield LiveFrame(**dict(graph), skipped=steps - 1)
            yield from _live_events("event_ended", changes.ended)
            yield from _live_events("event_started", changes.started)


def _live_events(kind: Literal["event_started", "event_ended"], events: list[Event]) -> list[LiveEvent]:
    return [LiveEvent(type=kind, **dict(event)) for event in events]
