import threading
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import Row, select

from vidsg_core.schemas.api.search import SearchHit, SearchPart, SearchRequest, SearchResult
from vidsg_core.schemas.graphs import Event
from vidsg_gateway.caller import Caller, CallerDep
from vidsg_gateway.search.events import Chain, EventFinder, score_of
from vidsg_platform.db.tables import GraphRow, SearchLabelRow, VideoRow
from vidsg_platform.db.videos import name_video

router = APIRouter(tags=["search"])

# The dictionaries load on first use, and searches that arrive together would each load them.
_reading = threading.Lock()


@router.get("/search")
def search(request: Annotated[SearchRequest, Query()], caller: CallerDep) -> SearchResult:
    """Find events among the stored predictions of the data sets' videos."""
    parts, unknown = _read_query(request, caller)
    with caller.database.engine.connect() as connection:
        chains = [] if unknown else EventFinder(connection, caller.project, request).find(parts)
        videos = select(GraphRow.id, GraphRow.model, GraphRow.video_id, VideoRow.path, VideoRow.dataset).join(VideoRow)
        sources = {
            row.id: row for row in connection.execute(videos.where(GraphRow.id.in_({c[0].graph_id for c in chains})))
        }
    hits = [_hit(chain, sources[chain[0].graph_id]) for chain in chains if chain[0].graph_id in sources]
    return SearchResult(parts=parts, unknown_words=unknown, hits=hits)


def _read_query(request: SearchRequest, caller: Caller) -> tuple[list[SearchPart], list[str]]:
    from vidsg_gateway.search.query import reader_for  # its dictionaries would slow every command's start

    with caller.database.engine.connect() as connection:
        labels = select(SearchLabelRow.role, SearchLabelRow.label).filter_by(project=caller.project)
        stored = frozenset((role, label) for role, label in connection.execute(labels))
    with _reading:
        if request.q:
            return reader_for(stored).read(request.q)
        part, unknown = reader_for(stored).read_fields(request.subject, request.predicate, request.object)
    return [part], unknown


def _hit(chain: Chain, source: Row) -> SearchHit:
    middle_s = (chain[0].start_s + chain[0].end_s) / 2
    return SearchHit(
        video=name_video(source.video_id, source.path),
        dataset=source.dataset,
        model=source.model,
        start_s=chain[0].start_s,
        end_s=max(event.end_s for event in chain),
        score=score_of(chain),
        events=[Event.model_validate(event._asdict()) for event in chain],
        thumbnail_url=f"/v1/videos/{source.video_id}/frame?time_s={middle_s:.2f}",
    )
