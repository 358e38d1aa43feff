"""Three ways to find a class for the words that the word tables cannot place."""

from collections.abc import Callable, Iterable

from vidsg_core.progress import Progress
from vidsg_core.vocabulary.english.nouns import KNOWN_NOUNS
from vidsg_core.vocabulary.english.predicates import inflect, plain_verb
from vidsg_platform.llm import Llm
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.labels import Matches
from vidsg_segmenter.mapping.wordnet import WordNetSettings, wordnet_names
from vidsg_segmenter.prompts import Choice, mapping_messages

MIN_NOUN_SIMILARITY = 0.65
MIN_PREDICATE_SIMILARITY = 0.8  # opposites, such as "tightening" and "loosening", reach 0.7


def match_by_embeddings(nouns: list[str], predicates: list[str], classes: Classes) -> Matches:
    """Embeddings confuse "bus stop" with "bus" and "sitting at" with "sitting on", so grammar guards them."""
    heads = {noun: noun.rpartition(" ")[2] for noun in _unknown(nouns)}
    by_head = _nearest(sorted(set(heads.values())), classes.objects, MIN_NOUN_SIMILARITY)
    matches = Matches({noun: by_head[head] for noun, head in heads.items() if head in by_head})
    for particle in {_particle(name) for name in classes.predicates}:
        alike = {name: label for name, label in classes.predicates.items() if _particle(name) == particle}
        words = [word for word in predicates if _particle(word) == particle and not word.startswith("un")]
        matches.predicates |= _nearest(words, alike, MIN_PREDICATE_SIMILARITY)
    return matches


def _unknown(nouns: list[str]) -> list[str]:
    """When the tables know a noun and give it no class, it has none."""
    return [noun for noun in nouns if noun not in KNOWN_NOUNS and noun.rpartition(" ")[2] not in KNOWN_NOUNS]


def _particle(predicate: str) -> str:
    verb, _, rest = predicate.partition(" ")
    return rest if verb.endswith("ing") else predicate


def _nearest(words: list[str], labels: dict[str, str], min_similarity: float) -> dict[str, str]:
    from vidsg_vision.backbones.words import embed_words  # loads torch, which no other way needs

    names = list(labels)
    similarity = embed_words(words) @ embed_words(names).T  # [words, names]
    return {
        word: labels[names[row.argmax()]]
        for word, row in zip(words, similarity, strict=True)
        if row.max() >= min_similarity
    }


def match_by_wordnet(nouns: list[str], predicates: list[str], classes: Classes) -> Matches:
    folder = WordNetSettings().wordnet_path

    def predicate_names(predicate: str) -> list[str]:
        """The verb's hypernyms, each with the predicate's own preposition."""
        first, _, rest = predicate.partition(" ")
        verb = plain_verb(first)
        if verb is None:
            return []
        names = [f"{one} {rest}" for one in wordnet_names(verb, "v", folder)]
        return [" ".join([inflect(name.split()[0]), *name.split()[1:]]) for name in names]

    def noun_names(noun: str) -> list[str]:
        return wordnet_names(noun, "n", folder) or wordnet_names(noun.rpartition(" ")[2], "n", folder)

    return Matches(
        _first_named(_unknown(nouns), noun_names, classes.objects),
        _first_named(predicates, predicate_names, classes.predicates),
    )


def _first_named(words: list[str], names_for: Callable[[str], Iterable[str]], labels: dict[str, str]) -> dict[str, str]:
    found = {word: next((labels[name] for name in names_for(word) if name in labels), None) for word in words}
    return {word: label for word, label in found.items() if label}


def match_by_llm(nouns: list[str], predicates: list[str], classes: Classes, llm: Llm, progress: Progress) -> Matches:
    def choose(words: list[str], labels: list[str], stage: str) -> dict[str, str]:
        replies = llm.map(
            lambda word: llm.ask(mapping_messages(word, labels), Choice, max_tokens=96), words, stage, progress
        )
        return {
            word: reply.label
            for word, reply in zip(words, replies, strict=True)
            if reply and reply.label and reply.label in labels
        }

    vocabulary = classes.vocabulary
    return Matches(
        choose(nouns, vocabulary.objects, "mapping objects"),
        choose(predicates, list(vocabulary.family_of), "mapping predicates"),
    )
