from typing import Annotated

from typer import Argument, Option

from vidsg.cli.display import print_note
from vidsg.cli.flags import check_name
from vidsg.cli.session import run_async, session
from vidsg.inputs import list_videos
from vidsg_core.schemas.api.jobs import FailedVideo


@run_async
async def add(
    files: Annotated[list[str], Argument(help="Videos, manifests, folders, or zip and tar archives.")],
    dataset: Annotated[
        str, Option(metavar="NAME", callback=check_name, help="The data set, which is made if it is new.")
    ],
    caption: Annotated[list[str] | None, Option(metavar="TEXT", help="Describes each video. May be repeated.")] = None,
    captions: Annotated[str | None, Option(metavar="FILE", help="Subtitles, or a caption a line.")] = None,
    absent: Annotated[
        list[str] | None, Option(metavar="TEXT", help="What does not happen in any of them. May be repeated.")
    ] = None,
    replace_captions: Annotated[
        bool, Option("--replace-captions", help="What is given takes the place of a stored video's captions.")
    ] = False,
) -> None:
    """Store videos and their captions in a data set."""
    videos, added_ids = list_videos(files, merge=replace_captions), set()
    async with session() as (client, report):
        results = client.add_many(
            *videos,
            dataset=dataset,
            captions=caption or [],
            captions_file=captions,
            absent=absent or [],
            replace_captions=replace_captions,
        )
        async for result in report.bars.count(results, "adding", len(videos)):
            if isinstance(result, FailedVideo):
                report.fail(result)
                continue
            added_ids.add(result.id)
            if not report.readable:
                report.line(result)
        failed = f" Failed: {report.failures}." if report.failures else ""
        print_note(f"Added to {dataset}: {len(added_ids)}.{failed}")
