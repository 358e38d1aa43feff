"""Have a multimodal model describe the frames that differ, for EtC and for videos with no captions."""

import json
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy.sparse import eye_array
from sklearn.cluster import AgglomerativeClustering

from vidsg_aligner.describer import PICTURE_SIDE_PX, Question, describer
from vidsg_core.errors import Unavailable
from vidsg_core.progress import Progress
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_media.decode import FrameSampler
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.descriptions import FrameDescriptions
from vidsg_vision.locating.spans import FrameSpan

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
    return sum(map(len, _missing(record, options, _stored(record, options)).values()))


def describe_video(
    record: FeatureRecord, file: BinaryIO, name: str, options: DescribeOptions, progress: Progress
) -> None:
    """Each batch is stored as it is written, so a failed or cancelled run goes on where it stopped."""
    writer = describer()
    stored = _stored(record, options)
    missing = _missing(record, options, stored)
    total = sum(map(len, missing.values()))
    questions = _questions(record, file, name, missing)
    for done in range(0, total, BATCH_SIZE):
        progress("describing", done, total)
        frames, batch = zip(*islice(questions, BATCH_SIZE), strict=True)
        answers = writer.answer(batch, options.max_tokens, _counting_from(done, total, progress))
        for frame, (_, prompt), text in zip(frames, batch, answers, strict=True):
            if text.strip():  # an empty reply is asked for again by the next run
                stored.texts.setdefault(frame, []).append(_whole_sentences(text))
                stored.prompts.setdefault(frame, []).append(prompt)
        stored.save(record)
    if not stored.texts:
        raise Unavailable(f"The model that describes frames gave only empty replies for {name}.")
    progress("describing", total, total)


def write_captions(record: FeatureRecord, options: DescribeOptions) -> list[Caption]:
    """A timed caption for each different description of each key frame."""
    written = _stored(record, options).texts
    captions = []
    for frame, span in key_frames(record.timeline().embeddings, options.max_frames):
        start_s, end_s = span.seconds(record)
        for text in dict.fromkeys(written.get(frame, [])):
            captions.append(Caption(text=text, start_s=start_s, end_s=end_s, model_written=True))
    return captions


def writer_name(options: DescribeOptions) -> str:
    """Names all that descriptions depend on, apart from the video. They are stored under it."""
    return json.dumps([describer().name, options.model_dump(), PROMPTS[: options.prompts]])


def _stored(record: FeatureRecord, options: DescribeOptions) -> FrameDescriptions:
    return FrameDescriptions.load(record, writer_name(options))


def _counting_from(before: int, total: int, progress: Progress) -> Progress:
    return lambda stage, done, _: progress(stage, before + done, total)


def _missing(record: FeatureRecord, options: DescribeOptions, stored: FrameDescriptions) -> dict[int, list[str]]:
    """Each key frame's prompts that have no answer yet."""
    keys = key_frames(record.timeline().embeddings, options.max_frames)
    wanted = PROMPTS[: options.prompts]
    return {frame: [one for one in wanted if one not in stored.prompts.get(frame, [])] for frame, _ in keys}


def _questions(
    record: FeatureRecord, file: BinaryIO, name: str, missing: dict[int, list[str]]
) -> Iterator[tuple[int, Question]]:
    for index, frame in enumerate(FrameSampler(file, name, fps=record.fps, max_side_px=PICTURE_SIDE_PX)):
        for prompt in missing.get(index, ()):
            yield index, (frame.pixels, prompt)


def _whole_sentences(text: str) -> str:
    """Without a last sentence that the limit on tokens cut off, unless it is the only one."""
    return " ".join(text[: text.rfind(".") + 1 or None].split())
