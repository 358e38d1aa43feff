"""What is read from captions."""

from typing import Annotated

from pydantic import BaseModel
from typer import Argument

from vidsg.cli.display import clock, print_error, table
from vidsg.cli.flags import (
    SetFlag,
    VocabularyFlag,
    nest_settings,
)
from vidsg.cli.session import Report, run_async, session
from vidsg.cli.views import caption_view
from vidsg.inputs import open_file
from vidsg_core.schemas.captions import Caption


class CaptionFile(BaseModel):
    captions: list[Caption]


@run_async
async def parse(
    captions: Annotated[list[str], Argument(help="Each is read on its own.")],
    vocabulary: VocabularyFlag = None,
    assignments: SetFlag = None,
) -> None:
    """Split captions into ordered sentences and triplets."""
    async with session() as (client, report):
        results = await client.parse(*captions, **nest_settings({"vocabulary": vocabulary}, assignments))
        for text, parsed in zip(captions, results, strict=True):
            report.add(parsed, caption_view(text, parsed))
            if parsed.problem:
                report.failures += parsed.unreadable
                print_error(parsed.problem)


def captions(
    file: Annotated[str, Argument(help="Subtitles, a caption a line, or a video with subtitles.")],
) -> None:
    """Show what is read from a caption file."""
    from vidsg_media.subtitles import read_captions

    with open_file(file) as opened:
        found = read_captions(opened, file)
    rows = [(clock(caption.start_s), clock(caption.end_s), caption.text) for caption in found]
    Report().add(CaptionFile(captions=found), table([">from", ">to", "text"], rows, "It has no captions."))
