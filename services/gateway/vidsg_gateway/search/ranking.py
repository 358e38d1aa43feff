"""One ranked list from what labels found and what frames look like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from vidsg_core.schemas.graphs import Event
from vidsg_core.spans import overlap, runs_of
from vidsg_gateway.search.query import Fit, Reading
from vidsg_platform.db.graphs import IN_VIEW
from vidsg_platform.search.work import PLAUSIBLE, Moment

# The share of its labels' score that a hit keeps.
FIT_WEIGHTS = {Fit.WHOLE: 1.0, Fit.NEAR: 0.5, Fit.PARTIAL: 0.5}
# A detector gives high scores to things that it misnames, so a sighting counts for less than an event.
SIGHTING_WEIGHT = 0.6
# A sighting weaker than this is a hit only if the frames bear it out.
SURE_SIGHTING_SCORE = 0.3
# Appearance alone is never as sure as labels and appearance together.
APPEARANCE_WEIGHT = 0.9
# Where events say the whole query, frames with no such event mostly show something like it: stairs for "running".
UNSTATED_APPEARANCE_WEIGHT = 0.5


@dataclass
class Candidate:
    video_id: str
    start_s: float
    end_s: float
    model: str | None = None
    events: list[Event] = field(default_factory=list)  # a sighting is one too
    fit: Fit | None = None
    label_score: float = 0
    likeness: float | None = None  # None where frames were not compared
    appearance_weight: float = APPEARANCE_WEIGHT

    @property
    def score(self) -> float:
        """The chance that at least one of the two is right."""
        if not self.likeness:
            return self.label_score
        return round(1 - (1 - self.label_score) * (1 - self.appearance_weight * self.likeness), 6)

    @property
    def is_borne_out(self) -> bool:
        is_faint = self.is_sighting and self.events[0].score < SURE_SIGHTING_SCORE
        return not (self.fit is Fit.PARTIAL or is_faint) or self.likeness is None or self.likeness >= PLAUSIBLE

    @property
    def is_sighting(self) -> bool:
        return self.fit is not None and self.events[0].predicate == IN_VIEW

    @property
    def is_whole_event(self) -> bool:
        return self.fit is Fit.WHOLE and not self.is_sighting

    def absorb(self, other: "Candidate") -> None:
        """Take a weaker candidate's events or sighting, if this has none."""
        kinds = {event.predicate == IN_VIEW for event in self.events}
        self.events = self.events + [event for event in other.events if (event.predicate == IN_VIEW) not in kinds]


def weight_of(reading: Reading) -> float:
    return FIT_WEIGHTS[reading.fit] * (SIGHTING_WEIGHT if reading.parts[0].predicates == [IN_VIEW] else 1)


def _touch(hit: Candidate, moment: Moment) -> bool:
    return hit.start_s <= moment.end_s and moment.start_s <= hit.end_s


def appearance_candidates(moments: Iterable[Moment], by_labels: Sequence[Candidate]) -> Iterator[Candidate]:
    """Segments that follow one another are one candidate. Those next to a hit by labels bear that one out instead."""
    by_video, sure = defaultdict(list), defaultdict(list)
    for moment in moments:
        by_video[moment.video_id].append(moment)
    for candidate in by_labels:
        if candidate.is_whole_event:
            sure[candidate.video_id].append(candidate)
    weight = UNSTATED_APPEARANCE_WEIGHT if sure else APPEARANCE_WEIGHT
    for video_id, own in by_video.items():
        for run in runs_of(own):
            touching = [(hit, one) for hit in sure.get(video_id, ()) for one in run if _touch(hit, one)]
            for hit, moment in touching:
                hit.likeness = max(hit.likeness or 0, moment.likeness)
            if not touching:
                likeness = max(moment.likeness for moment in run)
                yield Candidate(video_id, run[0].start_s, run[-1].end_s, likeness=likeness, appearance_weight=weight)


def _order(candidate: Candidate) -> tuple[float, str, float]:
    return -candidate.score, candidate.video_id, candidate.start_s


def rank(compared: Sequence[Candidate], weaker: Iterable[Candidate]) -> Iterator[Candidate]:
    """The best first, with each moment of a video once. `weaker` are in order, and were not compared with frames.

    Events that say the whole query each stay a hit, since two people may do one thing at once.
    """
    kept: defaultdict[str, list[Candidate]] = defaultdict(list)
    hits = []
    borne_out = (candidate for candidate in compared if candidate.is_borne_out)
    # An event's score is of what is done. Whether a thing is there, its sighting says, so that is taken first.
    for candidate in sorted(borne_out, key=lambda one: (not one.is_sighting, *_order(one))):
        earlier = (hit for hit in kept[candidate.video_id] if overlap(hit, candidate))
        hit = next((hit for hit in earlier if not (hit.is_whole_event and candidate.is_whole_event)), None)
        if hit is None:
            kept[candidate.video_id].append(candidate)
            hits.append(candidate)
        else:
            hit.absorb(candidate)
    yield from sorted(hits, key=_order)
    for candidate in weaker:
        if candidate.is_whole_event or not any(overlap(hit, candidate) for hit in kept[candidate.video_id]):
            kept[candidate.video_id].append(candidate)
            yield candidate
