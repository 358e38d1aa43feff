"""Work on many videos at once, with results in the order of the inputs."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import TypeVar

from vidsg.inputs import VideoSource, failure_of
from vidsg_core.errors import Forbidden, NotFound, Unauthorized, Unavailable, VidsgError
from vidsg_core.schemas.api.jobs import FailedVideo

Input = TypeVar("Input")
Source = TypeVar("Source", bound=VideoSource)
Result = TypeVar("Result")

DEFAULT_IN_FLIGHT = 8
# No fault of one video: each of the others would fail in the same way.
_COMMON_FAULTS = (NotFound, Unauthorized, Forbidden, Unavailable)


async def in_order(
    work: Callable[[Input], Awaitable[Result]], inputs: Iterable[Input], in_flight: int
) -> AsyncGenerator[Result, None]:
    """Closing the generator cancels the work that is under way."""
    tasks: deque[asyncio.Future[Result]] = deque()
    try:
        for item in inputs:
            tasks.append(asyncio.ensure_future(work(item)))
            if len(tasks) >= in_flight:
                yield await tasks.popleft()
        while tasks:
            yield await tasks.popleft()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def fail_alone(work: Callable[[Source], Awaitable[Result]], video: Source | FailedVideo) -> Result | FailedVideo:
    if isinstance(video, FailedVideo):
        return video
    try:
        return await work(video)
    except _COMMON_FAULTS:
        raise
    except VidsgError as error:
        return failure_of(video, error)


def for_each_video(
    work: Callable[[Source], Awaitable[Result]], videos: Iterable[Source | FailedVideo], in_flight: int
) -> AsyncGenerator[Result | FailedVideo, None]:
    return in_order(lambda video: fail_alone(work, video), videos, in_flight)
