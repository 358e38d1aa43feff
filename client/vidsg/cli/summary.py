"""What each person does, and for how long."""

from contextlib import aclosing
from typing import Annotated

from typer import Argument, BadParameter, Option

from vidsg.cli.flags import InFlightFlag, ModelFlag, OutputFlag, check_name, protect_inputs
from vidsg.cli.session import Report, run_async, session
from vidsg.inputs import ListedVideo, list_videos
from vidsg.many import DEFAULT_IN_FLIGHT, for_each_video
from vidsg.searching import SummaryOptions
from vidsg_core.schemas.api.jobs import FailedVideo
from vidsg_core.schemas.api.summary import VideoActivities
from vidsg_core.summary_text import totals_text


def _write(report: Report, text: str) -> None:
    with report.writing() as output:
        output.write(f"{text}\n".encode())


@run_async
async def summary(
    files: Annotated[list[str] | None, Argument(help="Videos, manifests or folders.")] = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", callback=check_name, help="In place of files: all of its videos.")
    ] = None,
    activity: Annotated[
        list[str] | None, Option(metavar="TEXT", help='In plain words, such as "sits down". Give it for each one.')
    ] = None,
    model: ModelFlag = None,
    min_score: Annotated[float | None, Option(ge=0, le=1, help="Leave out weaker events.")] = None,
    text: Annotated[bool, Option("--text", help="The short text form, even when not on a terminal.")] = False,
    output: OutputFlag = None,
    in_flight: InFlightFlag = DEFAULT_IN_FLIGHT,
) -> None:
    """Each activity's spans, count and total time, for each person."""
    if bool(files) == bool(dataset):
        raise BadParameter("name either files or --dataset.")
    options = SummaryOptions(activities=activity, model=model, min_score=min_score)
    videos = list_videos(files or [])
    protect_inputs(output, [*(files or []), *(video.file for video in videos if isinstance(video, ListedVideo))])

    async with session(output, readable=text or None) as (client, report):
        outcomes = (
            client.summary_dataset(dataset, **options)
            if dataset
            else for_each_video(lambda video: client.summary(video, **options), videos, in_flight)
        )
        shown: list[VideoActivities] = []
        async with aclosing(outcomes):
            async for outcome in report.bars.count(outcomes, "files", len(videos)):
                if isinstance(outcome, FailedVideo):
                    report.fail(outcome)
                elif report.readable:
                    _write(report, outcome.text)
                    shown.append(outcome)
                else:
                    report.line(outcome)
        if len(shown) > 1:
            _write(report, totals_text(shown))
