"""Corrections to triplets and spans, and what the sentences state on each sampled frame."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from vidsg_core.corrections.spelling import quoted, same_sentence, same_triplet, spell_triplet
from vidsg_core.schemas.api.corrections import Correction, SpanCorrection, TripletCorrection
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.ticks import ROUNDING_S, Ticks


def ticks_of(start_s: float | None, end_s: float | None, fps: float) -> range:
    """The sampled frames inside a span. One that falls between two frames gets the frame that is then on show."""
    if start_s is None or end_s is None:
        return range(0)
    first, stop = map(Ticks(fps).count_before, (start_s, end_s))
    on_show = math.floor((start_s + ROUNDING_S) * fps)
    return range(first, stop) if first < stop else range(on_show, on_show + 1)


class Statements:
    """Triplets, each over a span, looked up by sampled frame."""

    def __init__(self, spans: Iterable[tuple[Triplet, float | None, float | None]], fps: float) -> None:
        self.spans = [(triplet, ticks_of(start_s, end_s, fps)) for triplet, start_s, end_s in spans]
        self._starts = np.array([ticks.start for _, ticks in self.spans])
        self._stops = np.array([ticks.stop for _, ticks in self.spans])

    @classmethod
    def of(cls, sentences: Iterable[PlacedSentence], fps: float) -> "Statements":
        return cls(((triplet, each.start_s, each.end_s) for each in sentences for triplet in each.triplets), fps)

    def at(self, tick: int) -> list[Triplet]:
        rows = np.flatnonzero((self._starts <= tick) & (tick < self._stops))
        return list(dict.fromkeys(self.spans[row][0] for row in rows))

    def includes(self, triplet: Triplet, ticks: range) -> bool:
        return all(triplet in self.at(tick) for tick in ticks)


class CorrectedSentences:
    """Applies corrections in order, and notes in `lapses`, by id, why any could not be obeyed."""

    def __init__(
        self,
        placed: Sequence[PlacedSentence],
        corrections: Iterable[Correction],
        vocabulary: Vocabulary | None,
        duration_s: float,
    ) -> None:
        self._placed, self._vocabulary, self._duration_s = placed, vocabulary, duration_s
        self.sentences = list(placed)
        self.lapses: dict[int, str] = {}
        self._forms: dict[int, list[PlacedSentence]] = {}  # by sentence: each that it has had
        for correction in corrections:
            change, lapse = correction.change, None
            if isinstance(change, TripletCorrection):
                lapse = self._correct_triplet(change)
            elif isinstance(change, SpanCorrection):
                lapse = self._correct_span(change)
            if lapse:
                self.lapses[correction.id] = lapse

    def changed(self) -> list[PlacedSentence]:
        return [self.sentences[index] for index in self._forms]

    def variants(self) -> list[PlacedSentence]:
        """What must get boxes besides the uncorrected sentences, so that any of the corrections can be undone."""
        variants = []
        for forms in self._forms.values():
            triplets = list(dict.fromkeys(triplet for form in forms for triplet in form.triplets))
            for start_s, end_s in dict.fromkeys((form.start_s, form.end_s) for form in forms):
                variants.append(forms[0].model_copy(update={"triplets": triplets, "start_s": start_s, "end_s": end_s}))
        return variants

    def _named(self, text: str | None) -> list[int]:
        return [index for index, each in enumerate(self.sentences) if text is None or same_sentence(each.text, text)]

    def _update(self, index: int, **fields: object) -> None:
        self.sentences[index] = self.sentences[index].model_copy(update=fields)
        self._forms.setdefault(index, [self._placed[index]]).append(self.sentences[index])

    def _correct_triplet(self, change: TripletCorrection) -> str | None:
        named = self._named(change.sentence)
        if change.sentence is not None and not named:
            return f"The labels have no sentence {change.sentence!r}."
        replacement = spell_triplet(Triplet(*change.replacement), self._vocabulary) if change.replacement else None
        stating = [i for i in named if any(same_triplet(each, change.triplet) for each in self.sentences[i].triplets)]
        for index in stating:
            triplets = self.sentences[index].triplets
            fixed = (replacement if same_triplet(each, change.triplet) else each for each in triplets)
            self._update(index, triplets=list(dict.fromkeys(filter(None, fixed))))
        if not stating:
            return f"The labels have no triplet {quoted(change.triplet)}."
        if change.replacement and not replacement:
            return f"The labels' vocabulary cannot say {quoted(change.replacement)}, so the triplet is only rejected."
        return None

    def _correct_span(self, change: SpanCorrection) -> str | None:
        named = self._named(change.sentence)
        if not named:
            return f"The labels have no sentence {change.sentence!r}."
        if change.replacement and change.replacement[0] >= self._duration_s > 0:
            return f"The span starts after the video's end at {self._duration_s:g} s."
        if (old_start_s := change.old_start_s) is not None:
            named = [min(named, key=lambda index: abs((self.sentences[index].start_s or 0) - old_start_s))]
        start_s, end_s = change.replacement or (None, None)
        for index in named:
            self._update(index, start_s=start_s, end_s=end_s, is_timed=change.replacement is not None)
        return None
