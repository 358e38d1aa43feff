"""How strongly each frame shows each sentence."""

from functools import cache
from importlib.resources import files

import numpy as np

from vidsg_aligner.spans import FrameSpan
from vidsg_shared.features.record import FeatureRecord, Timeline
from vidsg_shared.networks.encoder import embed_phrases


@cache
def sentence_bank() -> np.ndarray:
    """Embeddings [B, D] of ordinary things that happen, which a sentence has to stand out from."""
    return embed_phrases((files(__package__) / "data" / "bank.txt").read_text().splitlines())


def frame_evidence(timeline: Timeline, embeddings: np.ndarray) -> np.ndarray:
    """[M, T], with any offset and scale."""
    directions = embeddings - sentence_bank().mean(axis=0)
    return directions @ timeline.embeddings.T + directions @ timeline.person_embeddings.T


def match_probability(record: FeatureRecord, embedding: np.ndarray, span: FrameSpan) -> float:
    """From 0 to 1: whether a span looks more like the sentence than like the bank's."""
    picture = record.timeline().embeddings[slice(*span)].mean(axis=0)
    ordinary = sentence_bank() @ picture
    return float(1 / (1 + np.exp(-2 * ((embedding @ picture - ordinary.mean()) / ordinary.std() - 1))))
