"""Summaries in a few lines, for people and for prompts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from vidsg_core.schemas.api.summary import Activity, SubjectTally, VideoActivities
from vidsg_core.schemas.graphs import VideoSummary

LISTED_SPANS = 5


def _one_line(text: str) -> str:
    """A name must not add lines to a prompt, or send a terminal its codes."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def _seconds(time_s: float) -> str:
    return f"{time_s:.1f}".removesuffix(".0")


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _subject_line(activity: Activity, tally: SubjectTally, is_picture: bool) -> str:
    who = "somebody unseen" if tally.subject is None else f"{tally.subject_label} {tally.subject}"
    line = f"{who}, {activity.activity}"
    if not is_picture:
        spans = [f"{_seconds(span.start_s)}-{_seconds(span.end_s)} s" for span in tally.spans[:LISTED_SPANS]]
        spans += [f"and {tally.count - LISTED_SPANS} more"] if tally.count > LISTED_SPANS else []
        line += f": {_times(tally.count)}, {_seconds(tally.total_s)} s in all ({', '.join(spans)})"
    return line + (", judged by appearance alone" if activity.matched == "appearance" else "")


def video_text(video: VideoSummary, activities: Sequence[Activity]) -> str:
    lines = []
    for activity in activities:
        lines += [_subject_line(activity, tally, video.duration_s == 0) for tally in activity.subjects]
        lines += [] if activity.happened else [f"{activity.activity}: did not happen"]
    length = f"{_seconds(video.duration_s)} s" if video.duration_s else "a picture"
    title = f"{video.path} ({length}{', cut short' if video.partial else ''})"
    return "\n".join([_one_line(title), *(f"- {_one_line(line)}" for line in lines or ["no activity was seen"])])


def totals_text(videos: Iterable[VideoActivities]) -> str:
    """Each activity over several videos, the longest first."""
    by_name: defaultdict[str, list[Activity]] = defaultdict(list)
    video_count = 0
    for video in videos:
        video_count += 1
        for activity in video.activities:
            by_name[activity.activity] += [activity] if activity.happened else []
    lines = [f"All {video_count} videos"]
    for name, found in sorted(by_name.items(), key=lambda item: -sum(one.total_s for one in item[1])):
        count, total_s = sum(one.count for one in found), sum(one.total_s for one in found)
        tally = f"{_times(count)} in {len(found)} of them, {_seconds(total_s)} s in all" if found else "did not happen"
        lines.append(f"- {_one_line(name)}: {tally}")
    return "\n".join(lines)
