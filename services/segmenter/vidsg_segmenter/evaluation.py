"""Scores events against timed captions or labels, which have to be parsed first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import BinaryIO, NamedTuple, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from vidsg_core.errors import InvalidInput
from vidsg_core.event_scores import JudgedVideo, TimedTriplet, score_events
from vidsg_core.files.manifests import read_manifest
from vidsg_core.files.records import read_records
from vidsg_core.progress import report_progress
from vidsg_core.result_matching import Matches, ResultVideo
from vidsg_core.schemas.captions import ParsedCaption, Triplet
from vidsg_core.schemas.evaluation import EventScores
from vidsg_core.schemas.manifest import BadEntry
from vidsg_core.vocabulary.english.nouns import PERSON, is_a
from vidsg_core.vocabulary.english.predicates import is_verbal

Parse = Callable[[Sequence[str]], Sequence[ParsedCaption]]

_ENDLESS_S = 1e9
_MOST_LISTED = 20


class _Mark(BaseModel):
    """An event of `predict`, a label or a caption. With no times it is somewhere in the video."""

    label: str | None = Field(None, validation_alias=AliasChoices("label", "class"))
    text: str | None = None
    subject_label: str = PERSON
    predicate: str | None = None
    object_label: str | None = None
    start_s: FiniteFloat | None = None
    end_s: FiniteFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.label or self.text or self.predicate):
            raise ValueError("an event needs a `label`, a `text` or a `predicate`")
        if self.end_s is not None and self.end_s < (self.start_s or 0):
            raise ValueError(f"the span from {self.start_s} to {self.end_s} ends before it starts")
        return self


class _Row(_Mark):
    video: ResultVideo


class _Video(BaseModel):
    video: ResultVideo
    events: list[_Mark] = []
    unjudged: list[_Mark] = []
    captions: list[_Mark | str] = []
    absent: list[str] = []
    error: object = None

    @model_validator(mode="after")
    def _add_captions(self) -> Self:
        self.events += [_Mark(text=one) if isinstance(one, str) else one for one in self.captions if one]
        return self


class _AnyLine(BaseModel):
    model_config = ConfigDict(extra="allow")


class EventFile(NamedTuple):
    content: BinaryIO
    name: str

    def first_fields(self) -> set[str]:
        """Of the first line that reports no error. A table has none."""
        with suppress(InvalidInput):
            lines = (line.model_fields_set for line in read_records(self.content, self.name, _AnyLine))
            return next((fields for fields in lines if "error" not in fields), set())
        return set()

    def videos(self) -> Iterable[_Video]:
        fields = self.first_fields()
        if "events" in fields:
            return read_records(self.content, self.name, _Video)
        if fields & {"label", "class", "predicate"}:
            return (_Video(video=row.video, events=[row]) for row in read_records(self.content, self.name, _Row))
        self.content.seek(0)
        videos = []
        for entry in read_manifest(self.content.read(), self.name):
            if isinstance(entry, BadEntry):
                raise InvalidInput(entry.reason)
            if entry.frames or "events" in entry.metadata:  # after a first line that is malformed, or has none
                return read_records(self.content, self.name, _Video)
            marks = [
                _Mark.model_construct(text=one.text, start_s=one.start_s, end_s=one.end_s) for one in entry.captions
            ]
            videos.append(_Video(video=ResultVideo.model_validate(entry.video), events=marks, absent=entry.absent))
        return videos


def is_about_events(truth: EventFile, predictions: EventFile) -> bool:
    """Truth with boxes is about graphs, and timed sentences are about moments unless the results have events."""
    fields = truth.first_fields()
    return (
        "events" in predictions.first_fields() if "sentence" in fields else fields.isdisjoint(("objects", "relations"))
    )


def evaluate_events(truth_file: EventFile, predictions: EventFile, parse: Parse) -> EventScores:
    truth: dict[str, list[_Video]] = defaultdict(list)
    for line in truth_file.videos():
        truth[line.video.path or line.video.name].append(line)
    matches: Matches[_Video] = Matches(truth)
    for line in _joined(predictions.videos()):
        if line.error is None and (path := matches.true_path(line.video)):
            matches.offer(path, line.video, line)
        report_progress("evaluating", len(matches), len(truth))
    results = {path: matches.best(path) for path in truth}

    lines = [line for group in truth.values() for line in group]
    absent = [_Mark(label=text) for line in lines for text in line.absent if text]
    marks = [mark for line in [*lines, *filter(None, results.values())] for mark in line.events + line.unjudged]
    reader = _MarkReader([*marks, *absent], parse)
    videos = []
    for path, group in truth.items():
        result = results[path]
        end_s = result.video.duration_s if result and result.video.duration_s is not None else _ENDLESS_S
        true = reader.timed((mark for line in group for mark in line.events), end_s)
        unjudged = reader.timed((mark for line in group for mark in line.unjudged), end_s)
        videos.append(JudgedVideo(true, reader.timed(result.events if result else [], end_s), unjudged))
    if not any(video.true for video in videos) and not absent:
        raise InvalidInput(f"{truth_file.name} has no caption, label or event that says what is done.")
    scores = score_events(videos, [span.triplet for span in reader.timed(absent, _ENDLESS_S)])
    scores.videos_without_prediction = sum(result is None for result in results.values())
    scores.texts_not_read, scores.first_texts_not_read = len(reader.unread), reader.unread[:_MOST_LISTED]
    return scores


def _joined(videos: Iterable[_Video]) -> Iterable[_Video]:
    """A truth file given as the predictions may have several lines for a video, and has no durations."""
    joined: dict[str, _Video] = {}
    for video in videos:
        if video.video.duration_s is not None or video.error is not None:
            yield video
        elif (first := joined.setdefault(video.video.path or video.video.name, video)) is not video:
            first.events += video.events
    yield from joined.values()


class _MarkReader:
    def __init__(self, marks: Iterable[_Mark], parse: Parse) -> None:
        texts = list(dict.fromkeys(mark.label or mark.text or "" for mark in marks if not mark.predicate))
        self._deeds = {text: _deeds(parsed) for text, parsed in zip(texts, parse(texts), strict=True)}
        self.unread = [text for text, deeds in self._deeds.items() if not deeds]

    def timed(self, marks: Iterable[_Mark], video_end_s: float) -> list[TimedTriplet]:
        spans = []
        for mark in marks:
            if mark.predicate:
                triplets = [Triplet(mark.subject_label, mark.predicate, mark.object_label)]
            else:  # a label names one thing that is done
                triplets = self._deeds[mark.label][:1] if mark.label else self._deeds[mark.text or ""]
            end_s = video_end_s if mark.end_s is None else min(mark.end_s, video_end_s)
            is_loose = mark.end_s is None or len(triplets) > 1
            if (start_s := mark.start_s or 0.0) <= end_s:
                spans += [TimedTriplet(triplet, start_s, end_s, is_loose) for triplet in triplets]
        return list(dict.fromkeys(spans))


def _deeds(parsed: ParsedCaption) -> list[Triplet]:
    """What is done, without where: "runs on a street" is running, and "a cup on a table" is nothing."""
    deeds = []
    for sentence in parsed.sentences:
        done = [triplet for triplet in sentence.triplets if is_verbal(triplet.predicate)]
        actions = {triplet.predicate for triplet in done if triplet.object is None}
        deeds += [
            one
            for one in done
            if not (one.object and is_a(one.object, "place") and one.predicate.partition(" ")[0] in actions)
        ]
    return list(dict.fromkeys(deeds))
