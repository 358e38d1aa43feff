"""From captioned videos to a model."""

import asyncio
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from vidsg.async_client import AsyncClient, make_request
from vidsg.cli.delivery import Delivery
from vidsg.cli.display import print_note, stdout, table
from vidsg.cli.flags import (
    CallbackFlag,
    DatasetsFlag,
    DetachFlag,
    ExportFlag,
    FormatFlag,
    FpsFlag,
    SetFlag,
    VocabularyFlag,
    check_name,
    nest_settings,
)
from vidsg.cli.session import Report, run_async, session
from vidsg.cli.views import labels_view, model_view
from vidsg.inputs import LocalVideo, list_videos
from vidsg.many import for_each_video
from vidsg_core.errors import Conflict, InvalidInput
from vidsg_core.schemas.api.jobs import FailedVideo, Job
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.api.work import LabelRequest, Task, TrainingRequest
from vidsg_core.schemas.graphs import VideoLabels
from vidsg_core.schemas.locate import DescribeOptions

Manifests = Annotated[list[str] | None, Argument(help="Manifests, folders of videos and caption files, or videos.")]
AlignmentFlag = Annotated[
    str | None, Option("--alignment", metavar="METHOD", help="posterior (the default), adv, even or whole.")
]
DescribeFlag = Annotated[bool, Option("--describe", help="Have a model write captions for videos with none.")]


@run_async
async def train(
    manifests: Manifests = None,
    *,
    name: Annotated[str, Option("--name", metavar="NAME", callback=check_name, help="What to call the model.")],
    datasets: DatasetsFlag = None,
    vocabulary: VocabularyFlag = None,
    task: Annotated[Task, Option(help="Predict scene graphs, or locate sentences.")] = "graph",
    base: Annotated[str | None, Option(metavar="NAME", help="A graph model to go on from; else `default`.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take the place of a model of this name.")] = False,
    describe: DescribeFlag = False,
    fps: FpsFlag = None,
    alignment: AlignmentFlag = None,
    architecture: Annotated[Literal["sttran", "dsg-detr"] | None, Option(help="Of a graph model.")] = None,
    epochs: Annotated[int | None, Option(help="The most passes over the data.")] = None,
    seed: Annotated[int | None, Option(help="One seed gives one model.")] = None,
    assignments: SetFlag = None,
    detach: DetachFlag = False,
    callback_url: CallbackFlag = None,
) -> None:
    """Learn a model from captions, or from box labels where a manifest has them."""
    flags: dict[str, Any] = {
        "name": name,
        "task": task,
        "base": base,
        "replace": replace,
        "callback_url": callback_url,
        "graph.architecture": architecture,
    }
    flags |= {f"{task}.epochs": epochs, f"{task}.seed": seed}
    flags |= _labelling_flags(manifests, datasets, vocabulary, fps, alignment, describe)
    settings = nest_settings(flags, assignments)
    request = make_request(TrainingRequest, **settings)

    async with session() as (client, report):
        if detach and client.url is None:
            raise BadParameter(
                "without a server (VIDSG_URL) the job would end with this command.", param_hint="--detach"
            )
        if base:
            await client.model(base)
        if not replace and name in [model.name async for model in client.models()]:
            raise Conflict(f"There is a model named {name!r} already. Choose another name, or add --replace.")
        videos = await _upload(client, report, list_videos(manifests or [], merge=True))
        _report_failures(report, videos)
        video_ids = settings["video_ids"] = [video.id for video in videos if isinstance(video, Video)]
        if not video_ids and not datasets:
            raise InvalidInput("No video could be used, so nothing was trained.")
        if request.describe or (task == "locate" and request.locate.needs_descriptions):
            _note_cost(request.describe or DescribeOptions())
        job = await client.start_training(**settings)
        if detach:
            report.add(job, f"Started. Follow it with: vidsg jobs wait {job.id}")
            return
        try:
            model = await client.result(job, Model)
        except InvalidInput:
            await _report_failed_items(client, report, job)  # they may be why nothing could be learned
            raise
        except asyncio.CancelledError:
            print_note(f"To go on with this training later: vidsg jobs retry {job.id}")
            raise
        await _report_failed_items(client, report, job)
        report.add(model, model_view(model))


@run_async
async def label(
    manifests: Manifests = None,
    datasets: DatasetsFlag = None,
    vocabulary: VocabularyFlag = None,
    describe: DescribeFlag = False,
    fps: FpsFlag = None,
    alignment: AlignmentFlag = None,
    assignments: SetFlag = None,
    format: FormatFlag = None,
    output: ExportFlag = None,
) -> None:
    """Show the pseudo-labels that training would use."""
    settings = nest_settings(_labelling_flags(manifests, datasets, vocabulary, fps, alignment, describe), assignments)
    request = make_request(LabelRequest, **settings)
    listed = list_videos(manifests or [])
    delivery = Delivery(format, output, one_video=len(listed) == 1 and not datasets)
    delivery.protect([*(manifests or []), vocabulary], listed)

    async with session(**delivery.report_options) as (client, report):
        videos = await _upload(client, report, listed)
        video_ids = settings["video_ids"] = [video.id for video in videos if isinstance(video, Video)]
        if request.describe:
            _note_cost(request.describe)
        items: dict[str | None, Job | FailedVideo] = {}
        if video_ids or datasets:
            try:
                job = await client.start_labelling(**settings)
                items = {item.video.id: item async for item in client.outcomes(job) if item.video}
            except InvalidInput:
                _report_failures(report, videos)
                raise
        outcomes = [items[video.id] if isinstance(video, Video) else video for video in videos]
        outcomes += [item for video_id, item in items.items() if video_id not in video_ids]
        for outcome in outcomes:
            await delivery.send(client, report, outcome, VideoLabels, labels_view, view_needs_frames=True)


def _labelling_flags(
    manifests: list[str] | None,
    datasets: list[str] | None,
    vocabulary: str | None,
    fps: float | None,
    alignment: str | None,
    describe: bool,
) -> dict[str, Any]:
    if not manifests and not datasets:
        raise BadParameter("name at least one manifest, or --dataset.")
    flags = {"datasets": datasets, "vocabulary": vocabulary, "fps": fps, "alignment.method": alignment}
    # The placeholder lets the settings be checked before anything is uploaded.
    return flags | {"describe": {} if describe else None, "video_ids": ["to come"]}


async def _upload(
    client: AsyncClient, report: Report, videos: list[LocalVideo | FailedVideo]
) -> list[Video | FailedVideo]:
    uploads = for_each_video(lambda video: client.add(video, dataset=None), videos, 4)
    return [video async for video in report.bars.count(uploads, "uploading", len(videos))]


def _report_failures(report: Report, videos: list[Video | FailedVideo]) -> None:
    for video in videos:
        if isinstance(video, FailedVideo):
            report.fail(video)


async def _report_failed_items(client: AsyncClient, report: Report, job: Job) -> None:
    async for item in client.job_items(job.id, state="failed"):
        report.fail(FailedVideo(video=item.video, error=item.error))


def _note_cost(options: DescribeOptions) -> None:
    print_note(
        f"A multimodal model will write up to {options.max_frames * options.prompts} descriptions a video, "
        "which is slow on a CPU. `--set describe.max_frames=N` lowers that; Ctrl-C keeps what is written."
    )


def options() -> None:
    """List the settings that --set takes."""
    stdout.print(table(["setting", "default", "meaning"], _describe_settings(TrainingRequest.model_json_schema())))


def _describe_settings(schema: dict[str, Any], group: str = "") -> Iterator[tuple[str, str, str]]:
    for name, field in schema["properties"].items():
        reference = field.get("anyOf", [field])[0].get("$ref")
        if reference:
            inner = schema["$defs"][reference.rpartition("/")[2]] | {"$defs": schema["$defs"]}
            yield from _describe_settings(inner, f"{group}{name}.")
        elif group:  # the others have flags of their own
            choices = f"One of {', '.join(map(str, field['enum']))}." if "enum" in field else ""
            meaning = f"{choices} {field.get('description', '')}".strip()
            yield group + name, json.dumps(field.get("default")).strip('"'), meaning
