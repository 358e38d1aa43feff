"""Has moved to `vidsg_vision.locating.spans`."""

from vidsg_vision.locating.spans import FrameSpan

__all__ = ["FrameSpan"]
