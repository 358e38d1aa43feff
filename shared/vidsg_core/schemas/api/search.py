from typing import Self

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


class SearchRequest(SearchFilters):
    q: str = Field("", max_length=500, examples=["person holding cup", "opening door then sitting on sofa"])
    subject: str = Field("", max_length=200, description="With `predicate` and `object`, in place of `q`.")
    predicate: str = Field("", max_length=200)
    object: str = Field("", max_length=200)

    @model_validator(mode="after")
    def _check_query(self) -> Self:
        if bool(self.q) == bool(self.subject or self.predicate or self.object):
            raise ValueError("give `q`, or any of `subject`, `predicate` and `object`")
        return self


class SearchHit(BaseModel):
    video: JobVideo
    dataset: str
    model: str
    start_s: float
    end_s: float
    score: float = Field(description="That of the weakest event.")
    events: list[Event] = Field(description="One for each part of the query, in order.")
    thumbnail_url: str


class SearchPart(BaseModel):
    """The stored labels that one part of a query was taken to mean. Null is left open."""

    subjects: list[str] | None
    predicates: list[str] | None
    objects: list[str] | None
    things: list[str] | None = Field(None, description="A noun on its own may be the subject or the object.")


class SearchResult(BaseModel):
    parts: list[SearchPart]
    unknown_words: list[str] = Field(description="Words that match no stored label, so nothing is found.")
    hits: list[SearchHit] = Field(description="Best first.")
