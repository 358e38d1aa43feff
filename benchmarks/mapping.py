"""How well each way of mapping places words in a vocabulary that the word tables were not written for.

    python -m benchmarks.mapping [lexicon embeddings wordnet llm]

The cases are model-labelled. A word under "-" has no class: it is only related to one.
"""

import sys

from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.english.word_lists import phrases
from vidsg_platform.chat import LlmSettings
from vidsg_platform.llm import Llm
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.labels import Matches
from vidsg_segmenter.mapping.matchers import match_by_embeddings, match_by_llm, match_by_wordnet

OBJECTS = {
    "person": "electrician stevedore midwife foreman apprentice florist",
    "truck": "lorry pickup dump_truck tanker",
    "ladder": "stepladder steel_ladder",
    "box": "carton crate cardboard_box shoebox",
    "wrench": "spanner torque_wrench",
    "syringe": "hypodermic",
    "bandage": "compress",
    "stretcher": "gurney",
    "flask": "erlenmeyer_flask",
    "boat": "dinghy trawler barge canoe",
    "dog": "spaniel collie puppy",
    "tree": "oak pine sapling",
    "fish": "trout cod",
    "hat": "beret fedora cap",
    "shovel": "spade",
    "cable": "cord power_cable",
    "-": """truck_stop rung screwdriver hammer needle pill wheelchair beaker oar harbor leash cat kennel leaf
    log net hook scarf rake plug socket pallet trailer dog_food box_cutter fish_tank boat_ramp tree_house
    hot_dog hat_rack""",
}
PREDICATES = {
    "carrying": "hauling lugging toting",
    "repairing": "fixing mending",
    "cutting": "slicing sawing snipping chopping_up",
    "looking_at": "watching staring_at peeking_at inspecting",
    "loading": "loading_up",
    "tightening": "",
    "opening": "opening_up",
    "climbing": "climbing_up scaling ascending",
    "pulling": "dragging tugging yanking",
    "sitting_on": "perching_on",
    "-": """unloading loosening closing descending pushing dropping breaking cutting_with sitting_at
    sitting_near looking_for climbing_off buying painting standing_on pulling_over""",
}


def score(title: str, truth: dict[str, str], found: dict[str, str | None]) -> str:
    expected = {word: label.replace("_", " ") for label, words in truth.items() for word in phrases(words)}
    given = {word: label for word, label in found.items() if label}
    right = sum(expected[word] == label for word, label in given.items())
    placeable = sum(label != "-" for label in expected.values())
    wrong = [f"{word} > {label}" for word, label in given.items() if expected[word] != label]
    return f"{title}: {right} of {placeable} placed, {len(wrong)} of {len(expected)} wrong {wrong}"


def main() -> None:
    labels = [[label.replace("_", " ") for label in table if label != "-"] for table in (OBJECTS, PREDICATES)]
    classes = Classes(Vocabulary(objects=labels[0], predicates=labels[1]))
    nouns = {word: classes.object_class(word) for word in phrases(" ".join(OBJECTS.values()))}
    verbs = {word: classes.predicate_class(word) for word in phrases(" ".join(PREDICATES.values()))}
    left = [word for word in nouns if not nouns[word]], [word for word in verbs if not verbs[word]]
    settings = LlmSettings()
    ways = {
        "lexicon": Matches,
        "embeddings": lambda: match_by_embeddings(*left, classes),
        "wordnet": lambda: match_by_wordnet(*left, classes),
        "llm": lambda: match_by_llm(*left, classes, Llm(settings, settings.llm_model), ignore_progress),
    }
    for way in sys.argv[1:] or ("lexicon", "embeddings", "wordnet"):
        matches = ways[way]()
        print(way)
        print(" ", score("objects", OBJECTS, nouns | matches.objects))
        print(" ", score("predicates", PREDICATES, verbs | matches.predicates))


if __name__ == "__main__":
    main()
