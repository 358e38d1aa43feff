"""Finding moments across data sets."""

from typing import Annotated

from rich.console import RenderableType
from rich.text import Text
from typer import Argument, Option

from vidsg.cli.display import clock, plain, print_note, table
from vidsg.cli.flags import ModelFlag
from vidsg.cli.session import run_async, session
from vidsg.cli.views import event_text
from vidsg_core.schemas.api.search import SearchHit, SearchResult


def _evidence_text(hit: SearchHit) -> Text:
    found = [Text(", then ").join(map(event_text, hit.events))] if hit.events else []
    found += [plain(f"{seen.label} in view") for seen in hit.objects]
    return Text("; ").join(found + ([plain("looks like it", "dim")] if "appearance" in hit.matched else []))


def search_view(result: SearchResult) -> RenderableType:
    rows = [
        (
            hit.dataset,
            hit.video.path,
            clock(hit.start_s),
            clock(hit.end_s),
            _evidence_text(hit),
            f"{hit.score:.2f}",
            hit.model,
        )
        for hit in result.hits
    ]
    empty = "Nothing was found. Search covers what `vidsg predict --dataset NAME` has stored."
    return table(["data set", "video", ">from", ">to", "found", ">score", "model"], rows, empty)


@run_async
async def search(
    query: Annotated[list[str] | None, Argument(help='Any words, such as "someone sits down" or "tofu".')] = None,
    subject: Annotated[str | None, Option(help="In place of a query: who acts.")] = None,
    predicate: Annotated[str | None, Option(help="In place of a query: the relation.")] = None,
    object: Annotated[str | None, Option(help="In place of a query: what is acted on.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this data set.")] = None,
    model: ModelFlag = None,
    min_score: Annotated[float | None, Option(ge=0, le=1, help="Drop weaker events.")] = None,
    min_duration: Annotated[float | None, Option(ge=0, metavar="SECONDS", help="Drop shorter events.")] = None,
    max_duration: Annotated[float | None, Option(ge=0, metavar="SECONDS", help="Drop longer events.")] = None,
    max_gap: Annotated[float | None, Option(ge=0, metavar="SECONDS", help="Between a sequence's events.")] = None,
    limit: Annotated[int | None, Option(ge=1, help="The most results.")] = None,
    cursor: Annotated[str | None, Option(help="Go on from where an earlier search stopped.")] = None,
) -> None:
    """Find moments in the predicted videos of data sets."""
    async with session() as (client, report):
        result = await client.search(
            " ".join(query) if query else None,
            subject=subject,
            predicate=predicate,
            object=object,
            dataset=dataset,
            model=model,
            min_score=min_score,
            min_duration_s=min_duration,
            max_duration_s=max_duration,
            max_gap_s=max_gap,
            limit=limit,
            cursor=cursor,
        )
        report.add_all(result.hits, search_view(result))
        for note in result.notes:
            print_note(note)
        if result.unknown_words and not result.hits:
            print_note(f"Nothing stored has a label like: {', '.join(result.unknown_words)}.")
        if result.next_cursor:
            print_note(f"There are more: add --cursor {result.next_cursor}.")
