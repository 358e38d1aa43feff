"""Between the words of general knowledge and the labels of a vocabulary."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_core.vocabulary.activities import CHANGES, HOLDING, PUTTING_DOWN, Doing, activities
from vidsg_core.vocabulary.english.predicates import is_verbal, names_for, standard_predicate, synonyms_of
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Deed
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
HELD_CHANCE = 0.7  # from which general knowledge's things can be said to be held


@cache
def verb_of(predicate: str) -> str:
    """One name for a verb's many wordings: general knowledge's, or else the verb without its preposition."""
    known, name = activities(), standard_predicate(names_of(predicate)[0])
    listed = {*known.predicates, *knowledge().layout_of, *known.incidental}
    verb, *rest = name.split()
    if verb in MOVING_VERBS and name not in known.predicates:
        return verb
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

    def own_doings(self, skipped: Collection[str] = ()) -> list[tuple[str, Doing]]:
        """What the vocabulary's predicates and things can be, beyond general knowledge's activities."""
        known, listed = knowledge(), activities()
        covered = {Deed(predicate, thing) for predicate, doing in listed.people.items() for thing in doing.things}
        done_to = {self.class_of.get(deed.thing or "") for deed in covered if deed.predicate == HOLDING}
        things = [names_of(label)[0] for label in self._vocabulary.objects if label not in skipped]
        chances_of = {thing: known.group_of[thing].people if thing in known.group_of else None for thing in things}
        rarely_held = [
            thing
            for thing, chances in chances_of.items()
            if chances and chances.get(HOLDING, 0) >= HELD_CHANCE and self.class_of[thing] not in done_to
        ]
        verbs = {
            verb_of(label): standard_predicate(names_of(label)[0])
            for label, family in self._vocabulary.family_of.items()
            if label not in skipped and is_verbal(names_of(label)[0])
            if not is_negative(label) and not is_reversible(label, family)
        }
        own: dict[str, list[str]] = defaultdict(list)
        for verb in verbs:
            is_new = verb not in listed.predicates and verb not in known.layout_of
            if is_new or verb in listed.people:
                own[verb] = [thing for thing, chances in chances_of.items() if is_new or chances is None]
        if sum(map(len, own.values())) > MOST_OWN_PHRASES:
            own = {verb: things[:MOST_OWN_PHRASES] if verb == HOLDING else [] for verb, things in own.items()}
        doings = [(HOLDING, Doing(things=rarely_held, weight=OWN_WEIGHT))]
        for verb, things in own.items():
            if verb not in listed.people:
                alone = f"{verbs[verb]} something" if verbs[verb].split()[-1] in PREPOSITIONS else verbs[verb]
                doings.append(
                    (verb, Doing(things=things, alone=[alone], phrase=f"{verbs[verb]} {{}}", weight=OWN_WEIGHT))
                )
            elif listed.people[verb].things:
                doings.append(
                    (verb, listed.people[verb].model_copy(update={"things": things, "alone": [], "weight": 1}))
                )
        return doings


def stands_alone(predicate: str) -> bool:
    """Whether general knowledge would state it with no object."""
    known = activities()
    doings = [table[predicate] for table in (known.people, known.animals, known.vehicles) if predicate in table]
    return any(doing.alone for doing in doings) or (predicate in CHANGES and predicate != PUTTING_DOWN)
