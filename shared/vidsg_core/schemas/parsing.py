from typing import Literal

from pydantic import Field

from vidsg_core.schemas.base import Options


class ParsingOptions(Options):
    """How captions become sentences and triplets."""

    parser: Literal["auto", "builtin", "llm"] = Field(
        "auto", description="`auto` is the LLM when one is configured, and the built-in parser otherwise."
    )
    segment: bool = Field(True, description="Split into ordered sentences; otherwise a caption stays whole.")
    coreference: bool = Field(True, description="Replace pronouns by what they stand for.")
    mapping: Literal["lexicon", "embeddings", "wordnet", "llm"] = Field(
        "lexicon", description="What finds the class of a word that the vocabulary does not have."
    )
    implied: bool = Field(True, description="With a vocabulary, add what follows: drinking from is holding.")
    votes: int = Field(1, ge=1, le=9, description="LLM parses of each caption; the majority's triplets stay.")
