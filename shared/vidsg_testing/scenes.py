"""Perceiving and predicting with the real networks, without the services around them."""

import hashlib

from vidsg_core.progress import ignore_progress
from vidsg_platform.storage import Storage
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.graphs.predict import predict_frames
from vidsg_vision.perception.perceive import perceive


def perceived(path, *, fps=2, storage=None, progress=ignore_progress):
    """The features are kept beside the file unless a storage is given."""
    storage = storage or Storage(str(path.parent / "storage"))
    record = FeatureRecord(storage, hashlib.sha256(path.read_bytes()).hexdigest(), fps)
    with path.open("rb") as file:
        perceive(record, file, path.name, progress)
    return record


def predicted(record, vocabulary=None, min_score=None, *, model=None):
    return list(predict_frames(record, model or load_graph_model(None, vocabulary), min_score, ignore_progress))


def triplets(frame):
    label_of = {thing.id: thing.label for thing in frame.objects}
    return [(label_of[each.subject], each.predicate, label_of[each.object]) for each in frame.relations]
