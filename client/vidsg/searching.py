"""Asking about predictions: search and summaries."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypedDict, Unpack

from vidsg.inputs import VideoSource, video_form
from vidsg.many import DEFAULT_IN_FLIGHT, for_each_video
from vidsg.resources import Resources
from vidsg_core.errors import Conflict, VidsgError
from vidsg_core.schemas.api.jobs import FailedVideo
from vidsg_core.schemas.api.search import SearchResult, Suggestion, Suggestions
from vidsg_core.schemas.api.summary import Summaries, VideoActivities
from vidsg_core.schemas.api.videos import Video


class SearchFilters(TypedDict, total=False):
    subject: str | None
    predicate: str | None
    object: str | None
    dataset: str | None
    model: str | None
    min_score: float | None
    min_duration_s: float | None
    max_duration_s: float | None
    max_gap_s: float | None
    limit: int | None
    cursor: str | None  # the `next_cursor` of the page before


class SummaryOptions(TypedDict, total=False):
    activities: Sequence[str] | None  # in plain words; with none, all that the events name
    model: str | None
    min_score: float | None


class Searching(Resources):
    async def search(self, query: str | None = None, **filters: Unpack[SearchFilters]) -> SearchResult:
        """A page of moments from the data sets' predicted videos, for any words: "someone sits down"."""
        params = {"q": query, **filters}
        result = await self._connection.call(SearchResult, "GET", "/v1/search", params=params)
        if result.indexing_job_id and self.url is None:  # No worker would go on with it after this process.
            with suppress(VidsgError):  # The next answer has a note.
                await self.wait(await self.job(result.indexing_job_id))
            result = await self._connection.call(SearchResult, "GET", "/v1/search", params=params)
        return result

    async def suggestions(self, typed: str = "", *, dataset: str | None = None, limit: int = 10) -> list[Suggestion]:
        """Queries that find something, with the words typed so far."""
        params = {"q": typed, "dataset": dataset, "limit": limit}
        return (await self._connection.call(Suggestions, "GET", "/v1/search/suggestions", params=params)).suggestions

    async def summary(self, video: VideoSource, **options: Unpack[SummaryOptions]) -> VideoActivities:
        """Each activity's spans, count and total time. The video is predicted, unless its prediction is stored."""
        if isinstance(video, Video) and (stored := (await self._summaries(options, video_id=video.id)).items):
            return stored[0]
        async with video_form(video, model=options.get("model")) as form:
            job = await self._connection.submit("/v1/predict", **form)
        predicted = (await self.wait(job)).video
        if predicted and (made := (await self._summaries(options, video_id=predicted.id)).items):
            return made[0]
        raise Conflict("The stored prediction has other settings, and its features are gone. Predict it again.")

    def summary_many(
        self, videos: Iterable[VideoSource], *, in_flight: int = DEFAULT_IN_FLIGHT, **options: Unpack[SummaryOptions]
    ) -> AsyncGenerator[VideoActivities | FailedVideo, None]:
        """In the order given. A bad file fails alone."""
        return for_each_video(lambda video: self.summary(video, **options), videos, in_flight)

    async def summary_dataset(
        self, dataset: str, **options: Unpack[SummaryOptions]
    ) -> AsyncGenerator[VideoActivities | FailedVideo, None]:
        """Of each video in the order of adding. Those with no prediction get one, which is kept."""
        cursor = None
        while True:
            page = await self._summaries(options, dataset=dataset, cursor=cursor)
            missing = [await self.video(video.id) for video in page.unpredicted if video.id]
            outcomes: dict[str, VideoActivities | FailedVideo] = {item.video.id: item for item in page.items}
            made = [outcome async for outcome in self.summary_many(missing, **options)]
            outcomes |= zip((video.id for video in missing), made, strict=True)
            for video_id in sorted(outcomes):
                yield outcomes[video_id]
            if (cursor := page.next_cursor) is None:
                return

    async def _summaries(self, options: SummaryOptions, **videos: Any) -> Summaries:
        activities = options.get("activities") or []
        params = {"activity": [activities] if isinstance(activities, str) else list(activities), **videos}
        params |= {"model": options.get("model"), "min_score": options.get("min_score")}
        return await self._connection.call(Summaries, "GET", "/v1/summary", params=params)
