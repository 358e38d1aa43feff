"""How much a segment looks like some words, on one scale for all words and all videos."""

from functools import cache

import numpy as np
from scipy.special import expit, logsumexp

from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.encoder import embed_things
from vidsg_vision.locating.evidence import sentence_bank

TEMPERATURE = 0.01
# The lead at which words are as likely shown as not, and the change in it that is worth one logit.
EVEN_LEAD, LEAD_PER_LOGIT = 0.04, 0.014


@cache
def _rivals() -> np.ndarray:
    """Embeddings [R, D] of other things that a picture may show."""
    return np.concatenate([sentence_bank(), embed_things(knowledge().things)])


def direction_of(text: np.ndarray) -> np.ndarray:
    """What sets a text's embedding [D] apart from an ordinary sentence's."""
    return text - sentence_bank().mean(axis=0)


def likeness_of(texts: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Embeddings [M, D] and [N, D] -> [M, N], from 0 to 1.

    A plain cosine is high for some pictures whatever the words. So words must lead ordinary sentences, and come
    near the best of their rivals: a guitar leads the ordinary for "violin" too, but "guitar" beats it.
    """
    best_rival = TEMPERATURE * logsumexp(_rivals() @ segments.T / TEMPERATURE, axis=0)  # [N]
    lead = (direction_of(texts) @ segments.T + texts @ segments.T - best_rival) / 2
    return expit((lead - EVEN_LEAD) / LEAD_PER_LOGIT)
