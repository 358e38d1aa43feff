"""The server's downloads, which go only where its operator has allowed."""

import threading
from functools import partial
from typing import BinaryIO

from vidsg_core.errors import TooManyJobs
from vidsg_core.fetch import download_blocking
from vidsg_core.settings import Settings
from vidsg_core.urls import check_listed
from vidsg_gateway.limits import SizeLimit

# Each holds one of the 40 threads that answer requests, so slow URLs must not get them all.
_MAX_DOWNLOADS = 16
_downloads = threading.BoundedSemaphore(_MAX_DOWNLOADS)


def fetch(settings: Settings, url: str, limit: SizeLimit = "max_upload_mb") -> BinaryIO:
    check = partial(check_listed, prefixes=settings.fetch_prefixes, setting="VIDSG_FETCH_PREFIXES")
    if not _downloads.acquire(blocking=False):
        raise TooManyJobs(f"The server is already fetching {_MAX_DOWNLOADS} URLs. Try again soon.")
    try:
        return download_blocking(url, settings, limit, check)
    finally:
        _downloads.release()
