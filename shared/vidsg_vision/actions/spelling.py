"""Between the words of general knowledge and the labels of a vocabulary."""

from collections.abc import Collection
from functools import cache

from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_core.vocabulary.activities import CHANGES, HOLDING, PUTTING_DOWN, Doing, SubjectKind, activities
from vidsg_core.vocabulary.english.predicates import is_verbal, names_for, standard_predicate, synonyms_of
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.scoring.prior import is_negative, is_reversible

PREPOSITIONS = frozenset(
    [
        "at",
        "on",
        "in",
        "into",
        "onto",
        "to",
        "from",
        "with",
        "of",
        "over",
        "through",
        "across",
        "along",
        "around",
        "towards",
        "by",
        "for",
    ]
)
MOVING_VERBS = frozenset(
    ["walking", "running", "jumping", "climbing", "falling", "pouring", "throwing", "pushing", "kicking", "swimming"]
)
MOST_OWN_PHRASES = 600  # Each is embedded once, which takes a twentieth of a second or more.
OWN_WEIGHT = 2.0  # Whoever lists a predicate expects it.
OWN_WEIGHT_OF_OTHERS = 0.3  # Animals and machines have few rival phrases, so each counts for more.
MOST_VERBS_OF_MACHINES = 30  # A longer list is not written for them.
HELD_CHANCE = 0.7  # from which general knowledge's things can be said to be held


@cache
def verb_of(predicate: str) -> str:
    """One name for a verb's many wordings: general knowledge's, or else the verb without its preposition."""
    known, name = activities(), standard_predicate(names_of(predicate)[0])
    listed = {*known.predicates, *knowledge().layout_of, *known.incidental}
    verb, *rest = name.split()
    plain_verb = next((plain for plain, others in known.wordings.items() if verb in others), verb)
    if plain_verb in MOVING_VERBS and name not in known.predicates:
        return plain_verb
    for synonym in (name, *synonyms_of(name)):
        if plain := next((plain for plain, others in known.wordings.items() if synonym in others), None):
            return plain
        if synonym in listed:
            return synonym
    # "Turning on" and "getting in" keep theirs.
    if rest and rest[-1] in PREPOSITIONS and (len(rest) > 1 or rest[0] not in ("on", "in") or verb in listed):
        return verb_of(" ".join([verb, *rest[:-1]]))
    return name


class Spelling:
    def __init__(self, vocabulary: Vocabulary) -> None:
        known, self._vocabulary = knowledge(), vocabulary
        # A thing's own name outranks that of a wider class that has it among its kinds.
        self.class_of: dict[str, int] = {}
        for names in (names_of, known.detector_names_of):
            for index, label in enumerate(vocabulary.objects):
                for name in names(label):
                    self.class_of.setdefault(name, index)
        self._label_of: dict[str, str] = {}
        for wording in (str, standard_predicate, verb_of):
            for label in vocabulary.family_of:
                for name in names_of(label):
                    self._label_of.setdefault(wording(name), label)

    def predicate(self, name: str) -> str | None:
        """The label that says it, or else one that says less: "holding" for "carrying"."""
        wider = () if name in CHANGES else names_for(name)
        return next((self._label_of[each] for each in (name, *wider) if each in self._label_of), None)

    def own_doings(self, kind: SubjectKind, skipped: Collection[str] = ()) -> list[tuple[str, Doing]]:
        """What the vocabulary's predicates and things let this kind of subject do, beyond general knowledge."""
        known, listed = knowledge(), getattr(activities(), kind)
        things = [names_of(label)[0] for label in self._vocabulary.objects if label not in skipped]
        new_things = [thing for thing in things if thing not in known.group_of]
        wordings = {
            verb_of(label): standard_predicate(names_of(label)[0])
            for label, family in self._vocabulary.family_of.items()
            if label not in skipped and is_verbal(names_of(label)[0])
            if not is_negative(label) and not is_reversible(label, family)
        }
        # What general knowledge has, and not of this kind, is not done by it, unless it is a subject of the user's own.
        settled = {*activities().predicates, *known.layout_of} if kind != "vehicles" else set(listed)
        if kind == "vehicles" and len(wordings) > MOST_VERBS_OF_MACHINES:
            wordings = {}
        done_to = {verb: new_things for verb in wordings if verb in listed and listed[verb].things}
        done_to |= {verb: things for verb in wordings if verb not in settled}
        if sum(map(len, done_to.values())) > MOST_OWN_PHRASES:
            done_to = {verb: own[:MOST_OWN_PHRASES] if verb == HOLDING else [] for verb, own in done_to.items()}
        weight = OWN_WEIGHT if kind == "people" else OWN_WEIGHT_OF_OTHERS
        doings = [(HOLDING, Doing(things=self._seldom_held(things), weight=weight))] if kind == "people" else []
        for verb, own in done_to.items():
            if verb in listed:
                doings.append(
                    (verb, listed[verb].model_copy(update={"things": own, "alone": [], "weight": weight / 2}))
                )
            else:
                wording = wordings[verb]
                alone = f"{wording} something" if wording.split()[-1] in PREPOSITIONS else wording
                doings.append((verb, Doing(things=own, alone=[alone], phrase=f"{wording} {{}}", weight=weight)))
        return doings

    def _seldom_held(self, things: list[str]) -> list[str]:
        """Those that are made to be held, and that general knowledge's activities leave out."""
        group_of, covered = knowledge().group_of, set(map(self.class_of.get, activities().people[HOLDING].things))
        return [
            thing
            for thing in things
            if thing in group_of and group_of[thing].people.get(HOLDING, 0) >= HELD_CHANCE
            if self.class_of[thing] not in covered
        ]


def stands_alone(predicate: str) -> bool:
    """Whether general knowledge would state it with no object."""
    known = activities()
    doings = [table[predicate] for table in (known.people, known.animals, known.vehicles) if predicate in table]
    return any(doing.alone for doing in doings) or (predicate in CHANGES and predicate != PUTTING_DOWN)
