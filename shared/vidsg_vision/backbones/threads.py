"""The threads that the networks run in."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

# Passes run side by side, each on cores of its own. One that shared its cores would keep waiting for whichever of its
# threads was pushed aside.
PASS_THREADS = max(1, round(0.4 * torch.get_num_threads()))
PASSES_AT_ONCE = -(-torch.get_num_threads() // PASS_THREADS)

_pools = ThreadpoolController()
# For good: NumPy only sees a frame's worth of numbers at a time here, and its limit is not per thread.
_pools.limit(limits=1, user_api="blas")
_openmp = _pools.select(user_api="openmp")


def limit_threads(count: int) -> AbstractContextManager:
    """For the networks that the calling thread runs: until the end of a `with`, or else for good."""
    torch.get_num_threads()  # A thread's first call sets its count, which would undo the limit.
    return _openmp.limit(limits=count)


# The libraries keep kernels and buffers for each thread, so these threads last as long as the process.
_passes = ThreadPoolExecutor(PASSES_AT_ONCE, "network", limit_threads, (PASS_THREADS,))


def run_pass(work: Callable[[], T]) -> T:
    """The passes of all the videos under way take turns on the cores."""
    return _passes.submit(torch.inference_mode()(work)).result()
