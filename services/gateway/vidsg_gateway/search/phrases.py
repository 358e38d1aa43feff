"""Finding the subject, predicate and object among a phrase's words, and what they leave unsaid."""

from itertools import pairwise, product
from typing import NamedTuple

from vidsg_core.vocabulary.english import nouns
from vidsg_gateway.search.labels import Labels, Meaning
from vidsg_gateway.search.words import (
    ARTICLES,
    Role,
    is_grammar,
    phrase_of,
    role_of,
)

MOST_LABEL_WORDS = 5


class Mention(NamedTuple):
    """The words from `start` up to `end`, which name some labels."""

    start: int
    end: int
    text: str
    meaning: Meaning


class Phrase(NamedTuple):
    subject: Mention | None
    predicate: Mention | None
    object: Mention | None
    after_verb: str  # the next word, which is in no label with the predicate; empty if there is none
    unknown: dict[str, Role]  # the words that name no label
    gaps: set[Role]  # the roles of those that matter to whether the phrase is true


class PhraseReader:
    def __init__(self, things: Labels, predicates: Labels) -> None:
        self._things, self._predicates = things, predicates

    def read(self, words: list[str]) -> Phrase:
        """Of all ways to pick the three in order, the one that explains most."""
        things, verbs = _mentions(words, self._things), _mentions(words, self._predicates)
        # After an article, "drink" is no verb.
        verbs = [verb for verb in verbs if verb.start == 0 or words[verb.start - 1] not in ARTICLES]
        choices = (choice for choice in product([*things, None], [*verbs, None], [*things, None]) if _in_order(choice))
        subject, predicate, thing = max(choices, key=self._merit)
        opens_with_verb = role_of(words[0]) is Role.VERB
        if subject and subject.start > 0 and opens_with_verb and not (predicate or thing):  # "washing a car"
            subject, thing = None, subject
        return self._phrase(words, subject, predicate, thing)

    def is_verb(self, predicate: Mention | None) -> bool:
        return predicate is not None and self._predicates.standard(predicate.text).split()[0].endswith("ing")

    def _merit(self, choice: tuple[Mention | None, ...]) -> tuple[float, ...]:
        subject, predicate, thing = choice
        found = [mention for mention in choice if mention]
        explained = sum(len(mention.text.split()) for mention in found)
        # A verb says more than a preposition, but on its own "drinks" or "ski" is a thing first.
        is_action = self.is_verb(predicate) and (explained > 1 or found[0].text.endswith("ing"))
        is_stray = predicate is not None and not self.is_verb(predicate) and thing is None
        reach = found[-1].end - found[0].start if found else 0
        return explained + 1.5 * is_action - 0.9 * is_stray, subject is not None, -reach

    def _phrase(
        self, words: list[str], subject: Mention | None, predicate: Mention | None, thing: Mention | None
    ) -> Phrase:
        if predicate and not self.is_verb(predicate) and thing is None and subject:
            predicate = None  # "a man in a canoe" is not any `man in ...`
        named = {index for one in (subject, predicate, thing) if one for index in range(one.start, one.end)}
        noun_starts = {noun.start for noun in (subject, thing) if noun}
        is_whole = self.is_verb(predicate) and thing is not None
        unknown, gaps = dict[str, Role](), set[Role]()
        for index, word in enumerate(words):
            if index in named or is_grammar(word):
                continue
            after_subject = predicate is None and subject is not None and index == subject.end
            before_noun = index + 1 in noun_starts and not _is_opaque(words[index : index + 2])
            as_object = (predicate is not None and index == predicate.end) or words[index - 1] in ARTICLES
            role = role_of(word, after_subject=after_subject, as_object=as_object, before_noun=before_noun)
            unknown[word] = role
            # Beside a verb and its object, "in a kitchen" is a detail. Who acts is not.
            is_actor = subject is None and predicate is not None and index < predicate.start
            if role is Role.VERB or (role is Role.NOUN and (is_actor or not is_whole)):
                gaps.add(role)
        after_verb = "".join(words[predicate.end : predicate.end + 1]) if predicate else ""
        return Phrase(subject, predicate, thing, after_verb, unknown, gaps)


def _mentions(words: list[str], labels: Labels) -> list[Mention]:
    mentions = []
    for start, first in enumerate(words):
        for end in range(start + 1, min(start + MOST_LABEL_WORDS, len(words)) + 1):
            if first in ARTICLES or words[end - 1] in ARTICLES:
                continue
            text = phrase_of(words[start:end])
            if (meaning := labels.find(text)).all:
                mentions.append(Mention(start, end, text, meaning))
    return mentions


def _in_order(choice: tuple[Mention | None, ...]) -> bool:
    found = [mention for mention in choice if mention]
    return all(one.end <= other.start for one, other in pairwise(found))


def _is_opaque(words: list[str]) -> bool:
    """A hot dog is no dog."""
    return nouns.singular(" ".join(words)) in nouns.OPAQUE_COMPOUNDS
