"""Watching a live feed: its pictures go to the gateway's WebSocket, and frames and events come back."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, closing, suppress
from typing import Any

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect, unix_connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from vidsg.connection import Connection
from vidsg.feed import Feed, FeedSource
from vidsg_core.errors import Unavailable, VidsgError
from vidsg_core.renumbering import renumber
from vidsg_core.schemas.live import SERVER_MESSAGE, End, Failure, LiveEvent, LiveFrame, Ready, WatchRequest
from vidsg_core.urls import without_secrets

ROUTE = "/v1/watch"
RETRY_EVERY_S = 2
SKIPS_NOTED_EVERY_S = 10

logger = logging.getLogger("vidsg")


async def watch_feed(
    connection: Connection, source: FeedSource, request: WatchRequest, note: Callable[[str], None] | None
) -> AsyncGenerator[LiveFrame | LiveEvent]:
    """When the server is lost, the events under way end and watching goes on with new ids."""
    note = note or logger.warning
    state, lost_at = _State(request.fps, note), None
    with closing(Feed(source, request.fps, note)) as feed:
        await asyncio.to_thread(feed.wait_for_first)
        while True:
            try:
                async with aclosing(_exchange(connection, feed, request)) as updates:
                    async for update in updates:
                        lost_at = None
                        yield state.add(update)
                break
            except Unavailable as error:
                if state.last_s is None or (lost_at and time.monotonic() - lost_at > connection.retry_s):
                    raise
                if lost_at is None:
                    lost_at = time.monotonic()
                    note(f"{error} Reconnecting.")
            for event in state.start_anew():
                yield event
            await asyncio.sleep(RETRY_EVERY_S)
        state.note_skips()
        feed.raise_failure()


class _State:
    """What has been told so far, which must still hold when another connection takes over."""

    def __init__(self, fps: float, note: Callable[[str], None]) -> None:
        self.last_s: float | None = None
        self._fps, self._note = fps, note
        self._was_lost = False
        self._under_way: dict[tuple[int, str, str | None, float], list[LiveEvent]] = {}
        self._id_offset = self._last_id = self._skipped = 0
        self._noted_s = -float(SKIPS_NOTED_EVERY_S)

    def add(self, update: LiveFrame | LiveEvent) -> LiveFrame | LiveEvent:
        if isinstance(update, LiveFrame):
            self._add_frame(update)
            return update
        update.subject += self._id_offset
        update.object = None if update.object is None else update.object + self._id_offset
        key = update.subject, update.predicate, update.object_label, update.start_s
        alike = self._under_way.pop(key, [])
        if update.type == "event_started":
            alike.append(update)
        elif alike:  # Its object may have got a box since it started.
            alike.remove(next((event for event in alike if event.object == update.object), alike[0]))
        if alike:
            self._under_way[key] = alike
        return update

    def _add_frame(self, frame: LiveFrame) -> None:
        renumber(frame, lambda old: old + self._id_offset)
        self._last_id = max([self._last_id, *(thing.id for thing in frame.objects)])
        if self._was_lost and self.last_s is not None:
            frame.skipped = round((frame.time_s - self.last_s) * self._fps) - 1
        self.last_s, self._was_lost = frame.time_s, False
        self._skipped += frame.skipped
        if frame.time_s - self._noted_s >= SKIPS_NOTED_EVERY_S:
            self.note_skips()

    def note_skips(self) -> None:
        if self._skipped and self.last_s is not None:
            self._note(f"Frames skipped up to {self.last_s:g} s, to keep up with the source: {self._skipped}.")
            self._skipped, self._noted_s = 0, self.last_s

    def start_anew(self) -> list[LiveEvent]:
        """Ends the events under way."""
        under_way, self._under_way, self._id_offset = self._under_way, {}, self._last_id
        self._was_lost = True
        ending = {"type": "event_ended", "end_s": (self.last_s or 0) + 1 / self._fps}
        return [event.model_copy(update=ending) for alike in under_way.values() for event in alike]


async def _exchange(connection: Connection, feed: Feed, request: WatchRequest) -> AsyncGenerator[LiveFrame | LiveEvent]:
    """One connection's worth."""
    name = without_secrets(connection.url or "The embedded gateway")
    wanted = asyncio.Semaphore(0)
    try:
        async with _connect(connection) as socket:
            await socket.send(request.model_dump_json(exclude_unset=True))
            sending = asyncio.create_task(_send_pictures(socket, feed, wanted))
            try:
                async for text in socket:
                    message = SERVER_MESSAGE.validate_json(text)
                    if isinstance(message, Failure):
                        raise VidsgError.from_problem(message.error)
                    if isinstance(message, Ready):
                        wanted.release()
                    else:
                        yield message
                if not sending.done():
                    raise Unavailable(f"{name} has closed the connection.")
            finally:
                sending.cancel()
    except (InvalidStatus, ValidationError) as error:
        raise Unavailable(f"{name} does not answer {ROUTE} as this version of vidsg does.") from error
    except (OSError, WebSocketException) as error:
        raise Unavailable(f"{name} cannot be reached: {str(error) or type(error).__name__}.") from error


def _connect(connection: Connection) -> connect:
    # Messages are bounded by the pictures sent, so none need be left unread, which would hold up the keep-alive.
    options: dict[str, Any] = {"compression": None, "max_size": None, "max_queue": None}
    if connection.url is None:
        return unix_connect(str(connection.socket_path), f"ws://localhost{ROUTE}", open_timeout=None, **options)
    headers = {"Authorization": f"Bearer {connection.api_key}"} if connection.api_key else None
    return connect(f"ws{connection.url[len('http') :].rstrip('/')}{ROUTE}", additional_headers=headers, **options)


async def _send_pictures(socket: ClientConnection, feed: Feed, wanted: asyncio.Semaphore) -> None:
    with suppress(ConnectionClosed):  # which the receiving side reports
        while await wanted.acquire() and (message := await asyncio.to_thread(feed.take)):
            await socket.send(message)
        await socket.send(End(type="end").model_dump_json())
