"""How long work reports where it is."""

from collections.abc import Callable

# Called with (stage, done, total). It raises when the job was cancelled, so call it often.
Progress = Callable[[str, int, int], None]


def ignore_progress(stage: str, done: int, total: int) -> None:
    """For callers that have nobody to tell."""
