"""Generated features, for seeing whether EtC learns when things happen from no times at all.

A video is noise with three events planted in it, each a verb's vector plus an object's. Training sees one
sentence about each video, and never a time. The test has new videos, and asks only about pairs of verb and
object that were in no training video. Descriptions and matching scores are as unreliable as set below.
"""

import itertools
import zlib
from collections.abc import Sequence

import numpy as np
import torch

from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_trainer.locator.examples import Example
from vidsg_trainer.locator.fit import fit_locator
from vidsg_vision.locating.inputs import clip_features
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.proposals import proposal_scores
from vidsg_vision.locating.spans import FrameSpan, SpanGrid, best_span

VERBS = ["lifts", "drops", "wipes", "spins", "shakes", "taps"]
OBJECTS = ["kettle", "ladder", "violin", "basket", "helmet", "candle"]
EVENTS = list(itertools.product(VERBS, OBJECTS))
UNSEEN = list(zip(VERBS, OBJECTS, strict=True))
SEEN = [event for event in EVENTS if event not in UNSEEN]
FRAMES, SIZE = 24, 32
EVENT_FRAMES = range(3, 13)
FEATURE_NOISE = 1.0  # Each word's vector has this variance too.
SCORE_NOISE = 0.5  # Against a step of 1 at the event.
WRONG_WORDS = 0.25  # The share of a description's verbs and objects that are drawn at random.

SMALL = {"width": 32, "clips": FRAMES, "epochs": 12, "warmup_epochs": 3, "learning_rate": 1e-2}


def random_vectors(words: Sequence[str]) -> np.ndarray:
    return np.stack([np.random.default_rng(zlib.crc32(word.encode())).normal(size=SIZE) for word in words])


def plant(random: np.random.Generator, asked: Sequence[tuple[str, str]]) -> tuple[Example, FrameSpan]:
    """A video with a sentence about one of the `asked` events, and where that event is."""
    event = asked[random.integers(len(asked))]
    others = [other for other in SEEN if other != event]
    events = [event, *(others[index] for index in random.choice(len(others), 2, replace=False))]
    while (lengths := random.choice(EVENT_FRAMES, 3)).sum() > FRAMES:
        pass
    gaps = np.sort(random.integers(FRAMES - lengths.sum() + 1, size=3))
    order = random.permutation(3)
    starts = (gaps + lengths[order].cumsum() - lengths[order])[order.argsort()]

    shown: list[tuple[str, str]] = [("ignores", "room")] * FRAMES
    for planted, start, length in zip(events, starts, lengths, strict=True):
        shown[start : start + length] = [planted] * length
    # What a word looks like is unrelated to its embedding, so the link has to be learned.
    appearances = {each: random_vectors([f"look of {word}" for word in each]).sum(axis=0) for each in set(shown)}
    frames = np.stack([appearances[each] for each in shown]) + FEATURE_NOISE * random.normal(size=(FRAMES, SIZE))

    wrong = random.random((FRAMES, 2)) < WRONG_WORDS
    said = np.where(wrong, np.array(EVENTS)[random.integers(len(EVENTS), size=FRAMES)], shown)
    by_frame, by_description = ((np.array(words) == event).mean(axis=1) for words in (shown, said))
    example = Example(
        text="someone {} the {}".format(*event),
        features=clip_features(*np.split(frames, 2, axis=1), FRAMES),
        descriptions=[[f"a man {verb} a {thing}"] for verb, thing in said],
        frame_scores=torch.tensor(by_frame + SCORE_NOISE * random.normal(size=FRAMES)).float(),
        description_scores=torch.tensor(by_description).float(),
    )
    return example, FrameSpan(int(starts[0]), int(starts[0] + lengths[0]))


def held_out_ious(locator: Locator, count: int) -> list[float]:
    random, grid = np.random.default_rng(2**33), SpanGrid(FrameSpan(0, FRAMES), fps=1)
    ious = []
    for example, truth in (plant(random, UNSEEN) for _ in range(count)):
        proposals, log_weights = locator.propose(example.features, example.text)
        found = best_span(grid, proposal_scores(grid, proposals * FRAMES, log_weights))
        ious.append(found.iou(truth))
    return ious


def train(options: LocatorTrainingOptions, videos: int) -> Locator:
    random = np.random.default_rng(options.seed)
    examples = [plant(random, SEEN)[0] for _ in range(videos)]
    held_out = int(options.validation_share * videos)
    parts = examples[held_out:], examples[:held_out]
    return fit_locator(*parts, options, random_vectors, None, ignore_progress, lambda _: None).locator
