from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from vidsg_core.schemas.api.common import Name, Seconds
from vidsg_core.schemas.api.jobs import JobVideo
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.graphs import Event


class SearchFilters(Options):
    dataset: Name | None = None
    model: Name | None = None
    min_score: float = Field(0, ge=0, le=1)
    min_duration_s: Seconds | None = Field(None, description="Of each event.")
    max_duration_s: Seconds | None = None
    max_gap_s: Seconds = Field(60, description="In a sequence, from one event's end to the next one's start.")
    limit: int = Field(20, ge=1, le=1000)
    cursor: str = Field("", pattern="^[0-9]{0,5}$", description="The `next_cursor` of the page before.")


class SearchRequest(SearchFilters):
    q: str = Field("", max_length=500, examples=["someone sits down", "opening door then sitting on sofa"])
    subject: str = Field("", max_length=200, description="With `predicate` and `object`, in place of `q`.")
    predicate: str = Field("", max_length=200)
    object: str = Field("", max_length=200)

    @model_validator(mode="after")
    def _check_query(self) -> Self:
        if bool(self.q) == bool(self.subject or self.predicate or self.object):
            raise ValueError("give `q`, or any of `subject`, `predicate` and `object`")
        return self


Evidence = Literal["event", "object", "appearance"]


class Sighting(BaseModel):
    """When objects with one label are in view."""

    id: int = Field(description="Of the first of them.")
    label: str
    start_s: float
    end_s: float
    score: float


class SearchHit(BaseModel):
    video: JobVideo
    dataset: str
    model: str
    start_s: float
    end_s: float
    score: float = Field(description="The labels' score, raised where the frames look like the query too.")
    events: list[Event] = Field(description="One for each part of the query, in order; none if no event matched.")
    objects: list[Sighting] = []
    matched: list[Evidence] = Field([], description="What the hit rests on.")
    thumbnail_url: str


class SearchPart(BaseModel):
    """The stored labels that one part of a query was taken to mean. Null is left open."""

    subjects: list[str] | None
    predicates: list[str] | None
    objects: list[str] | None
    things: list[str] | None = Field(None, description="A noun on its own may be the subject or the object.")


class SearchResult(BaseModel):
    parts: list[SearchPart]
    unknown_words: list[str] = Field(description="Words that match no stored label, and are judged by appearance.")
    hits: list[SearchHit] = Field(description="Best first.")
    next_cursor: str | None = Field(None, description="Send it as `cursor` for the next page; null on the last.")
    notes: list[str] = Field([], description="Why hits may be missing, such as that videos are still being indexed.")
    indexing_job_id: str | None = Field(None, description="The job that is indexing earlier predictions, if one is.")


class SuggestionRequest(Options):
    q: str = Field("", max_length=500, description="What has been typed so far.")
    dataset: Name | None = None
    limit: int = Field(10, ge=1, le=100)


class Suggestion(BaseModel):
    text: str = Field(examples=["person holding cup"])
    kind: Literal["event", "object"]


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="Queries that find something, the strongest first.")
