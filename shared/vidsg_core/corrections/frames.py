"""Makes stored label frames agree with the corrected sentences, and applies corrections to boxes and events."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from vidsg_core.boxes import iou
from vidsg_core.corrections.sentences import Statements
from vidsg_core.corrections.spelling import same_class, same_triplet, spell, spell_triplet
from vidsg_core.schemas.api.corrections import BoxCorrection, Correction, EventCorrection, TripletCorrection
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.graphs import Action, FrameGraph, Relation, SceneObject
from vidsg_core.schemas.vocabulary import Vocabulary

# Relabelling may move a box a little. One that moved further is no longer the box that was found wrong.
SAME_BOX_IOU = 0.5
DRAWN_IDS_FROM = 1_000_000  # A drawn box has this id plus its correction's, clear of any track's.


class Link(NamedTuple):
    """A relation or an action."""

    triplet: Triplet
    subject: int
    object: int | None
    score: float


def links_of(frame: FrameGraph) -> list[Link]:
    label = {thing.id: thing.label for thing in frame.objects}
    return [
        Link(Triplet(label[each.subject], each.predicate, label[each.object]), each.subject, each.object, each.score)
        for each in frame.relations
    ] + [
        Link(Triplet(label[each.subject], each.predicate, each.object_label), each.subject, None, each.score)
        for each in frame.actions
    ]


def frame_of(time_s: float, objects: Iterable[SceneObject], links: Iterable[Link]) -> FrameGraph:
    frame = FrameGraph(time_s=time_s, objects=list(objects), relations=[])
    for triplet, subject, thing, score in {link[:3]: link for link in links}.values():
        said = {"subject": subject, "predicate": triplet.predicate, "score": score}
        if thing is None:
            frame.actions.append(Action(**said, object_label=triplet.object))
        else:
            frame.relations.append(Relation(**said, object=thing))
    return frame


def denied_events(
    corrections: Iterable[Correction], vocabulary: Vocabulary | None
) -> list[tuple[Triplet, float, float]]:
    """What people said does not happen, with the start and end in seconds."""
    return [
        (spell_triplet(Triplet(*change.triplet), vocabulary) or Triplet(*change.triplet), change.start_s, change.end_s)
        for correction in corrections
        if isinstance(change := correction.change, EventCorrection)
    ]


class FrameCorrector:
    """`grounded` got boxes when the frames were made; `stated` holds now. What needs a new box waits for relabelling.

    Correcting a frame notes in `lapses`, by id, why any correction of its boxes could not be obeyed, and keeps in
    `drawn` the boxes that people made.
    """

    def __init__(
        self,
        grounded: Statements,
        stated: Statements,
        corrections: Sequence[Correction],
        vocabulary: Vocabulary | None,
        fps: float,
    ) -> None:
        self._grounded, self._stated, self._vocabulary, self._fps = grounded, stated, vocabulary, fps
        self._denied = Statements(denied_events(corrections, vocabulary), fps)
        self._fixes = [each.change for each in corrections if isinstance(each.change, TripletCorrection)]
        self.box_changes: dict[int, list[tuple[int, BoxCorrection]]] = defaultdict(list)  # by sampled frame
        for correction in corrections:
            if isinstance(change := correction.change, BoxCorrection):
                self.box_changes[round(change.time_s * fps)].append((correction.id, change))
        self.lapses: dict[int, str] = {}
        self.drawn: dict[int, list[SceneObject]] = {}  # by sampled frame

    def correct(self, stored: Iterable[FrameGraph], start_s: float, end_s: float) -> Iterator[FrameGraph]:
        """`stored` are the frames of that half-open range. A drawn box may add one."""
        times_s = [round(tick / self._fps, 4) for tick in sorted(self.box_changes)]
        blank = [frame_of(time_s, [], []) for time_s in times_s if start_s <= time_s < end_s]
        for tick, frames in groupby(heapq.merge(stored, blank, key=self._tick), self._tick):
            if (frame := self._correct_frame(next(frames), tick)).objects:
                yield frame

    def _tick(self, frame: FrameGraph) -> int:
        return round(frame.time_s * self._fps)

    def _correct_frame(self, frame: FrameGraph, tick: int) -> FrameGraph:
        stated, denied = self._stated.at(tick), self._denied.at(tick)
        links = self._restate(links_of(frame), self._grounded.at(tick), stated)
        objects = {thing.id: thing for thing in frame.objects if any(thing.id in link[1:3] for link in links)}
        drawn = set()
        for correction_id, change in self.box_changes.get(tick, []):
            label = spell(change.label, self._vocabulary.objects) if self._vocabulary else change.label
            meant = find_box(objects.values(), change)
            if change.replacement and label:
                number = meant.id if meant else DRAWN_IDS_FROM + correction_id
                objects[number] = SceneObject(id=number, label=meant.label if meant else label, box=change.replacement)
                links = _attach(objects[number], list(objects.values()), links, stated)
                drawn.add(number)
            elif meant and not change.replacement:
                del objects[meant.id]
                links = _detach(meant.id, links, stated)
            elif change.replacement:
                self.lapses[correction_id] = f"The labels' vocabulary has no {change.label!r}."
            else:
                self.lapses[correction_id] = f"The labels have no such box of {change.label!r} at {change.time_s:g} s."
        if drawn:
            self.drawn[tick] = [thing for thing in objects.values() if thing.id in drawn]
        links = [link for link in links if not any(same_triplet(link.triplet, false) for false in denied)]
        used = drawn.union(*(link[1:3] for link in links))
        return frame_of(frame.time_s, (thing for thing in objects.values() if thing.id in used), links)

    def _restate(self, links: list[Link], grounded: list[Triplet], stated: list[Triplet]) -> list[Link]:
        kept, shown = [], {link.triplet for link in links if link.triplet in stated}
        for link in links:
            fixed = self._fix(link.triplet)
            # A negative predicate comes from no sentence, and holds only where none applies.
            holds = fixed in stated or (link.triplet not in grounded and not stated)
            if link.triplet in shown:
                kept.append(link)
            elif fixed and holds and fixed not in shown and fixed.subject == link.triplet.subject:
                same_thing = fixed.object == link.triplet.object
                kept.append(link._replace(triplet=fixed, object=link.object if same_thing else None))
        return kept

    def _fix(self, triplet: Triplet) -> Triplet | None:
        for change in self._fixes:
            if same_triplet(change.triplet, triplet):
                fixed = spell_triplet(Triplet(*change.replacement), self._vocabulary) if change.replacement else None
                if fixed is None:
                    return None
                triplet = fixed
        return triplet


def find_box(objects: Iterable[SceneObject], change: BoxCorrection) -> SceneObject | None:
    """The wrong box. A moved one also stands for the frame's only thing of its kind, wherever that is now."""
    namesakes = [thing for thing in objects if same_class(thing.label, change.label)]
    if change.box and change.replacement and len(namesakes) == 1:
        return namesakes[0]
    overlaps = [float(iou(np.array(thing.box), np.array(change.box or change.replacement))) for thing in namesakes]
    return namesakes[int(np.argmax(overlaps))] if max(overlaps, default=0) >= SAME_BOX_IOU else None


def _attach(drawn: SceneObject, objects: list[SceneObject], links: list[Link], stated: list[Triplet]) -> list[Link]:
    """Gives a drawn box to the stated triplets that lacked one."""
    for triplet in stated:
        if same_class(triplet.subject, drawn.label) and all(link.triplet != triplet for link in links):
            things = [each.id for each in objects if each.id != drawn.id and same_class(each.label, triplet.object)]
            links = [*links, Link(triplet, drawn.id, next(iter(things), None), 1.0)]
    return [
        link._replace(object=drawn.id)
        if link.object is None and link.subject != drawn.id and same_class(link.triplet.object, drawn.label)
        else link
        for link in links
    ]


def _detach(number: int, links: list[Link], stated: list[Triplet]) -> list[Link]:
    """A relation that loses its object's box stays as an action, since its sentence still says it."""
    return [
        link._replace(object=None) if link.object == number else link
        for link in links
        if link.subject != number and (link.object != number or link.triplet in stated)
    ]
