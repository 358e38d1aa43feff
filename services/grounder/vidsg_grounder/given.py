"""Predicting with the user's own boxes and zones."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from vidsg_core.errors import InvalidInput
from vidsg_core.given_frames import VideoFacts, check_made_for, sampled_objects
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.given import GivenBoxes
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_core.urls import file_name
from vidsg_core.vocabulary.english.nouns import is_animate
from vidsg_media.decode import probe
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.jobs.run import Run
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import GraphModel, load_graph_model
from vidsg_vision.graphs.predict import predict_frames
from vidsg_vision.graphs.zones import ZoneWatcher
from vidsg_vision.perception.given_boxes import embed_boxes
from vidsg_vision.scoring.prior import subjects_of
from vidsg_vision.tracking.given import GivenTracks
from vidsg_vision.tracking.objects import Objects

MAX_LABELS = 1000


class GivenPrediction:
    def __init__(self, run: Run, video: VideoRow, given: GivenBoxes) -> None:
        """Refuses boxes that were made for another video, before it is perceived."""
        self._run, self._video, self._given = run, video, given
        name = file_name(video.path)
        with run.open_video(video) as file:
            info = probe(file, name)
        self._facts = VideoFacts(name, info.width, info.height, 0 if info.is_still else info.duration_s, info.fps or 1)
        check_made_for(given, self._facts)
        self._labels = list(dict.fromkeys(thing.label for frame in given.frames for thing in frame.objects))
        if len(self._labels) > MAX_LABELS:
            raise InvalidInput(f"The boxes have {len(self._labels)} labels; the limit is {MAX_LABELS}.")

    def frames(
        self, record: FeatureRecord, folder: ModelFolder | None, vocabulary: Vocabulary | None, min_score: float | None
    ) -> Iterator[FrameGraph]:
        model = load_graph_model(folder, vocabulary)
        if (wider := _with_labels(model.vocabulary, self._labels)) != model.vocabulary:
            model = load_graph_model(folder, wider)
        tracks = self._tracks(record, model) if self._given.frames else None
        zones = ZoneWatcher(self._given.zones, tracks.last_id if tracks else 0)
        for frame in predict_frames(record, model, min_score, self._run.progress, tracks):
            yield from zones.add(frame)
        yield from zones.finish()

    def _tracks(self, record: FeatureRecord, model: GraphModel) -> GivenTracks:
        times_s = record.start_s + np.arange(record.summary.frame_count) / record.fps
        sampled = sampled_objects(self._given, self._facts, times_s, record.fps)
        class_of = {label: _class_of(label, model.vocabulary.objects) for label in self._labels}
        frames = np.array([number for number, _ in sampled], int)
        classes = np.array([class_of[thing.label] for _, thing in sampled], int)
        boxes = np.array([thing.box for _, thing in sampled], np.float32).reshape(-1, 4)
        open_video = partial(self._run.open_video, self._video)
        objects = Objects(
            frames=frames,
            ids=np.array([-1 if thing.id is None else thing.id for _, thing in sampled], int),
            classes=classes,
            scores=np.array([thing.score for _, thing in sampled], np.float32),
            boxes=boxes,
            embeddings=model.reader.namer.class_embeddings[classes],
            encoder_embeddings=embed_boxes(record, open_video, frames, boxes, self._run.progress),
        )
        return GivenTracks(objects, record.fps, keep_detected=self._given.keep_detected)


def _class_of(label: str, classes: list[str]) -> int | None:
    """The class that is spelt so, or else the first that has one of its names."""
    names = names_of(label)
    matches = [index for index, own in enumerate(classes) if not set(names).isdisjoint(names_of(own))]
    return min(matches, key=lambda index: names_of(classes[index]) != names, default=None)


def _with_labels(vocabulary: Vocabulary, labels: list[str]) -> Vocabulary:
    """With a class for each label that has none. New people and animals can act."""
    objects = list(vocabulary.objects)
    for label in labels:
        if _class_of(label, objects) is None:
            objects.append(label)
    if not (new := objects[len(vocabulary.objects) :]):
        return vocabulary
    subjects = [*subjects_of(vocabulary), *(label for label in new if any(map(is_animate, names_of(label))))]
    return vocabulary.model_copy(update={"objects": objects, "subjects": subjects})
