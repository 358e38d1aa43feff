"""How strongly each frame shows a sentence. Evidence is an array [T] with a mean of 0 and a spread near 1."""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vidsg_core.schemas.captions import Sentence
from vidsg_vision.backbones.encoder import embed_phrases
from vidsg_vision.features.record import Timeline
from vidsg_vision.locating.aspect import is_about_a_person

CHANGE_S = 1.5  # The scale at which a change is measured.
OTHER_SCENE = (0.08, 0.11)  # A similarity this far below the best frame's is maybe, and surely, another scene.
# Variation much smaller than these is noise, and is not scaled up to look like evidence.
SIMILARITY_NOISE = 0.005
CHANGE_NOISE_PER_S = 0.05
BOX_NOISE_PER_S = 0.005
SHARE_NOISE = 0.05


def bank_sentences() -> list[str]:
    return (files(__package__) / "data" / "bank.txt").read_text().splitlines()


@cache
def sentence_bank() -> np.ndarray:
    """Embeddings [B, D] of ordinary things that happen, which a sentence has to stand out from."""
    return embed_phrases(bank_sentences())


def likeness(timeline: Timeline, sentence: Sentence, embedding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much more each frame looks like the sentence than like the bank's, and how surely, from 0 to 1, it
    shows something else."""
    direction = embedding - sentence_bank().mean(axis=0)
    similarity = timeline.embeddings @ direction
    in_view = np.zeros_like(similarity)
    if is_about_a_person(sentence):
        similarity = (similarity + 2 * (timeline.person_embeddings @ direction)) / 3
        in_view = timeline.person_boxes.max(axis=1) > 0
    unlike = np.interp(similarity.max() - similarity, OTHER_SCENE, (0, 1))
    return standardise(similarity, SIMILARITY_NOISE) + 2 * (in_view - in_view.mean()), unlike


def change(timeline: Timeline, sentence: Sentence, aspect: str, alike: np.ndarray, fps: float) -> np.ndarray:
    """Where a brief action happens. Opening and closing look the same; what comes before and after does not."""

    def per_second(values: np.ndarray) -> np.ndarray:
        return fps * gaussian_filter1d(values, max(CHANGE_S * fps, 0.5), axis=0, order=1, mode="nearest")

    trend = per_second(alike)
    if aspect in ("gain", "loss"):
        return standardise(trend if aspect == "gain" else -trend, CHANGE_NOISE_PER_S) / 2
    evidence = standardise(np.abs(trend), CHANGE_NOISE_PER_S) / 2
    seen = np.flatnonzero(timeline.person_boxes.any(axis=1))
    if aspect == "brief" or not len(seen) or not is_about_a_person(sentence):
        return evidence + standardise(np.sqrt(timeline.motion), SHARE_NOISE) / 4
    edges = [np.interp(np.arange(len(alike)), seen, edge) for edge in timeline.person_boxes[seen].T]
    speeds = per_second(np.stack(edges, axis=1))  # [T, 4]
    movement = {"rise": -speeds[:, 1], "sink": speeds[:, 1], "travel": np.abs(speeds).sum(axis=1)}[aspect]
    return evidence + standardise(movement, BOX_NOISE_PER_S)


def standardise(values: np.ndarray, noise: float) -> np.ndarray:
    return (values - values.mean()) / np.hypot(values.std(), noise)
