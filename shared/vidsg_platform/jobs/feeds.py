"""Live feeds: messages between the gateway, which has the client's WebSocket, and a grounder, which has the networks.

A feed is no job. Nothing of it is stored, and it ends when either side goes.
"""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from typing import Literal, Protocol

from pydantic import BaseModel

from vidsg_core.errors import Unavailable, VidsgError
from vidsg_core.schemas.live import Failure, WatchRequest
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import explain
from vidsg_platform.jobs.upkeep import repeat

FEEDS_QUEUE = "grounder.feeds"
END = b"end"  # the last message of either side
WAIT_S = 1  # for a message; well under the broker's socket time-out
PRESENCE_S = 10

logger = logging.getLogger(__name__)

Side = Literal["gateway", "grounder"]


class FeedWork(BaseModel):
    """The gateway's first message."""

    project: str
    request: WatchRequest


class FeedEnd(Protocol):
    """One side of a feed."""

    def send(self, message: bytes, *, keep: int = 0) -> None:
        """With `keep`, only that many of the newest messages wait to be read."""

    def receive(self) -> bytes | None:
        """None after `WAIT_S` without one."""

    def other_side_is_there(self) -> bool: ...

    def close(self) -> None: ...


class _LocalEnd:
    _open: dict[tuple[str, Side], "_LocalEnd"] = {}  # noqa: RUF012 (the process's)
    _changed = threading.Condition()

    def __init__(self, feed_id: str, side: Side, other_side: Side) -> None:
        self._key, self._other_key = (feed_id, side), (feed_id, other_side)
        other = self._open.get(self._other_key)
        self._inbox: deque[bytes] = other._outbox if other else deque()
        self._outbox: deque[bytes] = other._inbox if other else deque()
        self._open[self._key] = self

    def send(self, message: bytes, *, keep: int = 0) -> None:
        with self._changed:
            self._outbox.append(message)
            while 0 < keep < len(self._outbox):
                self._outbox.popleft()
            self._changed.notify_all()

    def receive(self) -> bytes | None:
        with self._changed:
            self._changed.wait_for(lambda: self._inbox, WAIT_S)
            return self._inbox.popleft() if self._inbox else None

    def other_side_is_there(self) -> bool:
        return self._other_key in self._open

    def close(self) -> None:
        del self._open[self._key]


class _RedisEnd:
    """Two lists, and a key for each side. All expire, so a process that is killed leaves nothing behind."""

    def __init__(self, backend: Backend, feed_id: str, side: Side, other_side: Side) -> None:
        self._own, self._other = (backend.broker.full_name(f"feed.{feed_id}.{each}") for each in (side, other_side))
        self._connection = backend.broker.new_app().connection_for_write()
        self._closed = threading.Event()
        with _reaching_broker():
            self._redis = self._connection.ensure_connection(max_retries=0).default_channel.client
            self._show_presence()
        repeat(self._show_presence, PRESENCE_S / 5, self._closed)

    def _show_presence(self) -> None:
        self._redis.pipeline().set(self._own, 1, ex=PRESENCE_S).expire(f"{self._own}.sent", 6 * PRESENCE_S).execute()

    def send(self, message: bytes, *, keep: int = 0) -> None:
        sent = f"{self._own}.sent"
        with _reaching_broker():
            self._redis.pipeline().rpush(sent, message).ltrim(sent, -keep, -1).expire(sent, 6 * PRESENCE_S).execute()

    def receive(self) -> bytes | None:
        with _reaching_broker():
            popped = self._redis.blpop([f"{self._other}.sent"], WAIT_S)
        return popped[1] if popped else None

    def other_side_is_there(self) -> bool:
        with _reaching_broker():
            return bool(self._redis.exists(self._other))

    def close(self) -> None:
        self._closed.set()
        with suppress(Unavailable), _reaching_broker():
            self._redis.delete(self._own, f"{self._other}.sent")
        self._connection.release()


@contextmanager
def _reaching_broker() -> Iterator[None]:
    from kombu.exceptions import OperationalError
    from redis import RedisError

    try:
        yield
    except (OperationalError, RedisError) as error:
        raise Unavailable(f"The broker cannot be reached: {error}") from error


def open_feed_end(backend: Backend, feed_id: str, side: Side) -> FeedEnd:
    other_side: Side = "grounder" if side == "gateway" else "gateway"
    return (
        _LocalEnd(feed_id, side, other_side) if backend.is_embedded else _RedisEnd(backend, feed_id, side, other_side)
    )


class FeedServer:
    """Has the grounder watch each feed that a gateway opens, in a thread of its own."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._places = threading.Semaphore(backend.settings.feeds_at_once - 1)
        self._stopping = threading.Event()
        self._threads: set[threading.Thread] = set()
        self._stop_taking = backend.broker.consume(FEEDS_QUEUE, self._start)

    def stop(self) -> None:
        self._stopping.set()
        self._stop_taking()
        for thread in list(self._threads):  # Python must not exit under a thread that is inside a network.
            thread.join(PRESENCE_S)

    def _start(self, feed_id: str) -> None:
        thread = threading.Thread(target=self._serve, args=(feed_id,), name="feed", daemon=True)
        thread.start()
        self._places.acquire()  # the next feed stays with the broker, for a grounder that has room

    def _serve(self, feed_id: str) -> None:
        self._threads.add(threading.current_thread())
        try:
            with closing(open_feed_end(self._backend, feed_id, "grounder")) as end:
                if end.other_side_is_there() and not self._stopping.is_set():
                    self._run(end)
        except Unavailable as error:
            logger.warning("A feed was lost: %s", error)
        finally:
            self._threads.remove(threading.current_thread())
            self._places.release()

    def _run(self, end: FeedEnd) -> None:
        try:
            # The grounder, and with it torch, is imported only when a feed needs it.
            import_module("vidsg_grounder.watching").watch(self._backend, end, self._stopping)
        except Exception as error:
            known = explain(error)
            logger.log(logging.INFO if known else logging.ERROR, "A feed failed: %s", error, exc_info=not known)
            failure = known or VidsgError(f"Watching failed with {type(error).__name__}: {error}")
            end.send(Failure(error=failure.to_problem()).model_dump_json().encode())
        end.send(END)
