from typing import Annotated

from fastapi import APIRouter, Body, Path
from sqlalchemy import delete, select

from vidsg_core.errors import NotFound
from vidsg_core.schemas.api.common import Page
from vidsg_core.schemas.api.corrections import Change, Correction
from vidsg_gateway.caller import CallerDep, PagingDep, VideoDep
from vidsg_platform.db.graphs import current_graph
from vidsg_platform.db.labels import CorrectedLabels, read_corrections
from vidsg_platform.db.tables import CorrectionRow

router = APIRouter(prefix="/videos/{video_id}/corrections", tags=["corrections"])

_EXAMPLE = {"kind": "triplet", "triplet": ["person", "holding", "cup"], "replacement": ["person", "washing", "cup"]}


@router.post("", status_code=201)
def add_correction(
    video: VideoDep, change: Annotated[Change, Body(examples=[_EXAMPLE])], caller: CallerDep
) -> Correction:
    """Reject or fix a triplet, a span or a box. The labels show it at once, and later trainings use it."""
    with caller.database.session() as session:
        graph = current_graph(session, video.id, "labels")
        earlier = read_corrections(session, [video.id])[video.id]
    if graph is None:
        raise NotFound(f"{video.path} has no pseudo-labels to correct yet.")
    CorrectedLabels(caller.database, graph, earlier).check_applies(change)
    with caller.database.session() as session:
        row = CorrectionRow(video_id=video.id, change=change.model_dump(mode="json"))
        session.add(row)
        session.flush()
        return Correction.model_validate(row, from_attributes=True)


@router.get("")
def list_corrections(video: VideoDep, caller: CallerDep, paging: PagingDep) -> Page[Correction]:
    """In the order in which they apply."""
    with caller.database.session() as session:
        return paging.read(
            session,
            select(CorrectionRow).filter_by(video_id=video.id),
            CorrectionRow.id,
            lambda rows: [Correction.model_validate(row, from_attributes=True) for row, _ in rows],
        )


@router.delete("/{correction_id}", status_code=204)
def delete_correction(video: VideoDep, correction_id: Annotated[int, Path(ge=1, lt=2**31)], caller: CallerDep) -> None:
    """If labelling has taken it in already, the labels change at the next labelling."""
    found = delete(CorrectionRow).filter_by(id=correction_id, video_id=video.id).returning(CorrectionRow.id)
    with caller.database.session() as session:
        if session.scalar(found) is None:
            raise NotFound(f"{video.path} has no correction {correction_id}.")
