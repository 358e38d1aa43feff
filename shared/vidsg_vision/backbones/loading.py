"""Loading each network once per process, without making anyone's cancellation wait for it."""

import ctypes
import platform
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import wraps
from typing import Generic, TypeVar

from vidsg_core.progress import report_progress, reporting_to

T = TypeVar("T")
REPORT_EVERY_S = 0.25


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed for that thread alone, which for networks comes to gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _Load(Generic[T]):
    """Runs in a thread of its own, so it goes on for the others when the job that started it is cancelled."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._future = Future[T]()
        self._position = ("loading a network", 0, 1)
        threading.Thread(target=self._run, args=(load,), name="loading", daemon=True).start()

    def _run(self, load: Callable[[], T]) -> None:
        try:
            with reporting_to(self._note):
                loaded = load()
            return_freed_memory()
            self._future.set_result(loaded)
        except BaseException as error:
            self._future.set_exception(error)

    def _note(self, stage: str, done: int, total: int) -> None:
        self._position = (stage, done, total)

    def has_failed(self) -> bool:
        return self._future.done() and self._future.exception() is not None

    def result(self) -> T:
        while not self._future.done() and not wait([self._future], REPORT_EVERY_S).done:
            report_progress(*self._position)
        return self._future.result()


def load_once(load: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, but callers share one load and report its progress. A failed load is tried again."""
    lock = threading.Lock()
    latest: _Load[T] | None = None

    @wraps(load)
    def loaded() -> T:
        nonlocal latest
        with lock:
            if latest is None or latest.has_failed():
                latest = _Load(load)
            shared = latest
        return shared.result()

    return loaded
