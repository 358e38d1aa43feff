"""Whether a sentence happens at all: the action scorer, the encoder and the video encoder together."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from vidsg_core.schemas.captions import Sentence
from vidsg_vision.backbones.video_encoder import embed_clip_phrases
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord
from vidsg_vision.locating.chances import action_chances
from vidsg_vision.locating.evidence import bank_sentences, sentence_bank, standardise

WINDOW_S = 3.0  # Each kind of evidence is averaged over this long.
MOST_CHUNKS = 3  # Subjects are followed only in the chunks that look most like the sentence, since that costs most.
# For each standard deviation above the bank's sentences, by either encoder, and for the log of the action's chance.
LOGITS_PER_UNIT = 0.36
BIAS = 0.705  # Even odds is where true sentences and false ones are best told apart.
LEAST_CHANCE = 0.001
UNKNOWN_CHANCE = 0.02  # where the action scorer has nothing to say
# Variation much smaller than these is noise.
ROOT_CHANCE_NOISE = 0.1
CLIP_NOISE = 0.2
CLIP_SUPPORT_WEIGHT = 0.5


class Presence(NamedTuple):
    chances: np.ndarray  # [T], that the sentence is true around each frame
    support: np.ndarray  # [T], evidence for spans, which is 0 where nothing was read


@cache
def _clip_bank() -> np.ndarray:
    return embed_clip_phrases(bank_sentences())


def presence_of(record: FeatureRecord, sentence: Sentence, embedding: np.ndarray) -> Presence:
    """`embedding` [D] is the encoder's of the sentence."""
    timeline, window = record.timeline(), max(round(WINDOW_S * record.fps), 1)

    def averaged(values: np.ndarray) -> np.ndarray:
        return uniform_filter1d(values, window, axis=0, mode="nearest")

    def standing(features: np.ndarray, text: np.ndarray, bank: np.ndarray) -> np.ndarray:
        ordinary = averaged(features @ bank.T)  # [T, B]
        return (averaged(features @ text) - ordinary.mean(axis=1)) / (ordinary.std(axis=1) + 1e-6)

    by_frames = standing(timeline.embeddings + timeline.person_embeddings, embedding, sentence_bank())
    by_clips, chances = by_frames.copy(), np.full_like(by_frames, UNKNOWN_CHANCE)
    support, [clip_text] = np.zeros_like(by_frames), embed_clip_phrases([sentence.text])
    for chunks in _likeliest_chunks(by_frames):
        frames = slice(chunks.start * CHUNK_FRAMES, chunks.stop * CHUNK_FRAMES)
        clips = np.stack([frame.clip_embedding for index in chunks for frame in record.chunk(index)])
        by_clips[frames] = standing(clips, clip_text, _clip_bank())
        support[frames] = CLIP_SUPPORT_WEIGHT * standardise(by_clips[frames], CLIP_NOISE)
        if (acted := action_chances(record, sentence.triplets, chunks)) is not None:
            chances[frames] = averaged(acted).clip(0)
            support[frames] += standardise(np.sqrt(acted), ROOT_CHANCE_NOISE)
    return Presence(expit(LOGITS_PER_UNIT * (by_frames + by_clips + np.log(chances + LEAST_CHANCE)) + BIAS), support)


def _likeliest_chunks(scores: np.ndarray) -> list[range]:
    """Runs of the chunks that hold the highest of `scores` [T]."""
    peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), CHUNK_FRAMES))
    chosen = np.sort(np.argsort(-peaks, kind="stable")[:MOST_CHUNKS])
    return [range(run[0], run[-1] + 1) for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)]
