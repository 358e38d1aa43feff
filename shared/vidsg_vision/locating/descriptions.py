"""What a multimodal model wrote about a video's frames, kept beside the video's features."""

import hashlib
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from vidsg_vision.features.record import FeatureRecord

# Under this name a job tells its later steps whose descriptions to read.
WRITER_FILE = "description-writer"


class FrameDescriptions(BaseModel):
    writer: str = Field("", description="The model and its settings. Each writer's descriptions are kept apart.")
    texts: dict[int, list[str]] = Field({}, description="By frame number.")
    prompts: dict[int, list[str]] = Field({}, description="What each of the texts answers.")

    @classmethod
    def load(cls, record: FeatureRecord, writer: str = "") -> Self:
        if not record.storage.exists(_key(record, writer)):
            return cls(writer=writer)
        return cls.model_validate_json(record.storage.read(_key(record, writer)))

    def save(self, record: FeatureRecord) -> None:
        record.storage.write(_key(record, self.writer), self.model_dump_json().encode())


def most_alike(embeddings: np.ndarray, frames: list[int]) -> np.ndarray:
    """For every frame [T], which of its two neighbours among the sorted `frames` stands for it."""
    chosen = np.array(frames)
    following = np.searchsorted(chosen, np.arange(len(embeddings)))
    before, after = chosen[np.maximum(following - 1, 0)], chosen[np.minimum(following, len(chosen) - 1)]
    lead = np.einsum("td,td->t", embeddings, embeddings[before] - embeddings[after])
    return np.where(lead > 0, before, after)


def _key(record: FeatureRecord, writer: str) -> str:
    return f"{record.prefix}/descriptions-{hashlib.sha256(writer.encode()).hexdigest()[:16]}.json"
