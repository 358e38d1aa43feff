"""One ranked list from what labels found and what frames look like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from vidsg_core.schemas.graphs import Event
from vidsg_core.spans import overlap, runs_of
from vidsg_gateway.search.query import Fit
from vidsg_platform.db.graphs import IN_VIEW
from vidsg_platform.search.work import PLAUSIBLE, Moment

# The share of its labels' score that a hit keeps.
FIT_WEIGHTS = {Fit.WHOLE: 1.0, Fit.NEAR: 0.5, Fit.PARTIAL: 0.5}
# Appearance alone is never as sure as labels and appearance together.
APPEARANCE_WEIGHT = 0.9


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

    @property
    def score(self) -> float:
        """The chance that at least one of the two is right."""
        if not self.likeness:
            return self.label_score
        return round(1 - (1 - self.label_score) * (1 - APPEARANCE_WEIGHT * self.likeness), 6)

    @property
    def is_borne_out(self) -> bool:
        return self.fit is not Fit.PARTIAL or self.likeness is None or self.likeness >= PLAUSIBLE

    @property
    def has_event(self) -> bool:
        return any(event.predicate != IN_VIEW for event in self.events)


def appearance_candidates(moments: Iterable[Moment]) -> Iterator[Candidate]:
    """Segments that follow one another are one candidate."""
    by_video = defaultdict(list)
    for moment in moments:
        by_video[moment.video_id].append(moment)
    for video_id, own in by_video.items():
        for run in runs_of(own):
            yield Candidate(video_id, run[0].start_s, run[-1].end_s, likeness=max(moment.likeness for moment in run))


def rank(compared: Sequence[Candidate], weaker: Iterable[Candidate]) -> Iterator[Candidate]:
    """The best first, with each moment of a video once. `weaker` are in order, and were not compared with frames.

    Events that say the whole query each stay a hit, since two people may do one thing at once.
    """
    kept: defaultdict[str, list[Candidate]] = defaultdict(list)

    def is_new(candidate: Candidate) -> bool:
        stays = candidate.fit is Fit.WHOLE and candidate.has_event
        for hit in kept[candidate.video_id]:
            if overlap(hit, candidate) and not (stays and hit.fit is Fit.WHOLE and hit.has_event):
                if not (hit.has_event if candidate.has_event else hit.events):
                    hit.events, hit.model = hit.events + candidate.events, hit.model or candidate.model
                return False
        kept[candidate.video_id].append(candidate)
        return True

    ordered = sorted(compared, key=lambda one: (-one.score, one.video_id, one.start_s))
    yield from [candidate for candidate in ordered if candidate.is_borne_out and is_new(candidate)]
    yield from filter(is_new, weaker)
