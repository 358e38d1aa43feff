"""Have a multimodal model describe the frames that differ, for EtC and for videos with no captions."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy.sparse import eye_array
from sklearn.cluster import AgglomerativeClustering

from vidsg_aligner.describer import PICTURE_SIDE_PX, Describer, Question, describer
from vidsg_aligner.spans import FrameSpan
from vidsg_core.progress import Progress
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_media.decode import FrameSampler
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.descriptions import FrameDescriptions

PROMPTS = (
    "In one sentence, say what is being done here, and with which objects.",
    "What is happening in this picture? Answer in one short sentence.",
    "Write a short caption for this picture.",
    "Describe the action in this picture in one sentence.",
    "Briefly say who and what can be seen.",
)
BATCH_SIZE = 16
SAME_PICTURE = 0.97  # Neighbouring key frames whose embeddings are this alike are described once.
SAME_SCENE = 0.85  # A caption covers the frames around its own that are this alike.


class KeyFrame(NamedTuple):
    frame: int
    span: FrameSpan


def key_frames(embeddings: np.ndarray, most: int) -> list[KeyFrame]:
    """The most typical frame of each of up to `most` stretches, cut where the picture changes most."""
    count = len(embeddings)
    labels = np.arange(count)
    if count > most:
        neighbours = eye_array(count, k=1) + eye_array(count, k=-1)
        labels = AgglomerativeClustering(most, connectivity=neighbours).fit_predict(embeddings)
    keys: list[KeyFrame] = []
    for start, end in pairwise([*np.flatnonzero(np.diff(labels, prepend=-1)).tolist(), count]):
        frame = start + int((embeddings[start:end] @ embeddings[start:end].mean(axis=0)).argmax())
        if keys and embeddings[keys[-1].frame] @ embeddings[frame] >= SAME_PICTURE:
            frame, (start, _) = keys.pop()
        unlike = start + np.flatnonzero(embeddings[start:end] @ embeddings[frame] < SAME_SCENE)
        first, last = unlike[unlike < frame].max(initial=start - 1), unlike[unlike > frame].min(initial=end)
        keys.append(KeyFrame(frame, FrameSpan(int(first) + 1, int(last))))
    return keys


def pending_descriptions(record: FeatureRecord, options: DescribeOptions) -> int:
    """What `describe_video` would cost. No network is loaded."""
    return sum(map(len, _missing(record, options, _stored(record, options, describer())).values()))


def describe_video(
    record: FeatureRecord, file: BinaryIO, name: str, options: DescribeOptions, progress: Progress
) -> None:
    """Each batch is stored as it is written, so a failed or cancelled run goes on where it stopped."""
    writer = describer()
    stored = _stored(record, options, writer)
    missing = _missing(record, options, stored)
    total = sum(map(len, missing.values()))
    questions = _questions(record, file, name, missing)
    for done in range(0, total, BATCH_SIZE):
        progress("describing", done, total)
        frames, batch = zip(*islice(questions, BATCH_SIZE), strict=True)
        for frame, text in zip(frames, writer.answer(batch, options.max_tokens), strict=True):
            stored.texts.setdefault(frame, []).append(_whole_sentences(text))
        stored.save(record)
    progress("describing", total, total)


def write_captions(record: FeatureRecord, options: DescribeOptions) -> list[Caption]:
    """A timed caption for each different description of each key frame."""
    written = FrameDescriptions.load(record).texts
    captions = []
    for frame, span in key_frames(record.timeline().embeddings, options.max_frames):
        start_s, end_s = span.seconds(record)
        for text in dict.fromkeys(filter(None, written.get(frame, [])[: options.prompts])):
            captions.append(Caption(text=text, start_s=start_s, end_s=end_s, model_written=True))
    return captions


def _stored(record: FeatureRecord, options: DescribeOptions, writer: Describer) -> FrameDescriptions:
    stored, wanted = FrameDescriptions.load(record), f"{writer.name}, {options.max_tokens} tokens"
    return stored if stored.writer == wanted else FrameDescriptions(writer=wanted)


def _missing(record: FeatureRecord, options: DescribeOptions, stored: FrameDescriptions) -> dict[int, tuple[str, ...]]:
    """Each key frame's prompts that have no answer yet."""
    keys = key_frames(record.timeline().embeddings, options.max_frames)
    return {frame: PROMPTS[len(stored.texts.get(frame, [])) : options.prompts] for frame, _ in keys}


def _questions(
    record: FeatureRecord, file: BinaryIO, name: str, missing: dict[int, tuple[str, ...]]
) -> Iterator[tuple[int, Question]]:
    for index, frame in enumerate(FrameSampler(file, name, fps=record.fps, max_side_px=PICTURE_SIDE_PX)):
        for prompt in missing.get(index, ()):
            yield index, (frame.pixels, prompt)


def _whole_sentences(text: str) -> str:
    """Without a last sentence that the limit on tokens cut off, unless it is the only one."""
    return " ".join(text[: text.rfind(".") + 1 or None].split())
