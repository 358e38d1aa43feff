"""The WebSocket of a live feed. The gateway only passes its messages to a grounder and back."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from anyio import CancelScope, CapacityLimiter, to_thread
from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers

from vidsg_core.errors import InvalidInput, Unavailable, VidsgError
from vidsg_core.files.text import describe_error
from vidsg_core.schemas.live import End, Failure, WatchRequest
from vidsg_core.timed_pictures import unpack_picture
from vidsg_gateway.access import admit
from vidsg_gateway.limits import check_vocabulary
from vidsg_platform.db.models import find_model
from vidsg_platform.db.tables import new_id
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import explained
from vidsg_platform.jobs.feeds import END, FEEDS_QUEUE, FeedEnd, FeedWork, open_feed_end

router = APIRouter()

REQUEST_WAIT_S = 10
GROUNDER_WAIT_S = 10
KEY_CHECK_EVERY_S = 30
WAITING_PICTURES = 2  # Older ones are skipped.

Shape = TypeVar("Shape", bound=BaseModel)
Result = TypeVar("Result")


@router.websocket("/watch")
async def watch(socket: WebSocket) -> None:
    await socket.accept()
    # RuntimeError is what sending raises once the client has gone.
    with suppress(WebSocketDisconnect, RuntimeError):
        try:
            with explained():
                await _serve(socket)
        except VidsgError as error:
            await socket.send_text(Failure(error=error.to_problem()).model_dump_json())
        await socket.close(status.WS_1000_NORMAL_CLOSURE)


async def _serve(socket: WebSocket) -> None:
    backend: Backend = socket.app.state.backend
    try:
        request = _parse(WatchRequest, await asyncio.wait_for(_receive(socket), REQUEST_WAIT_S))
    except TimeoutError:
        raise InvalidInput(f"No settings came within {REQUEST_WAIT_S} s. Send them first, if only as {{}}.") from None
    headers = Headers({"authorization": f"Bearer {quote(request.api_key)}"}) if request.api_key else None

    def check_caller() -> str:
        return admit(backend, socket.app.state.access, socket.scope, headers)

    work = FeedWork(project=await _in_thread(check_caller), request=request.model_copy(update={"api_key": None}))
    end = await _in_thread(lambda: _open_feed(backend, work))
    ready = asyncio.Event()
    relays = [
        asyncio.create_task(_to_grounder(socket, end, ready)),
        asyncio.create_task(_to_client(socket, end, ready, check_caller)),
    ]
    try:
        done, _ = await asyncio.wait(relays, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for relay in relays:
            relay.cancel()
        with CancelScope(shield=True):
            await asyncio.gather(*relays, return_exceptions=True)
            await _in_thread(end.close)


def _open_feed(backend: Backend, work: FeedWork) -> FeedEnd:
    check_vocabulary(backend.settings, work.request.vocabulary)
    with backend.database.session() as session:
        find_model(session, work.project, work.request.model, "graph")
    feed_id = new_id()
    end = open_feed_end(backend, feed_id, "gateway")
    end.send(work.model_dump_json().encode())
    backend.broker.publish([(FEEDS_QUEUE, feed_id)])
    return end


async def _to_grounder(socket: WebSocket, end: FeedEnd, ready: asyncio.Event) -> None:
    """Ends only with an error, such as the client's going."""
    while isinstance(message := await _receive(socket), bytes):
        unpack_picture(message)
        await ready.wait()  # or it could push out the settings, unread
        await _in_thread(partial(end.send, message, keep=WAITING_PICTURES))
    _parse(End, message)
    await _in_thread(partial(end.send, END))
    await _receive(socket)
    raise InvalidInput("A message came after the end.")


async def _to_client(socket: WebSocket, end: FeedEnd, ready: asyncio.Event, check_caller: Callable[[], str]) -> None:
    opened_at = checked_at = time.monotonic()
    was_taken = is_gone = False
    while (message := await _in_thread(end.receive)) != END:
        if message is not None:
            was_taken = True
            ready.set()
            await socket.send_text(message.decode())
        elif await _in_thread(end.other_side_is_there):
            was_taken = True
        elif is_gone:
            raise Unavailable("The grounder that was watching this feed has stopped.")
        elif was_taken:
            is_gone = True  # Its last messages may have come since the wait ended.
        elif time.monotonic() - opened_at > GROUNDER_WAIT_S:
            raise Unavailable("No grounder is running that has room for another feed (VIDSG_FEEDS_AT_ONCE).")
        if time.monotonic() - checked_at > KEY_CHECK_EVERY_S:  # A feed may outlast its key.
            await _in_thread(check_caller)
            checked_at = time.monotonic()


async def _receive(socket: WebSocket) -> bytes | str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    return message["text"] if message.get("bytes") is None else message["bytes"]


def _parse(shape: type[Shape], message: bytes | str) -> Shape:
    try:
        return shape.model_validate_json(message)
    except ValidationError as error:
        raise InvalidInput(f"A message is wrong: {describe_error(error)}.") from error


async def _in_thread(function: Callable[[], Result]) -> Result:
    """Outside the pool that requests share, which waiting feeds would fill."""
    return await to_thread.run_sync(function, limiter=CapacityLimiter(1))
