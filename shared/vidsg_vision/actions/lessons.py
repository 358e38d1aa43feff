"""What a training adds to the chances of its base."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from vidsg_core.arrays import unit
from vidsg_core.vocabulary.activities import Doing, activities
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Asked, Chances, Deed
from vidsg_vision.actions.movement import Movement
from vidsg_vision.actions.subjects import Subjects

APPEARANCE_REACH_S = 1.0
CHANGE_REACH_S = 2.0
CONTEXT_REACH_S = 3.0
DENIED_TARGET = 0.5  # A head learns 1 where its verb is said, 0 where it is not, and less this where it is denied.
LEAST_PRIOR = 1e-3
UNSAID_THING_SHARE = 0.1  # A thing that no caption named with the verb counts as much as this share of the captions.
NAMED_SHARE = 0.5  # of a verb's chance: with less, a verb that can stand alone names no thing
LEADING_PROMINENCE = (0.6, 0.9)
FAMILIARITY_WIDTH = 0.05  # cosine similarity, over which a lesson fades out


def feature_blocks(subjects: Subjects, movement: Movement) -> list[np.ndarray]:
    """Each [N, F]: appearance, to the encoder and the video encoder; how it changes; and how the box moves."""
    embeddings = subjects.embeddings
    before, after = subjects.before_and_after(embeddings, CHANGE_REACH_S)
    # Less its two ends, a stretch loses the scene and the person's clothes, and keeps what is done in it.
    ends = np.mean(subjects.before_and_after(embeddings, CONTEXT_REACH_S), axis=0)
    middle = subjects.around(embeddings, APPEARANCE_REACH_S)
    moves = np.column_stack([movement.speed, movement.rise, movement.lift, movement.narrowing, 2 * movement.bounce])
    moves = np.tanh(3 * moves)
    return [
        middle,
        subjects.around(subjects.clip_embeddings, APPEARANCE_REACH_S),
        after - before,
        subjects.around(middle - ends, APPEARANCE_REACH_S),
        np.column_stack([moves, np.abs(moves[:, 1:4]), movement.upright]).astype(np.float32),
    ]


class Verb(BaseModel):
    name: str  # one for all its wordings
    label: str  # the wording in which it is stated
    things: dict[str, float]  # the share of its videos whose captions name each
    stands_alone: bool
    videos: int  # whose captions say it
    weight: float = 1  # of its phrases; 0 where they raise more false events than true ones
    has_head: bool = False  # Without one, it is scored from its words alone.
    denied_of: list[str | None] = []  # the things of which users have denied it; None for any
    overrules: bool = False  # Its head may also lower the base's chance, which was seen to raise it falsely.

    @property
    def doing(self) -> Doing:
        """The phrases that general knowledge lacks for it."""
        known = activities()
        listed = [table[self.name] for table in (known.people, known.resting) if self.name in table]
        if not self.weight or (not listed and self.name in known.predicates):  # A change is read from other statements.
            return Doing()
        things = [
            thing
            for thing, share in self.things.items()
            if not any(thing in each.things for each in listed)
            if not listed or thing not in knowledge().group_of or share * self.videos > 1.5
        ]
        alone = [self.label] if self.stands_alone and not listed else []
        return Doing(things=things, alone=alone, phrase=f"{self.label} {{}}", weight=self.weight)


class LessonDescription(BaseModel):
    verbs: list[Verb]
    subjects: list[str]  # the names of those that it learned from
    added_labels: list[str]  # the objects and predicates that the base's vocabulary lacked
    least_familiarity: float

    @property
    def asked(self) -> Asked:
        return Asked(self.subjects, [(verb.name, verb.doing) for verb in self.verbs])


@dataclass
class Lesson:
    """Linear heads for V verbs, which count for as much as a subject is like those that they learned from."""

    description: LessonDescription
    weights: np.ndarray  # [F, V]
    biases: np.ndarray  # [V]
    rivals: np.ndarray  # [V, V], whether the second is seldom said together with the first
    mix: np.ndarray  # [3]: what a head's score, its best rival's, and the base's logit are worth
    offsets: np.ndarray  # [V]
    prototypes: np.ndarray  # [P, D], unit length

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: np.ascontiguousarray(value) for name, value in vars(self).items() if name != "description"}

    def apply(self, subjects: Subjects, movement: Movement, chances: Chances) -> Chances:
        verbs = self.description.verbs
        if not any(verb.has_head or verb.denied_of for verb in verbs):
            return chances
        blocks = feature_blocks(subjects, movement)
        priors = prior_chances(chances, [verb.name for verb in verbs], len(subjects))
        scores = np.hstack(blocks) @ self.weights + self.biases
        taught = expit(head_evidence(scores, self.rivals, priors) @ self.mix + self.offsets)
        familiarity = (unit(blocks[0]) @ self.prototypes.T).max(axis=1)
        trust = ((familiarity - self.description.least_familiarity) / FAMILIARITY_WIDTH + 1).clip(0, 1)
        # Heads learn from main subjects. They can deny that a bystander does something, but not state it.
        leading = np.interp(subjects.prominence, LEADING_PROMINENCE, (0, 1))
        blended = dict(chances)
        for verb, column, left in zip(verbs, taught.T, 1 - trust * denial_chances(scores).T, strict=True):
            if verb.has_head:
                for deed, values in _among_things(subjects, verb, column, chances).items():
                    base = chances.get(deed, 0)
                    values = np.minimum(values, np.maximum(base, leading))
                    values = trust * values + (1 - trust) * base
                    blended[deed] = values if verb.overrules else np.maximum(values, base)
            for deed in (deed for deed in chances if verb.denied_of and deed.predicate == verb.name):
                if None in verb.denied_of or _kin(deed.thing) in map(_kin, verb.denied_of):
                    blended[deed] = blended[deed] * left
        return blended


def denial_chances(scores: np.ndarray) -> np.ndarray:
    """That a subject is like those of whom a verb was denied, from the heads' scores."""
    return np.interp(-scores / DENIED_TARGET, (0.3, 0.7), (0, 1))


def _kin(thing: str | None) -> str | None:
    return activities().kin_of.get(thing or "", thing)


def prior_chances(chances: Chances, verbs: list[str], count: int) -> np.ndarray:
    """[N, V]: the chance of each verb, whatever its object."""
    priors, column_of = np.zeros((count, len(verbs)), np.float32), {verb: column for column, verb in enumerate(verbs)}
    for deed, values in chances.items():
        if (column := column_of.get(deed.predicate)) is not None:
            priors[:, column] = np.maximum(priors[:, column], values)
    return priors


def head_evidence(scores: np.ndarray, rivals: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """[N, V, 3], from the heads' scores [N, V] and the base's chances [N, V]."""
    best_rivals = np.column_stack([scores[:, own].max(axis=1, initial=0) for own in rivals])
    return np.stack([scores, best_rivals, logit(priors.clip(LEAST_PRIOR, 1 - LEAST_PRIOR))], axis=2)


def _among_things(subjects: Subjects, verb: Verb, taught: np.ndarray, chances: Chances) -> Chances:
    """The verb's chance goes to the thing that the base and the captions together find likeliest."""
    deeds = [deed for deed in chances if deed.predicate == verb.name and deed.thing]
    shared = {Deed(verb.name): taught}
    if deeds:
        said = np.array([verb.things.get(deed.thing or "", 0) for deed in deeds]) + UNSAID_THING_SHARE
        base = subjects.around(np.column_stack([chances[deed] for deed in deeds]), CONTEXT_REACH_S)
        odds = (base + 1e-12) * said
        named = odds.argmax(axis=1)[:, None] == np.arange(len(deeds))
        if verb.stands_alone:
            named &= base >= NAMED_SHARE * np.maximum(taught, base.sum(axis=1))[:, None]
        shared |= dict(zip(deeds, (named * taught[:, None]).T, strict=True))
    return shared
