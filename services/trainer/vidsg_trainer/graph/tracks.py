"""The labels' tracks take their place in a scene as they are, so that no label depends on being detected again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import best_of_each
from vidsg_core.progress import report_progress
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.features.record import CHUNK_FRAMES
from vidsg_vision.perception.given_boxes import embed_boxes
from vidsg_vision.scoring.scenes import PAIRS_PER_FRAME, Pairs, Scene, SceneReader
from vidsg_vision.scoring.triplets import Orientation
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID, Objects
from vidsg_vision.tracking.overlaps import beside_given

SAME_REGION_IOU = 0.5
LEAST_SCORE = 0.04  # of a box that people drew and the detector makes nothing of


class Label(NamedTuple):
    frame: int  # counted from the scene's first
    actor: SceneObject
    thing: SceneObject
    column: int  # of its predicate


class LabelledScene(NamedTuple):
    scene: Scene
    said: np.ndarray  # [P, predicates]
    drawn: np.ndarray  # [P], whether people placed either box of the pair


class LabelPlacer:
    """For one video's scenes. The detector's other objects stay, as the context that a prediction would have."""

    def __init__(self, video: TrainingVideo, reader: SceneReader, orient: Orientation) -> None:
        self._video, self._reader, self._orient = video, reader, orient
        self._class_of = {label: index for index, label in enumerate(reader.prior.labels)}
        self._track_of: dict[tuple[int, str], int] = {}
        record = video.record
        self._drawn = {(record.frame_index(each.time_s), thing.id) for each in video.drawn for thing in each.objects}

    def place(self, scene: Scene, chunk: int, graphs: Sequence[FrameGraph]) -> LabelledScene | None:
        """None if the vocabulary can say none of the labels."""
        first = chunk * CHUNK_FRAMES
        labels = [label for graph in graphs for label in self._labels(graph, first)]
        if not labels:
            return None
        things = {(label.frame, self._track(end)): end for label in labels for end in (label.actor, label.thing)}
        given, found = self._as_objects(scene, first, things), scene.objects
        objects = Objects.concatenate(
            [beside_given(found[found.frames == at], given[given.frames == at]) for at in range(len(scene.frames))]
        )
        row_of = {key: row for row, key in enumerate(zip(objects.frames.tolist(), objects.ids.tolist(), strict=True))}
        ends = [(row_of[at, self._track(actor)], row_of[at, self._track(thing)]) for at, actor, thing, _ in labels]
        pairs = self._pairs(objects, scene.aspect, np.unique(ends, axis=0))
        pair_of = {key: row for row, key in enumerate(zip(pairs.actors.tolist(), pairs.things.tolist(), strict=True))}
        said = np.zeros((len(pairs), len(self._reader.prior.column_of)), bool)
        drawn = np.zeros(len(pairs), bool)
        for label, rows in zip(labels, ends, strict=True):
            said[pair_of[rows], label.column] = True
            drawn[pair_of[rows]] = any(self._is_drawn(first + label.frame, end) for end in (label.actor, label.thing))
        return LabelledScene(replace(scene, objects=objects, pairs=pairs), said, drawn)

    def _labels(self, graph: FrameGraph, first: int) -> Iterator[Label]:
        objects, column_of = {thing.id: thing for thing in graph.objects}, self._reader.prior.column_of
        for relation in graph.relations:
            subject, thing = objects[relation.subject], objects[relation.object]
            predicate = self._orient(subject.label, relation.predicate, thing.label)[1]
            if predicate.key in column_of and {subject.label, thing.label} <= self._class_of.keys():
                ends = (thing, subject) if predicate.reversed else (subject, thing)
                yield Label(self._video.record.frame_index(graph.time_s) - first, *ends, column_of[predicate.key])

    def _track(self, thing: SceneObject) -> int:
        return self._track_of.setdefault((thing.id, thing.label), FIRST_GIVEN_ID + len(self._track_of))

    def _is_drawn(self, tick: int, thing: SceneObject) -> bool:
        return self._video.boxes_are_true or (tick, thing.id) in self._drawn

    def _as_objects(self, scene: Scene, first: int, things: dict[tuple[int, int], SceneObject]) -> Objects:
        """`things` go by frame and track. Each takes the features of the stored region that is its box, if any is."""
        namer, video = self._reader.namer, self._video
        frames, ids = np.array(list(things)).T
        classes = np.array([self._class_of[thing.label] for thing in things.values()])
        drawn = [self._is_drawn(first + frame, thing) for (frame, _), thing in things.items()]
        given = Objects(
            frames=frames,
            ids=ids,
            classes=classes,
            scores=np.where(drawn, LEAST_SCORE, [thing.score for thing in things.values()]).astype(np.float32),
            boxes=np.array([thing.box for thing in things.values()], np.float32),
            embeddings=namer.class_embeddings[classes],
            encoder_embeddings=video.record.timeline().embeddings[first + frames],
        )
        undetected = []
        for row, frame in enumerate(frames):
            regions = scene.frames[frame].regions
            overlaps = boxes.iou(regions.boxes, given.boxes[row])
            if drawn[row] and overlaps.max(initial=0) < SAME_REGION_IOU:
                undetected.append(row)
            elif len(regions):  # A box that was carried over a gap in its track takes the nearest region's.
                region = overlaps.argmax()
                given.embeddings[row] = regions.embeddings[region]
                given.encoder_embeddings[row] = regions.encoder_embeddings[region]
                if drawn[row]:
                    given.scores[row] = max(namer.class_scores(regions)[region, classes[row]], LEAST_SCORE)
        if undetected and video.open_video:
            given.encoder_embeddings[undetected] = embed_boxes(
                video.record, video.open_video, first + frames[undetected], given.boxes[undetected], report_progress
            )
        return given

    def _pairs(self, objects: Objects, aspect: float, labelled: np.ndarray) -> Pairs:
        """Each frame's best pairs, and the `labelled` ones [L, 2] whatever they score."""
        pairs = self._reader.pair_up(objects, aspect)
        codes, wanted = pairs.actors * len(objects) + pairs.things, labelled @ [len(objects), 1]
        kept = np.isin(codes, wanted)
        kept[best_of_each(pairs.frames, pairs.scores, PAIRS_PER_FRAME)] = True
        actors, things = labelled[~np.isin(wanted, codes)].T  # such as two boxes in one place
        unpaired = Pairs(objects.frames[actors], actors, things, objects.scores[actors] * objects.scores[things])
        pairs = Pairs.concatenate([pairs[kept], unpaired])
        return pairs[np.lexsort((-pairs.scores, pairs.frames))]
