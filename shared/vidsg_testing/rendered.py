"""Videos with known truth: photographs moved about on a wall, with a caption that gives no times.

In each, a person lifts and lowers a cup or a cat, in either order and at any pace, and walks off. Lifting and
lowering pass through the same places, so that one frame cannot tell them apart.
"""

import random
from pathlib import Path

import numpy as np

from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_testing import samples
from vidsg_trainer.evaluation.graphs import TrueFrame

FPS = 2
SIZE_PX = (480, 270)
MOTIONS = {"lifting": "lifts", "lowering": "lowers"}
NEGATIVES = ["not looking at", "not contacting"]
VOCABULARY = Vocabulary(
    objects=["person", "cup", "cat"],
    predicates={"attention": ["looking at", NEGATIVES[0]], "contact": [*MOTIONS, NEGATIVES[1]]},
)
# Where each subject is in its photograph.
SUBJECT_BOXES = {"person": (0.04, 0.03, 0.71, 1.0), "cup": (0.28, 0.04, 0.69, 0.77), "cat": (0.0, 0.0, 0.9, 1.0)}
CAPTIONS = ("A person {0}, then {1}.", "A person {1} after they {2}.", "Before a person {1}, they {2}.")

Step = tuple[dict[str, tuple[float, ...]], list[str]]  # where the photographs are, and the true predicates


def _script(chance: random.Random) -> tuple[list[Step], str]:
    mirrored, steps, clauses = chance.random() < 0.5, [], []

    def add(person_left: float, thing: str, thing_top: float, predicates: list[str]) -> None:
        places = {
            "person": (person_left, 0.1, person_left + 0.42, 0.95),
            thing: (0.68, thing_top, 0.96, thing_top + 0.36),
        }
        if mirrored:
            places = {name: (1 - right, top, 1 - left, bottom) for name, (left, top, right, bottom) in places.items()}
        steps.append((places, predicates))

    thing, stand = chance.choice(["cup", "cat"]), chance.uniform(0.36, 0.42)
    highest, lowest = chance.uniform(0.04, 0.12), chance.uniform(0.52, 0.6)
    for motion in chance.sample(list(MOTIONS), 2):
        tops = np.linspace(highest, lowest, chance.randint(6, 10))[1:-1]
        for top in tops[::-1] if motion == "lifting" else tops:
            add(stand, thing, top, [motion])
        clauses.append(f"{MOTIONS[motion]} a {thing}")
    for left in (0.25, 0.12, 0.01):
        add(left, thing, top, NEGATIVES)
    return steps, chance.choice(CAPTIONS).format(*clauses, clauses[0].replace("s a ", " a "))


def _true_frame(name: str, index: int, step: Step) -> TrueFrame:
    objects = []
    for number, (label, place) in enumerate(step[0].items()):
        corner, size = np.array(place[:2]), np.subtract(place[2:], place[:2])
        box = np.tile(corner, 2) + np.tile(size, 2) * SUBJECT_BOXES[label]
        objects.append({"id": number, "label": label, "box": box.tolist()})
    relations = [{"subject": 0, "predicate": predicate, "object": 1} for predicate in step[1]]
    return TrueFrame(video=name, time_s=index / FPS, objects=objects, relations=relations)


def render(folder: Path, seeds: range) -> tuple[dict[Path, list[str]], list[TrueFrame]]:
    captioned, truth = {}, []
    for seed in seeds:
        steps, caption = _script(random.Random(seed))
        path = folder / f"{seed}.mp4"
        samples.write_video(path, (samples.compose(places, SIZE_PX) for places, _ in steps), fps=FPS)
        captioned[path] = [caption]
        truth += [_true_frame(path.name, index, step) for index, step in enumerate(steps)]
    return captioned, truth
