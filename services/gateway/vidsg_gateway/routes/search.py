from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import Row, select

from vidsg_gateway.caller import CallerDep
from vidsg_gateway.search.events import Chain, EventFinder, score_of
from vidsg_shared.db.tables import GraphRow, SearchLabelRow, VideoRow
from vidsg_shared.db.videos import name_video
from vidsg_shared.schemas.api.search import SearchHit, SearchRequest, SearchResult
from vidsg_shared.schemas.graphs import Event

router = APIRouter(tags=["search"])


@router.get("/search")
def search(request: Annotated[SearchRequest, Query()], caller: CallerDep) -> SearchResult:
    """Find events among the stored predictions of the data sets' videos."""
    from vidsg_gateway.search.query import reader_for  # its dictionaries would slow every command's start

    with caller.database.engine.connect() as connection:
        labels = select(SearchLabelRow.role, SearchLabelRow.label).filter_by(project=caller.project)
        reader = reader_for(frozenset((role, label) for role, label in connection.execute(labels)))
        if request.q:
            parts, unknown = reader.read(request.q)
        else:
            part, unknown = reader.read_fields(request.subject, request.predicate, request.object)
            parts = [part]
        chains = [] if unknown else EventFinder(connection, caller.project, request).find(parts)
        videos = select(GraphRow.id, GraphRow.model, GraphRow.video_id, VideoRow.path, VideoRow.dataset).join(VideoRow)
        sources = {
            row.id: row for row in connection.execute(videos.where(GraphRow.id.in_({c[0].graph_id for c in chains})))
        }
    hits = [_hit(chain, sources[chain[0].graph_id]) for chain in chains if chain[0].graph_id in sources]
    return SearchResult(parts=parts, unknown_words=unknown, hits=hits)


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
