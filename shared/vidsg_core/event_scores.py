"""Events against what is known to happen in a video. Boxes and ids are not judged."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from vidsg_core.progress import report_progress
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.evaluation import EventFigures, EventScores
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.english import nouns, predicates

LEAST_RIGHT_SHARE = 1 / 2  # of a stated event, inside true spans
LEAST_FOUND_SHARE = 1 / 3  # of a true state, under right events
_LEAST_SPAN_S = 0.1  # so that a picture's events have a length
# True of so many deeds that they are no other name for any of them.
_WIDE_PREDICATES = frozenset(("holding", "touching", "wearing", "standing", "standing on"))


class TimedTriplet(NamedTuple):
    triplet: Triplet
    start_s: float
    end_s: float
    is_loose: bool = False  # it happens somewhere in the span, as one deed of several in a caption does


class JudgedVideo(NamedTuple):
    true: Sequence[TimedTriplet]
    stated: Sequence[TimedTriplet]
    unjudged: Sequence[TimedTriplet] = ()  # where a triplet is neither right nor wrong


@dataclass
class _Tally:
    precisions: list[float] = field(default_factory=list)  # one for each video and triplet that was stated
    found: list[bool] = field(default_factory=list)  # one for each true span


def score_events(videos: Sequence[JudgedVideo], absent: Iterable[Triplet] = ()) -> EventScores:
    """Each triplet that is true of some video, or is `absent`, is judged in all of them. Other events are left out."""
    judged = {span.triplet for video in videos for span in video.true} | set(absent)

    @cache
    def meanings(stated: Triplet) -> list[Triplet]:
        return [triplet for triplet in judged if states(stated, triplet)]

    def by_meaning(spans: Iterable[TimedTriplet]) -> dict[Triplet, list[TimedTriplet]]:
        grouped = defaultdict(list)
        for span in spans:
            for triplet in meanings(span.triplet):
                grouped[triplet].append(_with_length(span))
        return grouped

    everything = _Tally()
    by_kind: dict[str, _Tally] = defaultdict(_Tally)
    by_predicate: dict[str, _Tally] = defaultdict(_Tally)
    for done, video in enumerate(videos):
        report_progress("evaluating", done, len(videos))
        stated, allowed = by_meaning(video.stated), by_meaning([*video.true, *video.unjudged])
        true = defaultdict(list)
        for span in video.true:
            true[span.triplet].append(_with_length(span))
        for triplet in {*true, *stated}:
            is_change = any(predicates.is_change(name) for name in _predicate_names(triplet.predicate))
            one = _judge(true[triplet], stated[triplet], allowed[triplet], is_change)
            for tally in (everything, by_kind["change" if is_change else "state"], by_predicate[triplet.predicate]):
                tally.precisions += one.precisions
                tally.found += one.found
    return EventScores(
        videos=len(videos),
        events_not_judged=sum(not meanings(span.triplet) for video in videos for span in video.stated),
        all=_figures(everything),
        by_kind={kind: _figures(by_kind[kind]) for kind in sorted(by_kind)},
        by_predicate={name: _figures(by_predicate[name]) for name in sorted(by_predicate)},
    )


def states(stated: Triplet, true: Triplet) -> bool:
    """Whether the one says the other, in any words. A true action is stated whatever object it is given."""
    return (
        _are_alike_things(stated.subject, true.subject)
        and _are_alike_predicates(stated.predicate, true.predicate, has_object=true.object is not None)
        and (true.object is None or (stated.object is not None and _are_alike_things(stated.object, true.object)))
    )


@lru_cache(maxsize=1 << 16)
def _are_alike_things(first: str, second: str) -> bool:
    a, b = ([nouns.singular(name) for name in names_of(label)] for label in (first, second))
    return any(one in nouns.names_for(other) or other in nouns.names_for(one) for one in a for other in b)


@lru_cache(maxsize=1 << 16)
def _are_alike_predicates(stated: str, true: str, *, has_object: bool) -> bool:
    said, meant = _predicate_names(stated), _predicate_names(true)
    if not has_object:  # "running on" a street is "running", but "sitting down" is not "sitting"
        said |= {name.partition(" ")[0] for name in said if not predicates.is_change(name)}
    return not (_wider(said).isdisjoint(meant) and _wider(meant).isdisjoint(said))


def _predicate_names(label: str) -> set[str]:
    return {name for one in names_of(label) for name in predicates.synonyms_of(predicates.standard_predicate(one))}


def _wider(names: set[str]) -> set[str]:
    return names | ({wider for name in names for wider in predicates.names_for(name)} - _WIDE_PREDICATES)


def _judge(
    true: list[TimedTriplet], stated: list[TimedTriplet], allowed: list[TimedTriplet], is_change: bool
) -> _Tally:
    """One triplet in one video. Precision goes by time, so that splitting or repeating an event earns nothing."""
    allowed_time, true_time = _Times(allowed), _Times(true)
    right, wrong = [], []
    for event in stated:
        if allowed_time.share_of(event) < LEAST_RIGHT_SHARE:
            wrong.append(event)
        elif true_time.share_of(event) > 0:
            right.append(event)
    right_time = _Times(right)
    right_s, wrong_s = right_time.total_s, _Times(wrong).total_s
    shares = ((span, right_time.share_of(span)) for span in true)
    return _Tally(
        precisions=[right_s / (right_s + wrong_s)] if right or wrong else [],
        # People mark a change loosely, so any overlap finds it.
        found=[share > 0 if is_change or span.is_loose else share >= LEAST_FOUND_SHARE for span, share in shares],
    )


def _with_length(span: TimedTriplet) -> TimedTriplet:
    return span._replace(end_s=max(span.end_s, span.start_s + _LEAST_SPAN_S))


class _Times:
    """The union of some spans."""

    def __init__(self, spans: Iterable[TimedTriplet]) -> None:
        edges_s, covered_s = [-1.0], [0.0]  # how much is covered before each edge
        for start_s, end_s in sorted((span.start_s, span.end_s) for span in spans):
            if end_s > (start_s := max(start_s, edges_s[-1])):
                edges_s += [start_s, end_s]
                covered_s += [covered_s[-1], covered_s[-1] + end_s - start_s]
        self._edges_s, self._covered_s, self.total_s = np.array(edges_s), np.array(covered_s), covered_s[-1]

    def share_of(self, span: TimedTriplet) -> float:
        before_s, after_s = np.interp([span.start_s, span.end_s], self._edges_s, self._covered_s)
        return float(after_s - before_s) / (span.end_s - span.start_s)


def _figures(tally: _Tally) -> EventFigures:
    precision, recall = (100 * fmean(values) if values else 0.0 for values in (tally.precisions, tally.found))
    return EventFigures(
        true=len(tally.found),
        stated=len(tally.precisions),
        precision=round(precision, 2),
        recall=round(recall, 2),
        f1=round(2 * precision * recall / (precision + recall), 2) if precision + recall else 0.0,
    )
