"""The threads in which the three passes run, each on another frame."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from vidsg_vision.backbones.threads import PASS_THREADS, limit_threads


class Lanes(NamedTuple):
    whole_frames: Executor
    close_ups: Executor
    encoding: Executor


@contextmanager
def open_lanes() -> Iterator[Lanes]:
    lanes = Lanes(*(ThreadPoolExecutor(1, name, limit_threads, (PASS_THREADS,)) for name in Lanes._fields))
    try:
        yield lanes
    finally:
        for lane in lanes:
            lane.shutdown(cancel_futures=True)
