"""What is known about a video's pseudo-labels besides their frames."""

from typing import Literal

from pydantic import BaseModel, Field

from vidsg_core.schemas.captions import Caption, PlacedSentence, Triplet
from vidsg_core.schemas.vocabulary import Vocabulary


class LabelNote(BaseModel):
    """Why the labels say less than the captions and corrections do."""

    kind: Literal["stale", "unreadable", "no_box", "lapsed"]
    message: str
    caption_index: int | None = Field(None, description="Counted as in the labels' sentences.")
    sentence: str | None = None
    triplet: Triplet | None = None


class Labelling(BaseModel):
    """What a stored set of labels was made from."""

    captions: list[Caption] | None = None  # None for labels made by vidsg 0.1
    vocabulary: str | Vocabulary | None = None  # a built-in one is kept by name
    # The corrected forms of sentences, which got boxes as well as the uncorrected ones.
    variants: list[PlacedSentence] = []
    notes: list[LabelNote] = []
