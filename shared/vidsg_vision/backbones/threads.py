"""How many threads arithmetic takes. Idle pool threads spin, which takes cores from the backbones."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from threadpoolctl import ThreadpoolController

# Three passes run side by side, though not all of the time. One that shared its cores would keep waiting for
# whichever of its threads was pushed aside.
PASS_THREADS = max(1, round(0.4 * torch.get_num_threads()))

_passes = threading.Semaphore(-(-torch.get_num_threads() // PASS_THREADS))
_pools = ThreadpoolController()
# For good: NumPy only sees a frame's worth of numbers at a time here, and its limit is not per thread.
_pools.limit(limits=1, user_api="blas")
_openmp = _pools.select(user_api="openmp")


def limit_threads(count: int) -> AbstractContextManager:
    """For the networks that the calling thread runs: until the end of a `with`, or else for good."""
    torch.get_num_threads()  # A thread's first call sets its count, which would undo the limit.
    return _openmp.limit(limits=count)


@contextmanager
def network_pass() -> Iterator[None]:
    """However many videos are under way, no more passes run at once than the cores can hold."""
    with _passes, limit_threads(PASS_THREADS):
        yield
