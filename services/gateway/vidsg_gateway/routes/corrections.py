from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Body, Path
from sqlalchemy import delete, select

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.schemas.api.common import Page
from vidsg_core.schemas.api.corrections import BoxCorrection, Change, Correction, EventCorrection, SpanCorrection
from vidsg_gateway.caller import Caller, CallerDep, PagingDep, VideoDep
from vidsg_platform.db.graphs import current_graph
from vidsg_platform.db.labels import CorrectedLabels, read_corrections
from vidsg_platform.db.tables import CorrectionRow, VideoRow

router = APIRouter(prefix="/videos/{video_id}/corrections", tags=["corrections"])

OVERRUN_S = 1.0  # An end that was rounded up to a whole second is no mistake.
_NOT_YET_STORED = 2**31  # an id after every stored one
_EXAMPLE = {"kind": "triplet", "triplet": ["person", "holding", "cup"], "replacement": ["person", "washing", "cup"]}


@router.post("", status_code=201)
def add_correction(
    video: VideoDep, change: Annotated[Change, Body(examples=[_EXAMPLE])], caller: CallerDep
) -> Correction:
    """Reject or fix a triplet, a span or a box, draw a missing box, or say that an event is false.

    The labels show it at once, and later trainings use it. Drawing a box and denying an event need no labels.
    """
    _check_times(video, change)
    correction = Correction(id=_NOT_YET_STORED, change=change, created_at=datetime.now(UTC))
    if labels := _labels_of(caller, video):
        labels.check_applies(correction)
    elif not isinstance(change, EventCorrection) and not (isinstance(change, BoxCorrection) and change.box is None):
        raise NotFound(f"{video.path} has no pseudo-labels to correct yet.")
    with caller.database.session() as session:
        row = CorrectionRow(video_id=video.id, change=change.model_dump(mode="json"))
        session.add(row)
        session.flush()
        correction = Correction.model_validate(row, from_attributes=True)
    return _marked(correction, _labels_of(caller, video))


@router.get("")
def list_corrections(video: VideoDep, caller: CallerDep, paging: PagingDep) -> Page[Correction]:
    """In the order in which they apply."""
    with caller.database.session() as session:
        page = paging.read(
            session,
            select(CorrectionRow).filter_by(video_id=video.id),
            CorrectionRow.id,
            lambda rows: [Correction.model_validate(row, from_attributes=True) for row, _ in rows],
        )
    labels = _labels_of(caller, video)
    page.items = [_marked(correction, labels) for correction in page.items]
    return page


@router.delete("/{correction_id}", status_code=204)
def delete_correction(video: VideoDep, correction_id: Annotated[int, Path(ge=1, lt=2**31)], caller: CallerDep) -> None:
    """The labels are restored at once."""
    found = delete(CorrectionRow).filter_by(id=correction_id, video_id=video.id).returning(CorrectionRow.id)
    with caller.database.session() as session:
        if session.scalar(found) is None:
            raise NotFound(f"{video.path} has no correction {correction_id}.")


def _labels_of(caller: Caller, video: VideoRow) -> CorrectedLabels | None:
    with caller.database.session() as session:
        graph = current_graph(session, video.id, "labels")
        corrections = read_corrections(session, [video.id])[video.id]
    return CorrectedLabels(caller.database, graph, corrections) if graph else None


def _marked(correction: Correction, labels: CorrectedLabels | None) -> Correction:
    reason = labels.lapses.get(correction.id) if labels else None
    return correction.model_copy(update={"lapsed": reason is not None, "lapse_reason": reason})


def _check_times(video: VideoRow, change: Change) -> None:
    if isinstance(change, BoxCorrection):
        start_s = end_s = change.time_s
    elif isinstance(change, EventCorrection):
        start_s, end_s = change.start_s, change.end_s
    elif isinstance(change, SpanCorrection) and change.replacement:
        start_s, end_s = change.replacement
    else:
        return
    duration_s = 0 if video.content.is_still else video.content.duration_s
    if duration_s is not None and (start_s >= duration_s > 0 or start_s > duration_s or end_s > duration_s + OVERRUN_S):
        raise InvalidInput(f"{video.path} ends at {duration_s:g} s, and the correction reaches to {end_s:g} s.")
