"""Answering a search: labels first, then how frames look, then one page of both."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from sqlalchemy import Connection, select
from starlette.concurrency import run_in_threadpool

from vidsg_core.errors import Unavailable
from vidsg_core.schemas.api.search import Evidence, SearchHit, SearchPart, SearchRequest, SearchResult, Sighting
from vidsg_core.schemas.graphs import Event
from vidsg_gateway.caller import Caller
from vidsg_gateway.search.events import EventFinder, score_of
from vidsg_gateway.search.query import Fit, Query, Reading, reader_for, stored_labels
from vidsg_gateway.search.ranking import Candidate, appearance_candidates, rank, weight_of
from vidsg_gateway.search.workers import ask, catch_up
from vidsg_platform.db.graphs import IN_VIEW, IS_CURRENT
from vidsg_platform.db.tables import GraphRow, IndexEntryRow, VideoRow
from vidsg_platform.db.videos import name_video
from vidsg_platform.jobs.steps import Step
from vidsg_platform.search.work import SHOWN, MatchResult, MatchWork, Moment

# This many of the labels' best hits are compared with their frames, whatever the page.
COMPARED_HITS = 100
MOST_OFFSET = 99_999  # the longest cursor


async def search(caller: Caller, request: SearchRequest) -> SearchResult:
    notes, indexing_job_id = await catch_up(caller) if request.q else ([], None)
    finder = await run_in_threadpool(_Search, caller, request)
    if work := await run_in_threadpool(finder.question):
        try:
            finder.answer = await ask(caller, Step.MATCH, work, MatchResult)
        except Unavailable as error:
            notes.append(f"Only labels were searched, and not how videos look. {error}")
    return await run_in_threadpool(finder.result, notes, indexing_job_id)


class _Search:
    """It holds no connection while it waits for a worker."""

    def __init__(self, caller: Caller, request: SearchRequest) -> None:
        self._caller, self._request = caller, request
        reader = reader_for(stored_labels(caller.database, caller.project))
        fields = (request.subject, request.predicate, request.object)
        self._query: Query = reader.read(request.q) if request.q else reader.read_fields(*fields)
        self._compared: list[Candidate] = []
        self.answer: MatchResult | None = None

    def question(self) -> MatchWork | None:
        indexed = select(IndexEntryRow.id).filter_by(project=self._caller.project).limit(1)
        with self._caller.database.engine.connect() as connection:
            if self._query.text is None:
                return None
            self._compared = list(islice(self._by_labels(connection), COMPARED_HITS))
            if connection.scalar(indexed) is None:
                return None
        moments = [Moment(one.video_id, one.start_s, one.end_s) for one in self._compared]
        return MatchWork(text=self._query.text, dataset=self._request.dataset, moments=moments)

    def result(self, notes: list[str], indexing_job_id: str | None) -> SearchResult:
        start = int(self._request.cursor or 0)
        end = start + self._request.limit
        with self._caller.database.engine.connect() as connection:
            page = list(islice(self._ranked(connection), start, end + 1))
            hits = _hits(connection, page[: self._request.limit])
        readings, nothing = self._query.readings, SearchPart(subjects=[], predicates=[], objects=[])
        return SearchResult(
            parts=readings[0].parts if readings else [nothing],
            unknown_words=self._query.unknown_words,
            hits=hits,
            next_cursor=str(end) if len(page) > self._request.limit and end <= MOST_OFFSET else None,
            notes=notes,
            indexing_job_id=indexing_job_id,
        )

    def _ranked(self, connection: Connection) -> Iterator[Candidate]:
        if self._query.text is None:
            return self._by_labels(connection)
        candidates = self._compared
        if self.answer:
            for candidate, likeness in zip(candidates, self.answer.likenesses, strict=True):
                candidate.likeness = likeness
            candidates = [*candidates, *self._by_appearance(connection, self.answer.moments)]
        if len(self._compared) < COMPARED_HITS:
            return rank(candidates, [])
        # Past those that were compared, nothing bears out a partial reading.
        compared_count = sum(candidate.fit is not Fit.PARTIAL for candidate in self._compared)
        return rank(candidates, islice(self._by_labels(connection, Fit.NEAR), compared_count, None))

    def _by_labels(self, connection: Connection, least_fit: Fit = Fit.PARTIAL) -> Iterator[Candidate]:
        finder = EventFinder(connection, self._caller.project, self._request)

        def candidates(reading: Reading) -> Iterator[Candidate]:
            for chain in finder.find(reading.parts):
                first, events = chain[0], [Event.model_validate(event._asdict()) for event in chain]
                end_s, score = max(event.end_s for event in events), weight_of(reading) * score_of(chain)
                yield Candidate(first.video_id, first.start_s, end_s, first.model, events, reading.fit, score)

        readings = [reading for reading in self._query.readings if reading.fit >= least_fit]
        merged = heapq.merge(*map(candidates, readings), key=lambda one: -one.label_score)
        return takewhile(lambda candidate: candidate.label_score >= self._request.min_score, merged)

    def _by_appearance(self, connection: Connection, moments: Sequence[Moment]) -> Iterator[Candidate]:
        """Search covers a video while it has a prediction."""
        request = self._request
        graphs = select(GraphRow.video_id, GraphRow.model).filter_by(kind="prediction").where(IS_CURRENT)
        graphs = graphs.where(GraphRow.video_id.in_({moment.video_id for moment in moments})).order_by(GraphRow.id)
        models = {row.video_id: row.model for row in connection.execute(graphs) if request.model in (None, row.model)}
        shortest_s, longest_s = (
            request.min_duration_s or 0,
            math.inf if request.max_duration_s is None else request.max_duration_s,
        )
        for candidate in appearance_candidates((one for one in moments if one.video_id in models), self._compared):
            candidate.model, duration_s = models[candidate.video_id], candidate.end_s - candidate.start_s
            if candidate.score >= request.min_score and shortest_s <= duration_s <= longest_s:
                yield candidate


def _hits(connection: Connection, candidates: Sequence[Candidate]) -> list[SearchHit]:
    videos = select(VideoRow.id, VideoRow.path, VideoRow.dataset)
    found = connection.execute(videos.where(VideoRow.id.in_({candidate.video_id for candidate in candidates})))
    by_id = {video.id: video for video in found}
    return [
        _hit(one, by_id[one.video_id].path, by_id[one.video_id].dataset) for one in candidates if one.video_id in by_id
    ]


def _hit(candidate: Candidate, path: str, dataset: str) -> SearchHit:
    events = [event for event in candidate.events if event.predicate != IN_VIEW]
    objects = [
        Sighting(id=seen.subject, label=seen.subject_label, start_s=seen.start_s, end_s=seen.end_s, score=seen.score)
        for seen in candidate.events
        if seen.predicate == IN_VIEW
    ]
    evidence: dict[Evidence, object] = {"event": events, "object": objects}
    evidence["appearance"] = (candidate.likeness or 0) >= SHOWN
    shown = candidate.events[0] if candidate.fit else candidate
    return SearchHit(
        video=name_video(candidate.video_id, path),
        dataset=dataset,
        model=candidate.model,
        start_s=candidate.start_s,
        end_s=candidate.end_s,
        score=candidate.score,
        events=events,
        objects=objects,
        matched=[kind for kind, found in evidence.items() if found],
        thumbnail_url=f"/v1/videos/{candidate.video_id}/frame?time_s={(shown.start_s + shown.end_s) / 2:.2f}",
    )
