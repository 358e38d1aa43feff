"""A record read with a vocabulary: tracked objects, the pairs worth scoring, and what the prior makes of them."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import Table, best_of_each, group_maximum, unit
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.ticks import ROUNDING_S
from vidsg_vision.features.frames import FrameFeatures, Regions
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.scoring.geometry import SUPPORTING, PairGeometry
from vidsg_vision.scoring.prior import ENGAGEMENT, Counts, Prior
from vidsg_vision.tracking.naming import ObjectNamer, Objects
from vidsg_vision.tracking.tracks import Tracker, fill_gaps, pool_scores

PAIRS_PER_FRAME = 20
RANKED_RELATIONS = 50
SAME_THING_IOU = 0.7
FAVOUR = 10.0
# How much a pair loses when another actor has the better claim to the thing, or the actor to another of its class.
RIVAL_ACTOR = 0.3
RIVAL_THING = 1.5


@dataclass
class Pairs(Table):
    """Sorted by frame, then best first."""

    frames: np.ndarray  # [P]
    actors: np.ndarray  # [P], rows of the scene's objects
    things: np.ndarray  # [P]
    scores: np.ndarray  # [P], the chance that both objects are right and have to do with each other


@dataclass
class Scene:
    """Consecutive sampled frames."""

    frames: Sequence[FrameFeatures]
    fps: float
    aspect: float
    objects: Objects
    pairs: Pairs
    acts: np.ndarray  # [N], whether each object can be a subject
    due: range  # the frames that it is about; the others are there as their context

    @cached_property
    def geometry(self) -> PairGeometry:
        return PairGeometry(self.objects.boxes[self.pairs.actors], self.objects.boxes[self.pairs.things], self.aspect)

    @cached_property
    def confidence(self) -> np.ndarray:
        """The scores [P, 2] of each pair's actor and thing."""
        return self.objects.scores[np.stack([self.pairs.actors, self.pairs.things], axis=1)]

    @cached_property
    def pair_tracks(self) -> np.ndarray:
        """A number [P] that stays the same for the same two objects."""
        ids = self.objects.ids
        return np.unique(ids[self.pairs.actors] << 32 | ids[self.pairs.things], return_inverse=True)[1]

    @cached_property
    def frame_starts(self) -> np.ndarray:
        """Frame f has the pairs from `frame_starts[f]` up to `frame_starts[f + 1]`."""
        return np.searchsorted(self.pairs.frames, np.arange(len(self.frames) + 1))

    @cached_property
    def pair_embeddings(self) -> np.ndarray:
        """[P, D]: the encoder's view of the two boxes together."""
        return unit(
            self.objects.encoder_embeddings[self.pairs.actors] + self.objects.encoder_embeddings[self.pairs.things]
        )


class SceneReader:
    def __init__(self, vocabulary: Vocabulary, counts: Counts | None = None) -> None:
        self.prior = Prior(vocabulary, counts or Counts())
        self.namer = ObjectNamer(vocabulary.objects, self.prior.acts, self.prior.counts.taught)

    def read(
        self,
        record: FeatureRecord,
        chunks: Iterable[Sequence[FrameFeatures]] | None = None,
        *,
        favoured: Collection[str] = (),
        pairs_per_frame: int = PAIRS_PER_FRAME,
    ) -> Iterator[Scene]:
        """A scene for each chunk, with ids that last across them. `favoured` classes are less readily dropped."""
        aspect = record.summary.width / record.summary.height
        stream = SceneStream(self, record.fps, aspect, favoured=favoured, pairs_per_frame=pairs_per_frame)
        for frames in record.chunks() if chunks is None else chunks:
            stream.add(frames)
            yield stream.take()

    def pair_up(self, objects: Objects, aspect: float) -> Pairs:
        """Every actor with every other object of its frame."""
        actors = np.flatnonzero(self.prior.acts[objects.classes])
        first, last = (np.searchsorted(objects.frames, objects.frames[actors], side) for side in ("left", "right"))
        counts = last - first
        things = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        actors = np.repeat(actors, counts)
        distinct = boxes.iou(objects.boxes[actors], objects.boxes[things]) < np.where(
            self.prior.acts[objects.classes[things]], SAME_THING_IOU, 0.95
        )
        actors, things = actors[distinct], things[distinct]

        geometry = PairGeometry(objects.boxes[actors], objects.boxes[things], aspect)
        table = self.prior.lookup(objects.classes[actors], objects.classes[things], ENGAGEMENT)
        fit = (table[:, 1:] * geometry.layout_fits).sum(axis=1)
        scores = objects.scores[actors] * objects.scores[things].astype(float) * table[:, 0] * fit + boxes.TINY
        actor_and_class = actors * len(self.prior.labels) + objects.classes[things]
        scores = (
            scores
            * (scores / group_maximum(things, scores)) ** RIVAL_ACTOR
            * (scores / group_maximum(actor_and_class, scores)) ** RIVAL_THING
        )
        rests = table[:, 1:][:, SUPPORTING].sum(axis=1)  # An actor rests on one thing at a time.
        scores *= 1 - rests + rests * (scores * rests) / (group_maximum(actors, scores * rests) + 1e-30)
        return Pairs(objects.frames[actors], actors, things, scores.astype(np.float32))


class SceneStream:
    """Takes one video's frames in order, tracks each once, and gives them back as scenes.

    A frame is due once `look_ahead_s` more have come. A scene has the due frames, and as their context those that
    are not yet due and the `look_back_s` before them.
    """

    def __init__(
        self,
        reader: SceneReader,
        fps: float,
        aspect: float,
        *,
        look_back_s: float = 0,
        look_ahead_s: float = 0,
        favoured: Collection[str] = (),
        pairs_per_frame: int = PAIRS_PER_FRAME,
    ) -> None:
        self._reader, self._fps, self._aspect = reader, fps, aspect
        self._look_back_s, self._look_ahead_s = look_back_s, look_ahead_s
        self._tracker = Tracker(fps, reader.namer.appearances)
        self._favour = np.array([FAVOUR if label in favoured else 1.0 for label in reader.prior.labels], np.float32)
        self._pairs_per_frame = max(pairs_per_frame, -(-RANKED_RELATIONS // len(reader.prior.predicates)))
        self._frames: list[FrameFeatures] = []
        self._tracked: list[Objects] = []
        self._named: tuple[Regions | None, Objects] | None = None
        self._taken = 0  # of the frames at hand
        self._flushing = False

    def add(self, frames: Sequence[FrameFeatures], given: Sequence[Objects | None] | None = None) -> None:
        """`given` has the user's own objects for each frame."""
        for frame, own in zip(frames, given or [None] * len(frames), strict=True):
            # Frames in which nothing changed share their regions, which are named once.
            if own is not None or self._named is None or frame.regions is not self._named[0]:
                self._named = (
                    frame.regions if own is None else None,
                    self._reader.namer.name(frame.regions, 0, self._favour, own),
                )
            named = replace(self._named[1], ids=self._named[1].ids.copy())
            self._tracked.append(self._tracker.follow(named, frame.time_s, after_cut=frame.after_cut))
            self._frames.append(frame)

    def flush(self) -> None:
        """Makes every frame at hand due in the next scene, as at a video's end."""
        self._flushing = True

    @property
    def pending(self) -> bool:
        return self._taken < len(self._frames)

    @property
    def due(self) -> range:
        if self._flushing or not self._frames:
            return range(self._taken, len(self._frames))
        return range(self._taken, self._count_until(self._frames[-1].time_s - self._look_ahead_s + ROUNDING_S))

    def take(self) -> Scene:
        """Some frames must be due."""
        due, objects = self.due, Objects.concatenate(self._tracked)
        objects.frames = np.repeat(np.arange(len(self._frames)), [len(each) for each in self._tracked])
        objects.ids = self._tracker.lasting_ids(objects.ids)
        objects = fill_gaps(objects, self._fps)
        objects.scores = pool_scores(objects, self._fps, len(self._frames))
        objects = objects[np.lexsort((-objects.scores, objects.frames))]
        pairs = self._reader.pair_up(objects, self._aspect)
        priority = pairs.scores * self._favour[objects.classes[pairs.things]]
        pairs = pairs[best_of_each(pairs.frames, priority, self._pairs_per_frame)]
        acts = self._reader.prior.acts[objects.classes]
        scene = Scene(self._frames, self._fps, self._aspect, objects, pairs, acts, due)

        stale = self._count_until(self._frames[due[-1]].time_s - self._look_back_s + ROUNDING_S)
        self._frames, self._tracked, self._taken = self._frames[stale:], self._tracked[stale:], due.stop - stale
        self._flushing = False
        return scene

    def _count_until(self, time_s: float) -> int:
        return bisect_right(self._frames, time_s, key=lambda frame: frame.time_s)
