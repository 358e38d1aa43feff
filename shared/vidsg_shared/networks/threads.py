"""Keeping small arithmetic on one thread. Idle pool threads spin, which takes cores from the backbones."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import ThreadpoolController

_pools = ThreadpoolController()
# For good: NumPy only sees a frame's worth of numbers at a time here, and its limit is not per thread.
_pools.limit(limits=1, user_api="blas")
_openmp = _pools.select(user_api="openmp")


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For the calling thread alone."""
    torch.get_num_threads()  # A thread's first call sets its count, which would undo the limit.
    with _openmp.limit(limits=1):
        yield
