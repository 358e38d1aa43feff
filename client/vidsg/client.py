"""The blocking client: AsyncClient on an event loop of its own, so that it works in notebooks and threads."""

import asyncio
import atexit
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from vidsg.async_client import AsyncClient
from vidsg_core.schemas.api.jobs import Job

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="vidsg-client", daemon=True)
        self._thread.start()

    def run(self, start: Callable[[], Awaitable[Result]]) -> Result:
        """Ctrl-C cancels the work, and waits while it cancels its job."""
        if self._loop.is_closed():
            raise RuntimeError("The client is closed.")
        ended = threading.Event()

        async def work() -> Result:
            try:
                return await start()
            finally:
                ended.set()

        future = asyncio.run_coroutine_threadsafe(work(), self._loop)
        try:
            return future.result()
        except KeyboardInterrupt:
            future.cancel()
            ended.wait(timeout=10)
            raise

    def close(self, client: AsyncClient) -> None:
        if self._loop.is_closed():
            return
        self.run(self._loop.shutdown_asyncgens)
        self.run(client.close)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Awaitable[Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(method)
    def call(self: "Client", /, *args: Any, **kwargs: Any) -> Result:
        return self._thread.run(lambda: method(self._client, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncIterator[Result]],
) -> Callable[Concatenate["Client", Arguments], Iterator[Result]]:
    @wraps(method)
    def iterate(self: "Client", /, *args: Any, **kwargs: Any) -> Iterator[Result]:
        # If the caller stops early, asyncio closes the generator, which cancels what is under way.
        items = method(self._client, *args, **kwargs)
        while (item := self._thread.run(lambda: anext(items, None))) is not None:
            yield item

    return iterate


class Client:
    """Takes the arguments of AsyncClient, and has its methods."""

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        on_progress: Callable[[Job], None] | None = None,
        retry_s: float = 60,
    ) -> None:
        self._client = AsyncClient(url, api_key=api_key, on_progress=on_progress, retry_s=retry_s)
        self._thread = _LoopThread()
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._thread.close(self._client)

    predict = _blocking(AsyncClient.predict)
    predict_frames = _blocking(AsyncClient.predict_frames)
    watch = _iterating(AsyncClient.watch)
    predict_many = _iterating(AsyncClient.predict_many)
    predict_dataset = _iterating(AsyncClient.predict_dataset)
    export = _blocking(AsyncClient.export)
    parse = _blocking(AsyncClient.parse)
    label = _iterating(AsyncClient.label)
    train = _blocking(AsyncClient.train)
    locate = _blocking(AsyncClient.locate)
    search = _blocking(AsyncClient.search)
    suggestions = _blocking(AsyncClient.suggestions)
    summary = _blocking(AsyncClient.summary)
    summary_many = _iterating(AsyncClient.summary_many)
    summary_dataset = _iterating(AsyncClient.summary_dataset)
    evaluate = _blocking(AsyncClient.evaluate)
    readiness = _blocking(AsyncClient.readiness)

    start_prediction = _blocking(AsyncClient.start_prediction)
    start_labelling = _blocking(AsyncClient.start_labelling)
    start_training = _blocking(AsyncClient.start_training)
    start_batch = _blocking(AsyncClient.start_batch)
    job = _blocking(AsyncClient.job)
    jobs = _iterating(AsyncClient.jobs)
    job_items = _iterating(AsyncClient.job_items)
    outcomes = _iterating(AsyncClient.outcomes)
    wait = _blocking(AsyncClient.wait)
    result = _blocking(AsyncClient.result)
    save_result = _blocking(AsyncClient.save_result)
    cancel = _blocking(AsyncClient.cancel)
    retry = _blocking(AsyncClient.retry)

    add = _blocking(AsyncClient.add)
    add_many = _iterating(AsyncClient.add_many)
    video = _blocking(AsyncClient.video)
    videos = _iterating(AsyncClient.videos)
    delete_video = _blocking(AsyncClient.delete_video)
    add_caption = _blocking(AsyncClient.add_caption)
    set_absent = _blocking(AsyncClient.set_absent)
    set_captions = _blocking(AsyncClient.set_captions)
    graph = _blocking(AsyncClient.graph)
    labels = _blocking(AsyncClient.labels)
    correct = _blocking(AsyncClient.correct)
    corrections = _iterating(AsyncClient.corrections)
    delete_correction = _blocking(AsyncClient.delete_correction)
    datasets = _iterating(AsyncClient.datasets)
    delete_dataset = _blocking(AsyncClient.delete_dataset)

    model = _blocking(AsyncClient.model)
    models = _iterating(AsyncClient.models)
    delete_model = _blocking(AsyncClient.delete_model)
    export_model = _blocking(AsyncClient.export_model)
    import_model = _blocking(AsyncClient.import_model)
