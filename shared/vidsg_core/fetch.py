"""Downloading what a URL names. Every download ends: one that is silent, endless or too large is refused."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, contextmanager
from tempfile import TemporaryFile
from typing import Any, BinaryIO, cast
from urllib.parse import urljoin

import httpx2

from vidsg_core.errors import DiskFull, InvalidInput, TooLarge
from vidsg_core.settings import Settings
from vidsg_core.urls import is_url, parse_url, without_secrets

# Raises for an address that may not be connected to.
CheckUrl = Callable[[str], None]
# A block of the file, and the whole file's size in bytes if that was declared.
Blocks = AsyncGenerator[tuple[bytes, int | None], None]

_MAX_REDIRECTS = 10
_S3_BLOCK_BYTES = 4 << 20
_SLOWEST_BYTES_A_SECOND = 10_000
_MAX_UNDECLARED_MB = 2000


def resolve(base_url: str, path: str) -> str:
    """Where a path in a manifest at `base_url` leads. That is never a file on this machine."""
    if is_url(path):
        return path
    scheme, _, rest = base_url.partition("://")
    if scheme != "s3":
        path = path.replace("#", "%23")
    return scheme + urljoin(f"http://{rest}", path if path.startswith("/") else f"./{path}").removeprefix("http")


async def download(
    url: str, settings: Settings, limit: str = "max_upload_mb", check: CheckUrl | None = None
) -> BinaryIO:
    """A temporary file, at its start. `limit` names the setting that bounds it; `check` sees each address first."""
    name, file = without_secrets(url), cast(BinaryIO, TemporaryFile())  # noqa: SIM115 (the caller closes it)
    try:
        async with aclosing(_blocks(url, check or (lambda _: None))) as blocks:
            await _copy(blocks, file, name, settings, limit)
        file.seek(0)
    except BaseException:
        file.close()
        raise
    return file


def download_blocking(url: str, settings: Settings, limit: str, check: CheckUrl | None = None) -> BinaryIO:
    with ThreadPoolExecutor(1) as thread:  # the caller's own may be running an event loop
        return thread.submit(asyncio.run, download(url, settings, limit, check)).result()


def list_s3_folder(url: str) -> list[str]:
    """The keys below a prefix, relative to it."""
    with _s3_failures(url):
        prefix = url.removeprefix("s3://")
        return [key.removeprefix(prefix) for key in _s3().find(prefix) if not key.endswith("/")]


async def _copy(blocks: Blocks, file: BinaryIO, name: str, settings: Settings, limit: str) -> None:
    timeout_s, limit_mb, started_at = settings.fetch_timeout_s, getattr(settings, limit), time.monotonic()
    while True:
        try:
            async with asyncio.timeout(timeout_s):
                block, declared_bytes = await anext(blocks)
        except StopAsyncIteration:
            return
        except TimeoutError:
            raise InvalidInput(f"{name} sent nothing for {timeout_s:g} s (VIDSG_FETCH_TIMEOUT_S).") from None
        size_bytes, overtime_s = file.tell() + len(block), time.monotonic() - started_at - timeout_s
        if max(size_bytes, declared_bytes or 0) > limit_mb * 1e6:
            raise TooLarge(f"{name} is larger than the limit of {limit_mb:g} MB (VIDSG_{limit.upper()}).")
        if declared_bytes is None and (overtime_s > 0 or size_bytes > _MAX_UNDECLARED_MB * 1e6):
            raise InvalidInput(
                f"{name} does not say how long it is, and has not ended within {timeout_s:g} s "
                f"(VIDSG_FETCH_TIMEOUT_S) or {_MAX_UNDECLARED_MB} MB. For a live stream, use `vidsg watch`."
            )
        if size_bytes < overtime_s * _SLOWEST_BYTES_A_SECOND:
            raise InvalidInput(f"{name} arrives too slowly: {size_bytes} bytes in {overtime_s + timeout_s:.0f} s.")
        try:
            file.write(block)
        except OSError as error:
            raise DiskFull(f"{name} cannot be saved in the temporary folder: {error.strerror}.") from error


def _blocks(url: str, check: CheckUrl) -> Blocks:
    scheme = parse_url(url).scheme
    if scheme not in ("http", "https", "s3"):
        advice = " For a live stream, use `vidsg watch`." if scheme.startswith(("rt", "udp", "srt")) else ""
        raise InvalidInput(f"{without_secrets(url)} cannot be fetched: only http, https and s3 URLs can.{advice}")
    check(url)
    return _s3_blocks(url) if scheme == "s3" else _http_blocks(url, check)


async def _http_blocks(url: str, check: CheckUrl) -> Blocks:
    name = without_secrets(url)
    try:
        async with _follow_redirects(url, check) as response:
            if not response.is_success:
                raise InvalidInput(f"{name} answered {response.status_code} {response.reason_phrase}.")
            if response.headers.get("content-type", "").startswith("multipart/x-mixed-replace"):
                raise InvalidInput(f"{name} is a live stream, which has no end. Use `vidsg watch`.")
            length = response.headers.get("content-length", "")
            declared_bytes = int(length) if length.isdecimal() else None
            yield b"", declared_bytes
            async for block in response.aiter_bytes():
                yield block, declared_bytes
    except httpx2.RemoteProtocolError as error:
        raise InvalidInput(f"{name} broke off before its end, or is not a web server's.") from error
    except (httpx2.RequestError, httpx2.InvalidURL) as error:
        raise InvalidInput(f"{name} cannot be reached: {str(error) or type(error).__name__}.") from error


@asynccontextmanager
async def _follow_redirects(url: str, check: CheckUrl) -> AsyncIterator[httpx2.Response]:
    """One hop at a time, so that each address is checked before it is connected to."""
    async with httpx2.AsyncClient(timeout=None, headers={"Accept-Encoding": "identity"}) as http:
        request = http.build_request("GET", url)
        for _ in range(_MAX_REDIRECTS + 1):
            async with aclosing(await http.send(request, stream=True)) as response:
                if response.next_request is None:
                    yield response
                    return
            request = response.next_request
            check(str(request.url))
    raise InvalidInput(f"{without_secrets(url)} redirects more than {_MAX_REDIRECTS} times.")


async def _s3_blocks(url: str) -> Blocks:
    with _s3_failures(url):
        file = await asyncio.to_thread(lambda: _s3().open(url, "rb", cache_type="none"))
        with file:
            yield b"", file.size
            while block := await asyncio.to_thread(file.read, _S3_BLOCK_BYTES):
                yield block, file.size


def _s3() -> Any:
    """With the credentials that AWS's own tools would find; with none, public buckets can still be read."""
    import botocore.session
    import s3fs

    return s3fs.S3FileSystem(anon=botocore.session.get_session().get_credentials() is None, use_listings_cache=False)


@contextmanager
def _s3_failures(url: str) -> Iterator[None]:
    try:
        import s3fs  # noqa: F401 (the client alone does not need it)
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError as error:
        raise InvalidInput(f"{url} cannot be fetched without s3fs: pip install s3fs.") from error
    try:
        yield
    except FileNotFoundError as error:
        raise InvalidInput(f"{url} does not exist.") from error
    except (OSError, ValueError, BotoCoreError, ClientError) as error:
        raise InvalidInput(f"{url} cannot be fetched: {str(error).rstrip('.')}.") from error
