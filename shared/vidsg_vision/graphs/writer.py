"""From rows of a scene's arrays to the frame graphs that users get."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.scoring.scenes import Scene


@dataclass
class Links(Table):
    subjects: np.ndarray  # [L], rows of the scene's objects
    objects: np.ndarray  # [L]
    predicates: np.ndarray  # [L], text
    scores: np.ndarray  # [L]


class GraphWriter:
    """For one video's scenes, in order. Objects are numbered from 1 as they first appear in a graph."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._numbers: dict[int, int] = {}

    def frames(
        self,
        scene: Scene,
        links: Links,
        *,
        unlinked: np.ndarray | None = None,
        predicate_scores: np.ndarray | None = None,
    ) -> Iterator[FrameGraph]:
        """Every frame of the scene, with the objects that `links` join and the rows in `unlinked`."""
        objects = scene.objects
        rows = np.unique(np.concatenate([links.subjects, links.objects, *([] if unlinked is None else [unlinked])]))
        numbers = np.zeros(len(objects), int)
        numbers[rows] = [
            self._numbers.setdefault(track, len(self._numbers) + 1) for track in objects.ids[rows].tolist()
        ]
        things: list[list[dict]] = [[] for _ in scene.frames]
        for frame, number, index, score, box in zip(
            *(column[rows].tolist() for column in (objects.frames, numbers, objects.classes)),
            *(column[rows].astype(float).round(4).tolist() for column in (objects.scores, objects.boxes)),
            strict=True,
        ):
            things[frame].append({"id": number, "label": self._labels[index], "score": score, "box": box})

        columns = {
            "subject": numbers[links.subjects],
            "predicate": links.predicates,
            "object": numbers[links.objects],
            "score": links.scores.astype(float).round(6),
        }
        if predicate_scores is not None:
            columns["predicate_score"] = predicate_scores.astype(float).round(3)
        order = np.argsort(-links.scores, kind="stable")
        relations: list[list[dict]] = [[] for _ in scene.frames]
        for frame, *values in zip(
            *(column[order].tolist() for column in (objects.frames[links.subjects], *columns.values())), strict=True
        ):
            relations[frame].append(dict(zip(columns, values, strict=True)))
        for features, own_things, own_relations in zip(scene.frames, things, relations, strict=True):
            yield FrameGraph.model_validate(
                {"time_s": round(features.time_s, 4), "objects": own_things, "relations": own_relations}
            )
