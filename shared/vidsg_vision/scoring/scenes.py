"""A record read with a vocabulary: tracked objects, the pairs worth scoring, and what the prior makes of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import Table, best_of_each, group_maximum, unit
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_vision.features.frames import FrameFeatures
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
        self.namer = ObjectNamer(vocabulary.objects, self.prior.acts)

    def read(
        self,
        record: FeatureRecord,
        chunks: Iterable[Sequence[FrameFeatures]] | None = None,
        *,
        favoured: Collection[str] = (),
        pairs_per_frame: int = PAIRS_PER_FRAME,
    ) -> Iterator[Scene]:
        """A scene for each chunk, with ids that last across them. `favoured` classes are less readily dropped."""
        tracker, aspect = Tracker(record.fps), record.summary.width / record.summary.height
        favour = np.array([FAVOUR if label in favoured else 1.0 for label in self.prior.labels], np.float32)
        pairs_per_frame = max(pairs_per_frame, -(-RANKED_RELATIONS // len(self.prior.slots)))
        for frames in record.chunks() if chunks is None else chunks:
            tracked = [
                tracker.follow(self.namer.name(frame.regions, index, favour), frame.time_s, after_cut=frame.after_cut)
                for index, frame in enumerate(frames)
            ]
            objects = fill_gaps(Objects.concatenate(tracked), record.fps)
            objects.scores = pool_scores(objects, record.fps, len(frames))
            objects = objects[np.lexsort((-objects.scores, objects.frames))]
            pairs = self._pair_up(objects, aspect)
            priority = pairs.scores * favour[objects.classes[pairs.things]]
            yield Scene(
                frames,
                record.fps,
                aspect,
                objects,
                pairs[best_of_each(pairs.frames, priority, pairs_per_frame)],
            )

    def _pair_up(self, objects: Objects, aspect: float) -> Pairs:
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
