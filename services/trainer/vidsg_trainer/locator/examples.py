"""Video-sentence pairs, with the frame descriptions and matching scores that EtC adds to them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from vidsg_core.schemas.captions import Caption, PlacedSentence
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_vision.backbones.encoder import embed_sentences
from vidsg_vision.backbones.words import embed_words
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.descriptions import FrameDescriptions, most_alike
from vidsg_vision.locating.inputs import clip_features, resample, split_words


@dataclass(frozen=True)
class LocatorVideo:
    """A sentence's span serves only to choose its window of a long video."""

    id: str
    record: FeatureRecord
    sentences: list[PlacedSentence]
    captions: Sequence[Caption] = ()  # Their times, if they have any, serve to assess the locator.
    described_by: str = ""  # whose frame descriptions to read

    @cached_property
    def _embeddings(self) -> dict[str, np.ndarray]:
        texts = list(dict.fromkeys(sentence.text for sentence in self.sentences))
        return dict(zip(texts, embed_sentences(texts), strict=True))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[M, D] for some of its sentences, each of which is encoded once."""
        return np.stack([self._embeddings[text] for text in texts])


@dataclass(frozen=True)
class Example:
    text: str
    features: Tensor  # [at most C, clip size]; the sentences of a short video share it
    descriptions: list[list[str]]  # For each of the C clips; empty when the video is not described
    frame_scores: Tensor  # [C], the paper's QFM
    description_scores: Tensor  # [C], the paper's QDM


def video_examples(video: LocatorVideo, options: LocatorTrainingOptions) -> Iterator[Example]:
    """None for a single picture, which has no time to learn from."""
    timeline = video.record.timeline()
    frame_count, window = len(timeline.times_s), round(options.window_s * video.record.fps)
    sentences = [sentence for sentence in video.sentences if split_words(sentence.text)]
    if frame_count < 2 or not sentences:
        return
    texts = [sentence.text for sentence in sentences]
    frame_scores = video.embed(texts) @ timeline.embeddings.T  # [M, T]
    described, description_scores = _match_descriptions(video, texts)

    features: dict[int, Tensor] = {}
    for index, sentence in enumerate(sentences):
        first = _window_start(sentence, video.record.fps, window, frame_count)
        if first is None:
            continue
        frames = slice(first, first + window)
        if first not in features:
            embeddings = timeline.embeddings[frames], timeline.person_embeddings[frames]
            features[first] = clip_features(*embeddings, options.clips).half()
        scores = torch.tensor(np.stack([frame_scores[index, frames], description_scores[index, frames]]))
        by_frame, by_description = resample(scores.float().T, options.clips).T
        inside = described[frames]
        middles = ((np.arange(options.clips) + 0.5) / options.clips * len(inside)).astype(int)
        descriptions = [inside[middle] for middle in middles] if inside else []
        yield Example(sentence.text, features[first], descriptions, by_frame, by_description)


def _match_descriptions(video: LocatorVideo, texts: list[str]) -> tuple[list[list[str]], np.ndarray]:
    """Each frame's descriptions, and their mean similarity to each sentence [M, T]."""
    record, written = video.record, FrameDescriptions.load(video.record, video.described_by).texts
    if not written:
        return [], np.zeros((len(texts), record.summary.frame_count))
    stand_ins = most_alike(record.timeline().embeddings, sorted(written)).tolist()
    meanings = {frame: embed_words(descriptions).mean(axis=0) for frame, descriptions in written.items()}
    scores = embed_words(texts) @ np.stack([meanings[frame] for frame in stand_ins], axis=1)
    return [written[frame] for frame in stand_ins], scores


def _window_start(sentence: PlacedSentence, fps: float, window: int, frame_count: int) -> int | None:
    if frame_count <= window:
        return 0
    if sentence.start_s is None or sentence.end_s is None:
        return None
    # Anywhere that holds the span: centring it would teach the model that events are in the middle.
    first = random.Random(sentence.text).uniform(sentence.end_s * fps - window, sentence.start_s * fps)
    return min(max(round(first), 0), frame_count - window)
