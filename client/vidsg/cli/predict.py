from contextlib import aclosing
from typing import Annotated

from typer import Argument, BadParameter, Option

from vidsg.async_client import PredictOptions
from vidsg.cli.delivery import Delivery
from vidsg.cli.flags import (
    CallbackFlag,
    EndFlag,
    ExportFlag,
    FormatFlag,
    FpsFlag,
    InFlightFlag,
    ModelFlag,
    StartFlag,
    VocabularyFlag,
    check_name,
)
from vidsg.cli.session import run_async, session
from vidsg.cli.views import graph_view
from vidsg.given import open_boxes
from vidsg.inputs import LocalVideo, list_videos, load_vocabulary, path_of
from vidsg.many import DEFAULT_IN_FLIGHT, for_each_video
from vidsg_core.schemas.api.jobs import Job
from vidsg_core.schemas.graphs import SceneGraph
from vidsg_core.urls import file_name


@run_async
async def predict(
    files: Annotated[list[str] | None, Argument(help="Videos, pictures, manifests or folders.")] = None,
    dataset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            callback=check_name,
            help="Keep the results in this data set. With no files, predict on all of it.",
        ),
    ] = None,
    model: ModelFlag = None,
    vocabulary: VocabularyFlag = None,
    fps: FpsFlag = None,
    min_score: Annotated[
        float | None, Option(ge=0, le=1, help="Drop weaker relations; 0 gives each frame's ranked list.")
    ] = None,
    start: StartFlag = None,
    end: EndFlag = None,
    boxes: Annotated[
        str | None, Option(metavar="FILE", help="Your own objects and zones: vidsg's JSON, COCO or MOT.")
    ] = None,
    keep_detected: Annotated[
        bool, Option("--keep-detected", help="Use those objects beside the detector's, not in their place.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Become the data set's stored prediction, though the settings differ.")
    ] = False,
    callback_url: CallbackFlag = None,
    format: FormatFlag = None,
    output: ExportFlag = None,
    in_flight: InFlightFlag = DEFAULT_IN_FLIGHT,
) -> None:
    """Find who does what to what, in each frame."""
    if not files and not dataset:
        raise BadParameter("name at least one file, or --dataset.")
    options = PredictOptions(
        dataset=dataset, model=model, vocabulary=load_vocabulary(vocabulary), fps=fps, min_score=min_score
    )
    options |= PredictOptions(start_s=start, end_s=end, replace=replace, callback_url=callback_url)
    if keep_detected and boxes is None:
        raise BadParameter("it needs --boxes.", param_hint="--keep-detected")
    if boxes == "-" and "-" in (files or []):
        raise BadParameter("standard input cannot be both a video and its boxes.", param_hint="--boxes")
    boxes_file = None if boxes is None else open_boxes(boxes)

    def options_for(path: str) -> PredictOptions:
        if boxes_file is None:
            return options
        given = boxes_file.for_video(file_name(path))
        return options | {"boxes": given.model_copy(update={"keep_detected": keep_detected or given.keep_detected})}

    videos = list_videos(files or [])
    delivery = Delivery(format, output, one_video=len(videos) == 1)
    delivery.protect([*(files or []), vocabulary, boxes], videos)

    async with session(**delivery.report_options) as (client, report):
        if not files:
            async for item in client.outcomes(await client.start_prediction(None, **options_for(""))):
                await delivery.send(client, report, item, SceneGraph, graph_view)
            return

        async def run(video: LocalVideo) -> Job:
            own = options_for(path_of(video))
            return await client.wait(await client.start_prediction(video, format=delivery.export_format, **own))

        async with aclosing(for_each_video(run, videos, in_flight)) as outcomes:
            async for outcome in report.bars.count(outcomes, "files", len(videos)):
                await delivery.send(client, report, outcome, SceneGraph, graph_view)
