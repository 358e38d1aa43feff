from typing import Annotated

from typer import Argument, Option

from vidsg.async_client import AsyncClient
from vidsg.cli.display import print_note
from vidsg.cli.flags import check_name
from vidsg.cli.session import run_async, session
from vidsg.inputs import LocalVideo, list_videos
from vidsg.many import for_each_video
from vidsg_core.schemas.api.jobs import FailedVideo, Job
from vidsg_core.schemas.api.videos import Video

_ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


@run_async
async def add(
    files: Annotated[list[str], Argument(help="Videos, manifests, folders, or zip and tar archives.")],
    dataset: Annotated[
        str, Option(metavar="NAME", callback=check_name, help="The data set, which is made if it is new.")
    ],
    caption: Annotated[list[str] | None, Option(metavar="TEXT", help="Describes each video. May be repeated.")] = None,
    captions: Annotated[str | None, Option(metavar="FILE", help="Subtitles, or a caption a line.")] = None,
) -> None:
    """Store videos and their captions in a data set."""
    videos = list_videos(files)
    added = 0
    async with session() as (client, report):

        async def upload(video: LocalVideo) -> list[Video | FailedVideo]:
            if not (isinstance(video, str) and video.lower().endswith(_ARCHIVE_ENDINGS)):
                return [await client.add(video, dataset=dataset, captions=caption or [], captions_file=captions)]
            items = client.outcomes(await client.start_batch(video, dataset=dataset))
            return [await _video_of(client, item) if isinstance(item, Job) else item async for item in items]

        async for outcome in report.bars.count(for_each_video(upload, videos, 1), "adding", len(videos)):
            for result in outcome if isinstance(outcome, list) else [outcome]:
                if isinstance(result, FailedVideo):
                    report.fail(result)
                    continue
                added += 1
                if not report.readable:
                    report.line(result)
        print_note(f"Added to {dataset}: {added}." + (f" Failed: {report.failures}." if report.failures else ""))


async def _video_of(client: AsyncClient, item: Job) -> Video:
    assert item.video and item.video.id
    return await client.video(item.video.id)
