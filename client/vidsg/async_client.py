"""The work that a gateway does. `Client` wraps these same methods."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, TypeVar, Unpack

from pydantic import BaseModel, RootModel, ValidationError

from vidsg.graph import SceneGraph
from vidsg.inputs import (
    LocalVideo,
    VideoSource,
    VocabularySource,
    file_part,
    list_videos,
    load_vocabulary,
    video_form,
    vocabulary_field,
)
from vidsg.locations import FilePath
from vidsg.many import DEFAULT_IN_FLIGHT, for_each_video
from vidsg.outputs import Format, Output
from vidsg.resources import CaptionOptions, caption_fields, error_of
from vidsg.searching import Searching
from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import describe_error
from vidsg_core.schemas.api.jobs import FailedVideo, Job
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.api.work import LabelRequest, ParseRequest, ParseResult, TrainingRequest
from vidsg_core.schemas.captions import ParsedCaption
from vidsg_core.schemas.evaluation import Evaluation
from vidsg_core.schemas.given import GivenBoxes
from vidsg_core.schemas.graphs import VideoLabels
from vidsg_core.schemas.live import LiveEvent, LiveFrame, WatchRequest
from vidsg_core.schemas.locate import LocateResult
from vidsg_core.schemas.training import DEFAULT_FPS

Shape = TypeVar("Shape", bound=BaseModel)


class PredictOptions(TypedDict, total=False):
    model: str | None
    vocabulary: VocabularySource
    fps: float | None
    min_score: float | None
    dataset: str | None  # keep the video and its result there
    replace: bool  # become the data set's stored prediction, though the settings differ
    metadata: dict[str, Any] | None
    start_s: float | None
    end_s: float | None
    boxes: GivenBoxes | None
    callback_url: str | None


class AsyncClient(Searching):
    async def predict(self, video: VideoSource, **options: Unpack[PredictOptions]) -> SceneGraph:
        """The scene graph of a path, a URL, an open file or a stored video."""
        return await self.result(await self.start_prediction(video, **options), SceneGraph)

    def predict_many(
        self,
        videos: Iterable[VideoSource],
        *,
        in_flight: int = DEFAULT_IN_FLIGHT,
        **options: Unpack[PredictOptions],
    ) -> AsyncIterator[SceneGraph | FailedVideo]:
        """In the order given. A bad file fails alone."""
        options["vocabulary"] = load_vocabulary(options.get("vocabulary"))
        return for_each_video(lambda video: self.predict(video, **options), videos, in_flight)

    async def predict_frames(self, frames: Iterable[Any], **options: Unpack[PredictOptions]) -> SceneGraph:
        """A graph for each PIL image or uint8 [height, width, 3] RGB array, taken `fps` times a second."""
        from vidsg.frames import write_frames  # loads FFmpeg

        with TemporaryDirectory(prefix="vidsg-") as folder, (Path(folder) / "frames.nut").open("w+b") as file:
            await asyncio.to_thread(write_frames, frames, options.get("fps") or DEFAULT_FPS, file)
            return await self.predict(file, **options)

    def watch(
        self, source: int | FilePath | Iterable[Any], *, on_note: Callable[[str], None] | None = None, **settings: Any
    ) -> AsyncGenerator[LiveFrame | LiveEvent]:
        """Frames and events as they are known, from a camera's number, a stream's URL, a file, "-", or pictures.

        `settings` are the fields of WatchRequest. `on_note` is told of drops and skipped frames.
        """
        from vidsg.watching import watch_feed  # loads FFmpeg

        request = make_request(WatchRequest, **{name: value for name, value in settings.items() if value is not None})
        return watch_feed(self._connection, source, request, on_note)

    async def predict_dataset(self, **options: Unpack[PredictOptions]) -> AsyncIterator[SceneGraph | FailedVideo]:
        """Predict on every video of `dataset`, and keep the results for `search` and `graph`."""
        async for item in self.outcomes(await self.start_prediction(None, **options)):
            yield item if isinstance(item, FailedVideo) else await self.result(item, SceneGraph)

    async def export(
        self, video: VideoSource, output: Output, *, format: Format, **options: Unpack[PredictOptions]
    ) -> None:
        """Predict, and stream the result in another format to a path or an open file."""
        await self.save_result(await self.start_prediction(video, format=format, **options), output)

    async def start_prediction(
        self, video: VideoSource | None, *, format: Format | None = None, **options: Unpack[PredictOptions]
    ) -> Job:
        """On one video, or with None on all of `dataset`."""
        if unknown := options.keys() - PredictOptions.__annotations__.keys():
            raise TypeError(f"There is no option named {min(unknown)!r}.")
        fields = {**options, "format": format, "vocabulary": vocabulary_field(options.get("vocabulary"))}
        boxes = options.get("boxes")
        fields["boxes"], files = None, {"boxes": ("boxes.json", boxes.model_dump_json().encode())} if boxes else {}
        if video is None:
            return await self._connection.submit("/v1/predict", data=fields, files=files)
        async with video_form(video, with_entry=bool(options.get("dataset")), **fields) as form:
            return await self._connection.submit("/v1/predict", data=form["data"], files=form["files"] | files)

    async def outcomes(self, job: Job) -> AsyncIterator[Job | FailedVideo]:
        """Waits for a job over many videos, then gives each video's finished job or its failure."""
        try:
            await self.wait(job)
        except InvalidInput:
            counts = (await self.job(job.id)).counts
            if counts.get("items_failed", 0) != counts.get("items"):  # otherwise each has its own reason
                raise
        async for item in self.job_items(job.id):
            self._log_notes(item)
            if item.state == "succeeded":
                yield item
            else:
                yield FailedVideo(video=item.video, error=error_of(item).to_problem())

    async def add_many(
        self, *paths: LocalVideo | FailedVideo, dataset: str | None, **options: Unpack[CaptionOptions]
    ) -> AsyncIterator[Video | FailedVideo]:
        """Upload files, and the videos of manifests, folders and archives with their captions."""
        from vidsg.listing import is_archive

        async def upload(video: LocalVideo) -> list[Video | FailedVideo]:
            if not (dataset and isinstance(video, str | os.PathLike) and is_archive(video)):
                return [await self.add(video, dataset=dataset, **options)]
            items = self.outcomes(await self.start_batch(video, dataset=dataset, **options))
            return [await self._video_of(item) if isinstance(item, Job) else item async for item in items]

        videos = list_videos(paths, merge=options.get("replace_captions", False))
        # One at a time, so that the data set has the order of the manifest.
        async with aclosing(for_each_video(upload, videos, 1)) as outcomes:
            async for outcome in outcomes:
                for result in outcome if isinstance(outcome, list) else [outcome]:
                    yield result

    async def _video_of(self, item: Job) -> Video:
        assert item.video and item.video.id
        return await self.video(item.video.id)

    async def start_batch(
        self, archive: FilePath, *, dataset: str, callback_url: str | None = None, **options: Unpack[CaptionOptions]
    ) -> Job:
        """Have the server unpack a zip or tar of videos and captions into a data set."""
        data = {"dataset": dataset, "predict": False, "callback_url": callback_url} | caption_fields(options)
        async with AsyncExitStack() as stack:
            files = {"archive": await stack.enter_async_context(file_part(archive))}
            if captions_file := options.get("captions_file"):
                files["captions_for_all"] = await stack.enter_async_context(file_part(captions_file))
            return await self._connection.submit("/v1/batches", data=data, files=files)

    async def parse(self, *captions: str, **settings: Any) -> list[ParsedCaption]:
        """`settings` are the fields of ParseRequest: `vocabulary` and `parsing`."""
        job = await self._start("/v1/parse", make_request(ParseRequest, captions=captions, **settings))
        return (await self.result(job, ParseResult)).captions

    async def label(self, **settings: Any) -> AsyncIterator[VideoLabels | FailedVideo]:
        """The pseudo-labels that training would use. `settings` are the fields of LabelRequest."""
        async for item in self.outcomes(await self.start_labelling(**settings)):
            yield item if isinstance(item, FailedVideo) else await self.result(item, VideoLabels)

    async def start_labelling(self, **settings: Any) -> Job:
        return await self._start("/v1/labelings", make_request(LabelRequest, **settings))

    async def train(self, name: str, **settings: Any) -> Model:
        """`settings` are the fields of TrainingRequest, such as `datasets`, `vocabulary` and `task`."""
        return await self.result(await self.start_training(name, **settings), Model)

    async def start_training(self, name: str, **settings: Any) -> Job:
        return await self._start("/v1/trainings", make_request(TrainingRequest, name=name, **settings))

    async def locate(
        self,
        video: VideoSource,
        sentence: str,
        *,
        model: str | None = None,
        spans: int | None = None,
        fps: float | None = None,
    ) -> LocateResult:
        """When a sentence happens. For several sentences, `add` the video once and pass what that returns."""
        if not sentence.strip():  # in a form, an empty field is a missing one
            raise InvalidInput("The sentence is empty.")
        async with video_form(video, sentence=sentence, model=model, spans=spans, fps=fps) as form:
            job = await self._connection.submit("/v1/locate", **form)
        return await self.result(job, LocateResult)

    async def evaluate(
        self, truth: FilePath, predictions: FilePath, *, vocabulary: VocabularySource = None, **options: Any
    ) -> Evaluation:
        """Score the output of `vidsg predict` or `vidsg locate`. `options` are those of EvaluationOptions."""
        data = {"vocabulary": vocabulary_field(vocabulary), "options": json.dumps(options)}
        async with file_part(truth) as truth_part, file_part(predictions) as predictions_part:
            files = {"truth": truth_part, "predictions": predictions_part}
            job = await self._connection.submit("/v1/evaluations", data=data, files=files)
        return (await self.result(job, RootModel[Evaluation])).root

    async def _start(self, route: str, request: BaseModel) -> Job:
        # Fields left unset take the server's defaults, which may be newer than ours.
        return await self._connection.submit(route, json=request.model_dump(mode="json", exclude_unset=True))


def make_request(shape: type[Shape], *, vocabulary: VocabularySource = None, **fields: Any) -> Shape:
    try:
        return shape.model_validate(fields | {"vocabulary": load_vocabulary(vocabulary)})
    except ValidationError as error:
        raise InvalidInput(f"A setting is wrong: {describe_error(error)}.") from error
