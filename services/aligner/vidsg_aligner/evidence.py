"""How strongly each frame shows each sentence."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from vidsg_shared.features.record import Timeline
from vidsg_shared.networks.encoder import embed_phrases, embed_sentences


@cache
def sentence_bank() -> np.ndarray:
    """Embeddings [B, D] of ordinary things that happen, which a sentence has to stand out from."""
    return embed_phrases((files(__package__) / "data" / "bank.txt").read_text().splitlines())


def frame_evidence(timeline: Timeline, texts: Sequence[str]) -> np.ndarray:
    """[M, T], with any offset and scale."""
    directions = embed_sentences(texts) - sentence_bank().mean(axis=0)
    return directions @ timeline.embeddings.T + directions @ timeline.person_embeddings.T
