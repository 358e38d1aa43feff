"""How long work reports where it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with (stage, done, total). It raises when the job was cancelled, so call it often.
Progress = Callable[[str, int, int], None]


def ignore_progress(stage: str, done: int, total: int) -> None:
    """For callers that have nobody to tell."""


_listener: ContextVar[Progress] = ContextVar("progress", default=ignore_progress)


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    """Within it, this thread's calls of `report_progress` go to `progress`."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(stage: str, done: int, total: int) -> None:
    """For work that any call may set off on first use, such as fetching a network or embedding new names."""
    _listener.get()(stage, done, total)
