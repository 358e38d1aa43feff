from contextlib import aclosing
from typing import Annotated, Any

from rich.text import Text
from typer import Argument, Option

from vidsg.cli.display import clock, plain, print_note
from vidsg.cli.flags import FpsFlag, ModelFlag, VocabularyFlag
from vidsg.cli.session import run_async, session
from vidsg.given import load_zones
from vidsg_core.schemas.live import LiveEvent


@run_async
async def watch(
    source: Annotated[str, Argument(help="A camera's number, an RTSP or HTTP stream, a file, or - for a pipe.")],
    model: ModelFlag = None,
    vocabulary: VocabularyFlag = None,
    fps: FpsFlag = None,
    min_score: Annotated[float | None, Option(gt=0, le=1, help="Drop weaker relations and actions.")] = None,
    zones: Annotated[str | None, Option(metavar="FILE", help="Named parts of the picture, as JSON.")] = None,
) -> None:
    """Follow a live feed, and tell each event as it starts and ends."""
    settings: dict[str, Any] = {"model": model, "vocabulary": vocabulary, "fps": fps, "min_score": min_score}
    settings["zones"] = load_zones(zones) if zones else None
    async with session() as (client, report), aclosing(client.watch(source, on_note=print_note, **settings)) as updates:
        async for update in updates:
            if not report.readable:
                report.line(update)
            elif isinstance(update, LiveEvent):
                report.show(_event_view(update))


def _event_view(event: LiveEvent) -> Text:
    thing = " ".join(str(part) for part in (event.object_label, event.object) if part is not None)
    statement = f"{event.subject_label} {event.subject} {event.predicate} {thing}"
    if event.type == "event_started":
        return plain(f"{clock(event.start_s)}  starts  {statement}")
    return plain(f"{clock(event.end_s)}  ends    {statement}", "dim")
