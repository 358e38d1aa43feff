"""Merging the times at which something happens."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from vidsg_core.schemas.api.summary import Activity, SubjectTally, Tally, TimeSpan
from vidsg_core.spans import runs_of

_TOUCHING_S = 1e-3  # Times are rounded.


class Occurrence(NamedTuple):
    subject: int | None
    subject_label: str | None
    start_s: float
    end_s: float


def _tally(occurrences: Sequence[Occurrence], duration_s: float) -> Tally:
    within = [
        TimeSpan(start_s=min(one.start_s, duration_s), end_s=min(one.end_s, duration_s))
        for one in occurrences
        if one.start_s < duration_s or duration_s == 0
    ]
    spans = [
        TimeSpan(start_s=run[0].start_s, end_s=max(span.end_s for span in run)) for run in runs_of(within, _TOUCHING_S)
    ]
    total_s = round(sum(span.end_s - span.start_s for span in spans), 3)
    return Tally(count=len(spans), total_s=min(total_s, duration_s), spans=spans)


def activity_of(
    name: str, occurrences: Sequence[Occurrence], duration_s: float, matched: Literal["event", "appearance"] = "event"
) -> Activity:
    by_subject = defaultdict(list)
    for occurrence in sorted(occurrences, key=lambda one: one.start_s):
        by_subject[occurrence.subject].append(occurrence)
    subjects = [
        SubjectTally(subject=subject, subject_label=own[0].subject_label, **dict(tally))
        for subject, own in by_subject.items()
        if (tally := _tally(own, duration_s)).count
    ]
    return Activity(
        activity=name,
        happened=bool(subjects),
        matched=matched if subjects else None,
        subjects=subjects,
        **dict(_tally(occurrences, duration_s)),
    )
