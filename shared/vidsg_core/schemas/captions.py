"""Captions, and the sentences and triplets that are read from them."""

from typing import NamedTuple

from pydantic import BaseModel, Field


class Caption(BaseModel):
    """Describes the whole video, unless it has times."""

    text: str
    start_s: float | None = None
    end_s: float | None = None
    model_written: bool = False


class Triplet(NamedTuple):
    subject: str
    predicate: str
    object: str | None  # None for an action that takes none


class Sentence(BaseModel):
    text: str
    triplets: list[Triplet]
    simultaneous: bool = Field(False, description="It happens during the previous sentence, not after it.")
    unmapped: list[str] = Field([], description="Words whose triplets were dropped: the vocabulary lacks them.")


class ParsedCaption(BaseModel):
    sentences: list[Sentence] = Field(description="In the order in which they happen.")
    problem: str | None = Field(None, description="Why the caption gave no triplet, and what to do about it.")
    unreadable: bool = Field(False, description="It could not be read at all, as against saying nothing of use.")


class ParsedCaptions(BaseModel):
    captions: list[ParsedCaption]
    counts: dict[str, int] = Field(description="Sentences, triplets, unreadable captions, LLM tokens and so on.")


class PlacedSentence(Sentence):
    """A sentence with its half-open span of time, which is null where it could not be placed."""

    caption_index: int = Field(0, description="Which of the video's captions it comes from.")
    start_s: float | None = None
    end_s: float | None = None
    is_timed: bool = Field(False, description="Its caption had times, or a correction set them.")
