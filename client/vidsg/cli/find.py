"""Finding when a sentence happens in one video."""

import asyncio
from contextlib import aclosing
from typing import Annotated

from pydantic import BaseModel, ValidationError
from typer import Argument, BadParameter, Option

from vidsg.cli.flags import FpsFlag, InFlightFlag, ModelFlag, OutputFlag, protect_inputs
from vidsg.cli.session import run_async, session
from vidsg.cli.views import spans_view
from vidsg.inputs import FilePath, ListedVideo, failure_of
from vidsg.locations import beside, read_text_bytes
from vidsg.many import DEFAULT_IN_FLIGHT, fail_alone, in_order
from vidsg_core.errors import InvalidInput
from vidsg_core.files.rows import json_rows
from vidsg_core.files.text import decode_text, describe_error, fold_key
from vidsg_core.schemas.api.jobs import FailedVideo
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.locate import DEFAULT_SPAN_COUNT, MAX_SPAN_COUNT, LocateResult
from vidsg_core.schemas.manifest import ManifestEntry


class Query(BaseModel):
    video: str
    sentence: str


class FailedQuery(FailedVideo):
    sentence: str


def read_queries(path: str) -> list[Query | FailedQuery]:
    text = decode_text(read_text_bytes(path), path)
    queries: list[Query | FailedQuery] = []
    for row in json_rows(text, path):
        fields = {fold_key(key): value for key, value in row.fields}
        try:
            queries.append(Query.model_validate(fields))
        except ValidationError as error:
            reason = InvalidInput(f"{path}, {row.place}: {row.fault or describe_error(error)}.")
            video, sentence = (str(fields.get(key) or "") for key in ("video", "sentence"))
            queries.append(FailedQuery(**dict(failure_of(video, reason)), sentence=sentence))
    if not queries:
        raise InvalidInput(f"{path} holds no queries.")
    return queries


@run_async
async def locate(
    file: Annotated[str | None, Argument(help="A video.")] = None,
    sentences: Annotated[list[str] | None, Argument(help="Each is located on its own.")] = None,
    queries_file: Annotated[
        str | None, Option("--from", metavar="FILE", help="JSON Lines with `video` and `sentence`.")
    ] = None,
    model: ModelFlag = None,
    spans: Annotated[int, Option(ge=1, le=MAX_SPAN_COUNT, help="The most spans a sentence.")] = DEFAULT_SPAN_COUNT,
    fps: FpsFlag = None,
    output: OutputFlag = None,
    in_flight: InFlightFlag = DEFAULT_IN_FLIGHT,
) -> None:
    """Find when a sentence happens in a video."""
    if queries_file and not file:
        queries = read_queries(queries_file)
    elif file and sentences and not queries_file:
        queries = [Query(video=file, sentence=sentence) for sentence in sentences]
    else:
        raise BadParameter("give a video and at least one sentence, or --from alone.")

    def file_of(query: Query) -> FilePath:
        return beside(queries_file, query.video) if queries_file else query.video

    protect_inputs(output, [queries_file, *(file_of(query) for query in queries if isinstance(query, Query))])

    async with session(output) as (client, report):
        uploads: dict[str, asyncio.Future[Video | FailedVideo]] = {}

        async def run(query: Query | FailedQuery) -> LocateResult | FailedQuery:
            if isinstance(query, FailedQuery):
                return query
            if query.video not in uploads:
                listed = ListedVideo(file_of(query), ManifestEntry.model_construct(video=query.video))
                uploads[query.video] = asyncio.ensure_future(fail_alone(lambda v: client.add(v, dataset=None), listed))
            outcome = await fail_alone(
                lambda video: client.locate(video, query.sentence, model=model, spans=spans, fps=fps),
                await uploads[query.video],
            )
            if isinstance(outcome, FailedVideo):
                return FailedQuery(**dict(outcome), sentence=query.sentence)
            return outcome

        async with aclosing(in_order(run, queries, in_flight)) as outcomes:
            async for outcome in report.bars.count(outcomes, "sentences", len(queries)):
                if isinstance(outcome, FailedQuery):
                    report.fail(outcome)
                else:
                    report.add(outcome, spans_view(outcome))
