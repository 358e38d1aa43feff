"""What a sentence's words say about its shape in time: a brief change, an activity or a lasting state."""

from vidsg_core.schemas.captions import Sentence
from vidsg_core.vocabulary.english.nouns import is_a, singular
from vidsg_core.vocabulary.english.predicates import plain_verb
from vidsg_core.vocabulary.english.word_lists import phrases, read_table
from vidsg_vision.locating.inputs import split_words

ASPECT_OF = {
    verb: aspect for aspect, verbs in read_table(__package__, "data/verbs.toml").items() for verb in phrases(verbs)
}
SUBJECT_WORDS = 4
PRONOUNS = {"he", "she", "they", "i", "we", "you"}
# These also start places ("puts it on the table"), so they count only right after the verb or at the end.
PREPOSITIONS = {"on", "off"}


def aspect_of(sentence: Sentence) -> str:
    """A key of data/verbs.toml, or "activity"."""
    words = split_words(sentence.text)
    parsed_verbs = {plain_verb(triplet.predicate.partition(" ")[0]) for triplet in sentence.triplets[:1]}
    for place, word in enumerate(words):
        if (verb := plain_verb(word)) is None:
            continue
        particles = [
            later
            for distance, later in enumerate(words[place + 1 : place + 5])
            if later not in PREPOSITIONS or distance == 0 or place + distance + 2 == len(words)
        ]
        for form in (*(f"{verb} {particle}" for particle in particles), word, verb):
            if form in ASPECT_OF:
                return ASPECT_OF[form]
        if verb in parsed_verbs:
            break
    return "activity"


def is_about_a_person(sentence: Sentence) -> bool:
    subjects = [triplet.subject for triplet in sentence.triplets] or split_words(sentence.text)[:SUBJECT_WORDS]
    return any(subject in PRONOUNS or is_a(singular(subject), "person") for subject in subjects)
