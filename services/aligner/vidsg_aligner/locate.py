"""Find a sentence in a video: ranked spans, with or without a trained model."""

import numpy as np

from vidsg_aligner.posterior import place_in_order
from vidsg_core.errors import InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.captions import ParsedCaption, Sentence
from vidsg_core.schemas.locate import DEFAULT_SPAN_COUNT, Span, SpanPart
from vidsg_vision.backbones.encoder import embed_sentences
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.inputs import split_words
from vidsg_vision.locating.model import load_locator
from vidsg_vision.locating.presence import presence_of
from vidsg_vision.locating.span_scores import span_scorer
from vidsg_vision.locating.spans import FrameSpan, SpanGrid

PART_GAP_S = 20  # The typical time from one part of a compound sentence to the next.
EDGE_S = 1


def locate_sentence(
    record: FeatureRecord,
    text: str,
    parsed: ParsedCaption,
    span_count: int = DEFAULT_SPAN_COUNT,
    locator: ModelFolder | None = None,
) -> list[Span]:
    """Up to `span_count` spans, best first. Each is the best answer in what the ones before it left over."""
    if not split_words(text):
        raise InvalidInput(f"The sentence {text!r} has no words.")
    parts = _successive_parts(text, parsed)
    embeddings = embed_sentences([part.text for part in parts])
    grid = SpanGrid(FrameSpan(0, record.summary.frame_count), record.fps)
    presences = [presence_of(record, part, embedding) for part, embedding in zip(parts, embeddings, strict=True)]
    supports = [presence.support for presence in presences]
    score = span_scorer(record, parts, embeddings, grid, load_locator(locator) if locator else None, supports)
    scores = [score(index) for index in range(len(parts))]

    spans: list[Span] = []
    while len(spans) < span_count and np.isfinite(scores[0]).any():
        placed = place_in_order(grid, scores.__getitem__, [False] * len(parts), typical_gap_s=PART_GAP_S)
        hull = FrameSpan(min(span.start for span in placed), max(span.end for span in placed))
        chance = min(each.chances[slice(*span)].max() for each, span in zip(presences, placed, strict=True))
        start_s, end_s = hull.seconds(record)
        found = Span(start_s=start_s, end_s=end_s, score=round(float(chance), 4))
        if spans:
            found.score = min(found.score, spans[-1].score)
        if len(parts) > 1:
            times_s = [span.seconds(record) for span in placed]
            found.parts = [
                SpanPart(text=part.text, start_s=start_s, end_s=end_s)
                for part, (start_s, end_s) in zip(parts, times_s, strict=True)
            ]
        spans.append(found)
        margin = EDGE_S * record.fps  # What a slightly short answer leaves of its event is no second event.
        taken = (grid.starts < hull.end + margin) & (grid.ends > hull.start - margin) | (grid.lengths < margin)
        for part_scores in scores:
            part_scores[taken] = -np.inf
    return spans


def _successive_parts(text: str, parsed: ParsedCaption) -> list[Sentence]:
    """What happens at once is one part: the answer is where all of it is true, not where any of it is."""
    parts: list[Sentence] = []
    for sentence in parsed.sentences:
        if parts and sentence.simultaneous:
            last = parts.pop()
            sentence = Sentence(text=f"{last.text} {sentence.text}", triplets=last.triplets + sentence.triplets)
        parts.append(sentence)
    if len(parts) > 1:
        return parts
    return [Sentence(text=text, triplets=parts[0].triplets if parts else [])]
