"""From rows of a scene's arrays to the frame graphs that users get."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID


@dataclass
class Links(Table):
    subjects: np.ndarray  # [L], rows of the scene's objects
    objects: np.ndarray  # [L]; negative for an action
    predicates: np.ndarray  # [L], text
    scores: np.ndarray  # [L]
    object_labels: np.ndarray  # [L], an action's text or None
    predicate_scores: np.ndarray  # [L], NaN outside a ranked list

    @classmethod
    def of(
        cls,
        subjects: np.ndarray,
        objects: np.ndarray,
        predicates: np.ndarray | str,
        scores: np.ndarray,
        object_label: str | None = None,
        predicate_scores: np.ndarray | float = np.nan,
    ) -> "Links":
        count = len(subjects)
        labels = np.full(count, object_label, object)
        return cls(
            subjects, objects, np.full(count, predicates, object), scores, labels, np.full(count, predicate_scores)
        )


class GraphWriter:
    """For one video's scenes, in order. Objects are numbered from 1 as they first appear in a graph."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._numbers: dict[int, int] = {}

    def _number(self, track: int) -> int:
        """An object that the user gave keeps its id."""
        return track if track >= FIRST_GIVEN_ID else self._numbers.setdefault(track, len(self._numbers) + 1)

    def frames(self, scene: Scene, links: Links, unlinked: np.ndarray) -> Iterator[FrameGraph]:
        """The scene's due frames, with the objects that `links` join and the rows in `unlinked`."""
        objects, due = scene.objects, scene.due
        is_due = (objects.frames >= due.start) & (objects.frames < due.stop)
        links = links[np.flatnonzero(is_due[links.subjects])]
        rows = np.unique(
            np.concatenate([links.subjects, links.objects[links.objects >= 0], unlinked[is_due[unlinked]]])
        )
        numbers = np.zeros(len(objects), int)
        numbers[rows] = [self._number(track) for track in objects.ids[rows].tolist()]
        graphs: dict[int, dict] = {
            frame: {"time_s": round(scene.frames[frame].time_s, 4), "objects": [], "relations": [], "actions": []}
            for frame in due
        }
        for frame, number, index, score, box in zip(
            *(column[rows].tolist() for column in (objects.frames, numbers, objects.classes)),
            *(column[rows].astype(float).round(4).tolist() for column in (objects.scores, objects.boxes)),
            strict=True,
        ):
            graphs[frame]["objects"].append({"id": number, "label": self._labels[index], "score": score, "box": box})

        links = links[np.argsort(-links.scores, kind="stable")]
        for frame, subject, thing, predicate, score, object_label, predicate_score in zip(
            objects.frames[links.subjects].tolist(),
            numbers[links.subjects].tolist(),
            np.where(links.objects >= 0, numbers[links.objects], 0).tolist(),
            links.predicates.tolist(),
            links.scores.astype(float).round(6).tolist(),
            links.object_labels.tolist(),
            links.predicate_scores.astype(float).round(3).tolist(),
            strict=True,
        ):
            link = {"subject": subject, "predicate": predicate, "score": score}
            if thing:
                own_chance = None if math.isnan(predicate_score) else predicate_score
                graphs[frame]["relations"].append(link | {"object": thing, "predicate_score": own_chance})
            else:
                graphs[frame]["actions"].append(link | {"object_label": object_label})
        return map(FrameGraph.model_validate, graphs.values())
