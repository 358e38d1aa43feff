"""Whether a locator adds anything to the untrained scores, measured on held-out videos from their captions alone."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import Literal

import numpy as np
from scipy.stats import ttest_rel

from vidsg_core.files.captions import fit_span
from vidsg_core.progress import Progress
from vidsg_core.schemas.assessment import Verdict
from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.locate import LocatorAssessment
from vidsg_trainer.locator.examples import LocatorVideo
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.proposals import trained_scorer
from vidsg_vision.locating.span_scores import span_scorer
from vidsg_vision.locating.spans import FrameSpan, SpanGrid, best_span

LEAST_VIDEOS = 8
MOST_CAPTIONS_PER_VIDEO = 10
SIGNIFICANCE = 0.05  # of a one-sided paired t-test over the videos

Measure = Literal["overlap", "order"]
MEANINGS = {"overlap": "mean IoU with the captions' times", "order": "share of successive sentences put in order"}

# A caption's sentences, and the frames that its times cover if it has any.
Probe = tuple[list[PlacedSentence], FrameSpan | None]


def choose_measure(videos: Sequence[LocatorVideo]) -> Measure:
    """Timed captions say where things happen. Untimed ones say only in which order."""
    return "overlap" if sum(bool(probes_of(video, "overlap")) for video in videos) >= LEAST_VIDEOS else "order"


def probes_of(video: LocatorVideo, measure: Measure) -> list[Probe]:
    """The video's captions that the measure can use, thinned evenly if there are many."""
    probes: list[Probe] = []
    for index, group in groupby(video.sentences, lambda sentence: sentence.caption_index):
        sentences = [sentence for place, sentence in enumerate(group) if not (place and sentence.simultaneous)]
        times_s = fit_span(video.captions[index], video.record.summary.duration_s)[0] if video.captions else None
        if measure == "overlap" and times_s:
            probes.append((sentences, FrameSpan.from_seconds(video.record, *times_s)))
        elif measure == "order" and len(sentences) > 1:
            probes.append((sentences, None))
    return probes[:: max(-(-len(probes) // MOST_CAPTIONS_PER_VIDEO), 1)]


def score_video(video: LocatorVideo, locator: Locator, measure: Measure, progress: Progress) -> tuple[float, float]:
    """From 0 to 1, without the locator and with it. Each sentence is looked for on its own in the whole video."""
    record, probes, scores = video.record, probes_of(video, measure), []
    grid = SpanGrid(FrameSpan(0, record.summary.frame_count), record.fps)
    for done, (sentences, truth) in enumerate(probes):
        progress("assessing", done, len(probes))
        texts = [sentence.text for sentence in sentences]
        untrained = span_scorer(record, sentences, video.embed(texts), grid, None)
        scorers = untrained, trained_scorer(record, texts, grid, locator, untrained)
        scores.append([_agreement([best_span(grid, score(i)) for i in range(len(texts))], truth) for score in scorers])
    before, after = np.mean(scores, axis=0)
    return float(before), float(after)


def _agreement(spans: Sequence[FrameSpan], truth: FrameSpan | None) -> float:
    if truth:
        return FrameSpan(min(span.start for span in spans), max(span.end for span in spans)).iou(truth)
    return fmean((np.sign(sum(second) - sum(first)) + 1) / 2 for first, second in pairwise(spans))


def assess(
    scores: Sequence[tuple[float, float]], measure: Measure, folds: int, *, keep_base: bool
) -> LocatorAssessment:
    """`scores` are the held-out videos', from `score_video`."""
    verdict: Verdict = "too few to tell"
    before = after = None
    figures = f"Fewer than {LEAST_VIDEOS} videos have timed captions, or captions of several steps."
    if len(scores) >= LEAST_VIDEOS:
        without, with_locator = np.array(scores).T
        before, after = round(100 * without.mean(), 1), round(100 * with_locator.mean(), 1)
        better = after > before and ttest_rel(with_locator, without, alternative="greater").pvalue < SIGNIFICANCE
        verdict = "better" if better else "no better"
        figures = f"On {len(scores)} held-out videos, the {MEANINGS[measure]} went from {before}% to {after}%."
    keeps_base = keep_base and verdict != "better"
    return LocatorAssessment(
        verdict=verdict,
        summary=f"{verdict.capitalize()}. {figures}" + " The model keeps the untrained scores." * keeps_base,
        measure=measure,
        held_out_videos=len(scores),
        folds=folds,
        before=before,
        after=after,
        keeps_base=keeps_base,
    )
