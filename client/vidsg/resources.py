"""What a gateway keeps: jobs, videos, data sets, corrections and models."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

from pydantic import BaseModel

from vidsg.connection import Connection
from vidsg.graph import SceneGraph
from vidsg.inputs import ListedVideo, LocalVideo, entry_part, file_part, path_of, video_form
from vidsg.locations import FilePath
from vidsg.outputs import Format, Output, open_output
from vidsg_core.errors import Cancelled, VidsgError
from vidsg_core.schemas.api.common import Page, Readiness
from vidsg_core.schemas.api.corrections import Change, Correction
from vidsg_core.schemas.api.jobs import Job, JobKind, JobState
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.videos import Dataset, Video
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.graphs import VideoLabels
from vidsg_core.schemas.manifest import ManifestEntry

Result = TypeVar("Result", bound=BaseModel)

_CANCEL_TIMEOUT_S = 5
_MAX_CAPTION_FIELDS = 100  # a form holds at most 1,000 fields

logger = logging.getLogger("vidsg")


class CaptionOptions(TypedDict, total=False):
    captions: Sequence[str] | str
    captions_file: FilePath | None
    absent: Sequence[str] | str  # what does not happen in the video
    replace_captions: bool  # otherwise they are added to the stored ones


def caption_fields(options: CaptionOptions) -> dict[str, Any]:
    if unknown := options.keys() - CaptionOptions.__annotations__.keys():
        raise TypeError(f"There is no option named {min(unknown)!r}.")
    texts = {"caption": options.get("captions", ()), "absent": options.get("absent", ())}
    fields = {name: [given] if isinstance(given, str) else list(given) for name, given in texts.items()}
    return fields | {"replace_captions": options.get("replace_captions") or None}


def _if_match(version: str | None) -> dict[str, str]:
    return {"If-Match": f'"{version}"'} if version else {}


def _route(*parts: str | int) -> str:
    return "/v1/" + "/".join(quote(str(part), safe="") for part in parts)


class Resources:
    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        on_progress: Callable[[Job], None] | None = None,
        retry_s: float = 60,
    ) -> None:
        """With no `url` and no VIDSG_URL, vidsg runs inside this process.

        `on_progress` hears of each job that is waited for, about once a second. A request that meets a busy
        or restarting server is sent again for up to `retry_s`.
        """
        self._connection = Connection(url, api_key, retry_s)
        self._on_progress = on_progress or (lambda job: None)
        self._noted_job_ids: set[str] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    @property
    def url(self) -> str | None:
        """None when embedded."""
        return self._connection.url

    async def readiness(self) -> Readiness:
        return await self._connection.call(Readiness, "GET", "/readyz", retry=False, accept_status=503)

    # Jobs

    async def job(self, job_id: str) -> Job:
        return await self._connection.call(Job, "GET", _route("jobs", job_id))

    def jobs(self, *, state: JobState | None = None, kind: JobKind | None = None) -> AsyncIterator[Job]:
        """Newest first."""
        return self._connection.list_all(Page[Job], _route("jobs"), state=state, kind=kind)

    def job_items(self, job_id: str, *, state: JobState | None = None) -> AsyncIterator[Job]:
        """One for each video of a job over many."""
        return self._connection.list_all(Page[Job], _route("jobs", job_id, "items"), state=state)

    async def cancel(self, job_id: str) -> Job:
        return await self._connection.call(Job, "POST", _route("jobs", job_id, "cancel"))

    async def retry(self, job_id: str) -> Job:
        return await self._connection.call(Job, "POST", _route("jobs", job_id, "retry"), retry=False)

    async def wait(self, job: Job, *, cancel_if_interrupted: bool = True) -> Job:
        """The job once it has succeeded. Raises its error otherwise."""
        try:
            self._on_progress(job)
            while not job.ended:
                job = await self._connection.call(Job, "GET", _route("jobs", job.id), headers={"Prefer": "wait=1"})
                self._on_progress(job)
        except asyncio.CancelledError:
            if cancel_if_interrupted:
                with suppress(VidsgError, TimeoutError):
                    await asyncio.wait_for(self.cancel(job.id), _CANCEL_TIMEOUT_S)
            raise
        self._log_notes(job)
        if job.state != "succeeded":
            raise error_of(job)
        return job

    def _log_notes(self, job: Job) -> None:
        if job.notes and job.id not in self._noted_job_ids:
            self._noted_job_ids.add(job.id)
            for note in job.notes:
                logger.warning("%s", note)

    async def result(self, job: Job, kind: type[Result], *, frames: bool = True) -> Result:
        """Waits for the job. `frames=False` leaves the frames out of a graph, which are most of its size."""
        await self.wait(job)
        params = {} if frames else {"frames": False}
        return await self._connection.call(kind, "GET", _route("jobs", job.id, "result"), params=params)

    async def save_result(self, job: Job, output: Output, *, format: Format | None = None) -> None:
        """Waits for the job, and streams its result to a path or an open file."""
        await self.wait(job)
        with open_output(output) as file:
            while drawing := await self._connection.download(_route("jobs", job.id, "result"), file, format=format):
                await self.wait(drawing)

    # Videos and data sets

    async def add(
        self,
        video: LocalVideo,
        *,
        dataset: str | None,
        metadata: dict[str, Any] | None = None,
        **options: Unpack[CaptionOptions],
    ) -> Video:
        """Upload a video. With `dataset=None` it is a one-off, which expires."""
        fields = {"dataset": dataset, "keep": dataset is not None, "metadata": metadata} | caption_fields(options)
        async with AsyncExitStack() as stack:
            form = await stack.enter_async_context(video_form(video, with_entry=True, **fields))
            if len(form["data"]["caption"]) > _MAX_CAPTION_FIELDS:
                entry = video.entry if isinstance(video, ListedVideo) else ManifestEntry(video=path_of(video))
                captions = entry.captions + [Caption(text=text.strip()) for text in form["data"].pop("caption")]
                form["files"]["entry"] = entry_part(entry.model_copy(update={"captions": captions}))
            if captions_file := options.get("captions_file"):
                form["files"]["captions"] = await stack.enter_async_context(file_part(captions_file))
            return await self._connection.call(Video, "POST", _route("videos"), **form)

    async def video(self, video_id: str) -> Video:
        return await self._connection.call(Video, "GET", _route("videos", video_id))

    def videos(self, dataset: str | None = None) -> AsyncIterator[Video]:
        return self._connection.list_all(Page[Video], _route("videos"), dataset=dataset)

    async def delete_video(self, video_id: str) -> None:
        await self._connection.send("DELETE", _route("videos", video_id))

    async def add_caption(self, video_id: str, caption: Caption | str) -> Video:
        content = {"text": caption} if isinstance(caption, str) else caption.model_dump()
        return await self._connection.call(Video, "POST", _route("videos", video_id, "captions"), json=content)

    async def set_captions(self, video_id: str, captions: Sequence[Caption], *, version: str | None = None) -> Video:
        """Replace them all. Given the `version` that was read, it raises Stale if they have changed since."""
        route, content = _route("videos", video_id, "captions"), [caption.model_dump() for caption in captions]
        return await self._connection.call(Video, "PUT", route, json=content, headers=_if_match(version))

    async def set_absent(self, video_id: str, activities: Sequence[str], *, version: str | None = None) -> Video:
        """Replace the list of what does not happen in a video."""
        route, content = _route("videos", video_id), {"absent": activities}
        return await self._connection.call(Video, "PATCH", route, json=content, headers=_if_match(version))

    async def graph(
        self,
        video_id: str,
        *,
        model: str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> SceneGraph:
        """A stored prediction."""
        params = {"model": model, "start_s": start_s, "end_s": end_s}
        return await self._connection.call(SceneGraph, "GET", _route("videos", video_id, "graph"), params=params)

    async def labels(self, video_id: str) -> VideoLabels:
        """Stored pseudo-labels, with corrections applied."""
        return await self._connection.call(VideoLabels, "GET", _route("videos", video_id, "labels"))

    async def correct(self, video_id: str, change: Change) -> Correction:
        route, content = _route("videos", video_id, "corrections"), change.model_dump()
        return await self._connection.call(Correction, "POST", route, json=content, retry=False)

    def corrections(self, video_id: str) -> AsyncIterator[Correction]:
        return self._connection.list_all(Page[Correction], _route("videos", video_id, "corrections"))

    async def delete_correction(self, video_id: str, correction_id: int) -> None:
        await self._connection.send("DELETE", _route("videos", video_id, "corrections", correction_id))

    def datasets(self) -> AsyncIterator[Dataset]:
        return self._connection.list_all(Page[Dataset], _route("datasets"))

    async def delete_dataset(self, name: str) -> None:
        await self._connection.send("DELETE", _route("datasets", name))

    # Models

    async def model(self, name: str) -> Model:
        return await self._connection.call(Model, "GET", _route("models", name))

    def models(self) -> AsyncIterator[Model]:
        return self._connection.list_all(Page[Model], _route("models"))

    async def delete_model(self, name: str) -> None:
        await self._connection.send("DELETE", _route("models", name))

    async def export_model(self, name: str, output: Output) -> None:
        with open_output(output) as file:
            await self._connection.download(_route("models", name, "export"), file)

    async def import_model(self, file: FilePath, *, name: str | None = None, replace: bool = False) -> Model:
        async with file_part(file) as part:
            form = {"data": {"name": name, "replace": replace}, "files": {"file": part}}
            return await self._connection.call(Model, "POST", _route("models"), retry=False, **form)


def error_of(job: Job) -> VidsgError:
    return VidsgError.from_problem(job.error) if job.error else Cancelled(f"The job {job.id} was cancelled.")
