"""The chances of what each subject of a scene does, for one vocabulary and whatever was taught with it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import best_of_each, group_maximum
from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_core.vocabulary.activities import SubjectKind, activities
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Asked, Catalogue, Chances, Deed
from vidsg_vision.actions.lessons import Lesson
from vidsg_vision.actions.movement import Movement, movement_of
from vidsg_vision.actions.nearby import Nearby
from vidsg_vision.actions.scorer import ActionScorer
from vidsg_vision.actions.spelling import Spelling, stands_alone
from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.scoring.prior import subjects_of
from vidsg_vision.scoring.scenes import Scene, SceneReader, SceneStream
from vidsg_vision.tracking.duplicates import distinct_objects

DEFAULT_MIN_SCORE = 0.3
LOOK_BACK_S = 8.0
LOOK_AHEAD_S = 6.0
LEAST_SCORE_SHARE = 0.35  # of its track's best. A fainter box is often somewhere else.
MOST_SUBJECTS = 12  # in a frame
# The embeddings of a small bystander mostly show the main subject's action. Anyone this large in the frame, or
# this large beside the main subject, is seen for themselves.
CLEAR_SIZE, CLEAR_SHARE = 0.35, 0.7


@dataclass
class Scored:
    """The subjects of one class."""

    label: str
    subjects: Subjects
    movement: Movement
    nearby: Nearby
    chances: Chances
    clarity: np.ndarray  # [N] in 0..1, by which the chances are to be scaled


class ActionModel:
    def __init__(
        self,
        vocabulary: Vocabulary,
        lessons: Sequence[Lesson] = (),
        asked: Asked | None = None,
        added_labels: Collection[str] = (),
    ) -> None:
        """`asked` are further predicates to score, which leave the others' chances as they are.

        The `added_labels` of the vocabulary, like those of lessons, get no phrases that would compete.
        """
        self.vocabulary, self.lessons, self.spelling = vocabulary, list(lessons), Spelling(vocabulary)
        self._added = {*added_labels, *(label for lesson in lessons for label in lesson.description.added_labels)}
        self._asked = [*(each.description.asked for each in lessons), *([asked] if asked else [])]
        verbs = [verb for lesson in lessons for verb in lesson.description.verbs]
        self._taught_labels = {verb.name: verb.label for verb in verbs}
        self._extra = [
            *self.spelling.own_doings("people", self._added),
            *(each for one in self._asked for each in one.doings),
        ]
        self._alone = {predicate for predicate, doing in self._extra if doing.alone}
        self._alone |= {verb.name for verb in verbs if verb.stands_alone and verb.has_head}
        vehicles = activities().vehicle_names if vocabulary.subjects is None or lessons or added_labels else []
        subjects = {*subjects_of(vocabulary), *(label for label in vocabulary.objects if label in vehicles)}
        self._acts = np.array([label in subjects for label in vocabulary.objects])
        self._scorers: dict[str, ActionScorer] = {}

    def score(self, scene: Scene, distinct: np.ndarray, sure: np.ndarray) -> Iterator[Scored]:
        """`distinct` and `sure` [objects] are as `distinct_objects` gives them."""
        objects = scene.objects
        rows = np.flatnonzero(
            self._acts[objects.classes]
            & distinct
            & np.isin(objects.ids, objects.ids[sure])
            & (objects.scores >= LEAST_SCORE_SHARE * group_maximum(objects.ids, objects.scores))
        )
        sizes = np.sqrt(boxes.area(objects.boxes[rows])) * objects.scores[rows]
        rows = rows[best_of_each(objects.frames[rows], sizes, MOST_SUBJECTS)]
        for index in np.unique(objects.classes[rows]):
            label, subjects = self.vocabulary.objects[index], Subjects(scene, rows[objects.classes[rows] == index])
            movement, nearby = movement_of(subjects), Nearby(subjects)
            chances = self._scorer(label).score(subjects, movement, nearby)
            for lesson in self.lessons:
                if subject_name(label) in lesson.description.subjects:
                    chances = lesson.apply(subjects, movement, chances)
            clarity = np.maximum(subjects.presence / CLEAR_SIZE, subjects.prominence / CLEAR_SHARE)
            yield Scored(label, subjects, movement, nearby, chances, np.minimum(clarity, 1))

    def spell(self, deed: Deed) -> tuple[str, int | None] | None:
        """The label of its predicate and the class of its thing, if the vocabulary can say it."""
        predicate = self.spelling.predicate(self._taught_labels.get(deed.predicate, deed.predicate))
        if predicate is None:
            return None
        if deed.thing is None:
            return (predicate, None) if deed.predicate in self._alone or stands_alone(deed.predicate) else None
        return (predicate, self.spelling.class_of[deed.thing]) if deed.thing in self.spelling.class_of else None

    @property
    def stated_labels(self) -> set[str | None]:
        """The vocabulary's predicates that are read from what subjects do."""
        names = [*activities().predicates, *(predicate for predicate, _ in self._extra)]
        return {self.spelling.predicate(self._taught_labels.get(name, name)) for name in names}

    def _scorer(self, label: str) -> ActionScorer:
        name = subject_name(label)
        if name not in self._scorers:
            kind: SubjectKind = knowledge().actors_of(label) or "vehicles"
            is_listed = kind != "vehicles" or label in subjects_of(self.vocabulary)
            own = self.spelling.own_doings(kind, self._added) if is_listed else []
            asked = [each for one in self._asked if name in one.subjects for each in one.doings]
            self._scorers[name] = ActionScorer(Catalogue(name, kind, own, asked), self.spelling.class_of)
        return self._scorers[name]


def subject_name(label: str) -> str:
    """What phrases call a subject of this class."""
    return "person" if knowledge().actors_of(label) == "people" else names_of(label)[0]


def scenes_for_actions(
    reader: SceneReader, record: FeatureRecord, chunks: range | None = None
) -> Iterator[tuple[Scene, np.ndarray, np.ndarray]]:
    """What `ActionModel.score` takes, for each stretch of a stored video."""
    aspect = record.summary.width / record.summary.height
    stream = SceneStream(reader, record.fps, aspect, look_back_s=LOOK_BACK_S, look_ahead_s=LOOK_AHEAD_S)
    chunks = range(record.chunk_count) if chunks is None else chunks
    for index in chunks:
        stream.add(record.chunk(index))
        if index == chunks[-1]:
            stream.flush()
        if stream.due:
            scene = stream.take()
            yield scene, *distinct_objects(scene.objects, reader.prior.acts)
