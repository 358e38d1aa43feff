from pydantic import BaseModel, Field

from vidsg_shared.schemas.api.jobs import JobVideo
from vidsg_shared.schemas.graphs import Event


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


class SearchResult(BaseModel):
    parts: list[SearchPart]
    unknown_words: list[str] = Field(description="Words that match no stored label, so nothing is found.")
    hits: list[SearchHit] = Field(description="Best first.")
