"""Opening what a user names as a file: a path, a URL, or `-` for standard input."""

import hashlib
import os
import sys
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, BinaryIO

from vidsg_core.errors import InvalidInput, TooLarge
from vidsg_core.fetch import download, download_blocking, resolve
from vidsg_core.settings import Settings
from vidsg_core.urls import is_url, without_secrets

FilePath = str | os.PathLike[str]
STANDARD_INPUT = "-"


def shown(location: FilePath) -> str:
    """As the user gave it. Bytes of a file name that are not UTF-8 cannot go into JSON, and are replaced."""
    text = os.fsencode(location).decode(errors="replace")
    return without_secrets(text) if is_url(text) else text


def beside(listing: FilePath, path: str) -> FilePath:
    """Where a path leads that is written in a file, such as a manifest."""
    if is_url(listing):
        return resolve(str(listing), path)
    return path if is_url(path) else Path(listing).parent / path


def origin_of(location: FilePath) -> str | None:
    """The same for every path to one file, and it tells a server nothing about this machine's folders."""
    if is_url(location) or location == STANDARD_INPUT:
        return None
    return hashlib.sha256(os.fsencode(os.path.realpath(location))).hexdigest()[:32]


def open_file(location: FilePath) -> BinaryIO:
    """A seekable file, whatever it came from."""
    if is_url(location):
        return download_blocking(str(location), Settings(), "max_upload_mb")
    try:
        file = Path(_saved_copy(sys.stdin.buffer).name if location == STANDARD_INPUT else location).open("rb")  # noqa: SIM115
        if file.seekable():
            return file
        with file:  # a pipe, as from a shell's <(...)
            return Path(_saved_copy(file).name).open("rb")
    except OSError as error:
        raise InvalidInput(f"{shown(location)} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InvalidInput(f"{shown(location)!r} is not the name of a file.") from error


async def open_file_async(location: FilePath) -> BinaryIO:
    """Other work goes on during a download, and cancelling stops it."""
    return await download(str(location), Settings()) if is_url(location) else open_file(location)


def read_text_bytes(location: FilePath) -> bytes:
    """All of a file that is small enough to be held in memory."""
    is_remote = is_url(location)
    with download_blocking(str(location), Settings(), "max_text_mb") if is_remote else open_file(location) as file:
        return file.read()


@lru_cache(4)
def _saved_copy(stream: BinaryIO) -> IO[bytes]:
    """A pipe can be read only once, and a video's index may be at its end."""
    if stream.isatty():
        raise InvalidInput("`-` stands for standard input, but nothing is piped in.")
    copy, limit_mb = NamedTemporaryFile(prefix="vidsg-"), Settings().max_upload_mb  # noqa: SIM115 (it is cached)
    while block := stream.read(1 << 20):
        if copy.tell() + len(block) > limit_mb * 1e6:
            raise TooLarge(f"What is piped in is larger than the limit of {limit_mb:g} MB (VIDSG_MAX_UPLOAD_MB).")
        copy.write(block)
    copy.flush()
    return copy
