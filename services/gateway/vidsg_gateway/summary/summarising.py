"""Answering a request for summaries, from stored predictions."""

from collections import defaultdict

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from vidsg_core.errors import NotFound
from vidsg_core.schemas.api.summary import Summaries, SummaryRequest, VideoActivities
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.summary_text import video_text
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_gateway.caller import Caller
from vidsg_gateway.search.query import reader_for, stored_labels
from vidsg_gateway.search.workers import ask
from vidsg_gateway.summary.activities import Prediction
from vidsg_platform.db.graphs import current_graph, read_events
from vidsg_platform.db.models import find_model
from vidsg_platform.db.results import summarise_video
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.db.videos import find_video, name_video
from vidsg_platform.jobs.steps import Step
from vidsg_platform.search.work import ActivitiesResult, ActivitiesWork, Moment


async def summarise(caller: Caller, request: SummaryRequest) -> Summaries:
    page = await run_in_threadpool(_Page, caller, request)
    work = await run_in_threadpool(page.question)
    answer = await ask(caller, Step.MATCH_ACTIVITIES, work, ActivitiesResult) if work.texts else None
    return await run_in_threadpool(page.summaries, answer)


class _Page:
    def __init__(self, caller: Caller, request: SummaryRequest) -> None:
        with caller.database.session() as session:
            if request.video_id is not None:
                videos = [find_video(session, caller.project, request.video_id)]
            else:
                listed = select(VideoRow).filter_by(project=caller.project, dataset=request.dataset)
                listed = listed.where(VideoRow.id > request.cursor).order_by(VideoRow.id).limit(request.limit + 1)
                videos = list(session.scalars(listed))
            if not (videos or request.cursor):
                raise NotFound(f"There is no data set named {request.dataset!r}.")
            find_model(session, caller.project, request.model, "graph")
            self._videos = videos[: request.limit]
            graphs = [current_graph(session, video.id, "prediction", request.model) for video in self._videos]
        self._next_cursor = self._videos[-1].id if len(videos) > request.limit else None
        self._predictions = {
            graph.video_id: Prediction(
                caller.database,
                graph,
                [event for event in read_events(caller.database, graph.id) if event.score >= request.min_score],
            )
            for graph in graphs
            if graph
        }
        reader = (
            reader_for(stored_labels(caller.database, caller.project) | self._labels()) if request.activity else None
        )
        self._queries = {text: reader.read_activity(text) for text in request.activity} if reader else {}

    def _labels(self) -> frozenset[tuple[str, str]]:
        """What the model could have said, as well as what it has."""
        general = builtin_vocabulary("general")
        events = [event for prediction in self._predictions.values() for event in prediction.events]
        things = {*general.objects, *(label for e in events for label in (e.subject_label, e.object_label) if label)}
        verbs = {*general.family_of, *(event.predicate for event in events)}
        return frozenset([*(("object", label) for label in things), *(("predicate", label) for label in verbs)])

    def question(self) -> ActivitiesWork:
        needs = [
            (text, one.graph)
            for text, query in self._queries.items()
            for one in self._predictions.values()
            if one.needs_frames(query)
        ]
        return ActivitiesWork(
            texts=sorted({text for text, _ in needs}),
            fps_by_video={graph.video_id: graph.fps or DEFAULT_FPS for _, graph in needs},
        )

    def summaries(self, answer: ActivitiesResult | None) -> Summaries:
        plausible: defaultdict[tuple[str, str], list[Moment]] = defaultdict(list)
        for text, moments in answer.moments.items() if answer else ():
            for moment in moments:
                plausible[text, moment.video_id].append(moment)
        page = Summaries(items=[], next_cursor=self._next_cursor)
        for video in self._videos:
            prediction = self._predictions.get(video.id)
            if prediction is None or (answer and video.id in answer.unseen_video_ids):
                page.unpredicted.append(name_video(video.id, video.path))
                continue
            asked = [
                prediction.activity(text, query, plausible[text, video.id]) for text, query in self._queries.items()
            ]
            activities, about = asked or prediction.every_activity(), summarise_video(video, prediction.graph.summary)
            text = video_text(about, activities)
            page.items.append(
                VideoActivities(video=about, model=prediction.graph.model, activities=activities, text=text)
            )
        return page
