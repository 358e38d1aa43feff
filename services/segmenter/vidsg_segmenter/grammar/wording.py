"""An event as a sentence that can be read on its own."""

import re
from itertools import chain

from vidsg_core.vocabulary.english.predicates import inflect
from vidsg_segmenter.grammar.order import Event
from vidsg_segmenter.grammar.phrases import Noun, Verb, meant
from vidsg_segmenter.grammar.structure import Clause
from vidsg_segmenter.grammar.tokens import Token

_SPACE_BEFORE_MARK = re.compile(r" (?=[,:)]|'\w|n't)|(?<=\() ")
_SINGULAR_BE = {"are": "is", "'re": "is", "were": "was"}


def event_text(event: Event, tokens: list[Token]) -> str:
    main = event.clauses[0]
    words = {index: tokens[index].text for index in range(main.start, max(one.end for one in event.clauses))}
    if tokens[main.start].tag != "noun":
        words[main.start] = tokens[main.start].word
    others = [group for one in event.clauses for group in (one.objects, *(each.nouns for each in one.attachments))]
    for noun in filter(_is_resolved, chain(main.subjects, *others)):
        if noun.start in words:
            words |= dict.fromkeys(range(noun.start, noun.end), "")
            words[noun.start] = _mention(noun.referents, tokens, definite=noun not in main.subjects)
    if main.verb and main.subjects:
        words |= _agreeing_verb(main, main.verb, tokens)
    if main.subjects and not main.has_own_subject:
        words[main.start] = f"{_mention(_subjects(main), tokens, definite=False)} {words[main.start]}"
    if borrowed := [noun for noun in main.objects if noun.start not in words]:  # "opens and closes the door"
        words[len(tokens)] = _mention(meant(borrowed), tokens, definite=True)
    text = " ".join(word for word in words.values() if word != "then")
    text = _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))
    return f"{text[:1].upper()}{text[1:]}."


def _is_resolved(noun: Noun) -> bool:
    """Whether it is a pronoun for something that the caption names."""
    return bool(noun.referents and noun.referents[0].end)


def _mention(nouns: list[Noun], tokens: list[Token], *, definite: bool) -> str:
    mentions = []
    for noun in nouns:
        words = [token.text if token.tag == "noun" else token.word for token in tokens[noun.start : noun.end]]
        if definite and words and words[0] in ("a", "an", "some"):
            words[0] = "the"
        mentions.append(" ".join(words) or "a person")
    return " and ".join(mentions)


def _subjects(clause: Clause) -> list[Noun]:
    """The nouns that the sentence will show as its subject."""
    return [one for noun in clause.subjects for one in (noun.referents if _is_resolved(noun) else [noun])]


def _agreeing_verb(clause: Clause, verb: Verb, tokens: list[Token]) -> dict[int, str]:
    """New words, by position, for a verb whose subject was left out or was a pronoun."""
    subjects = _subjects(clause)
    if clause.has_own_subject and subjects == clause.subjects:
        return {}
    is_plural = len(subjects) > 1 or subjects[0].plural or subjects[0].word in ("they", "we", "i", "you")
    first = tokens[verb.start]
    if verb.infinitive:
        plain = next(index for index in range(verb.start + 1, verb.end) if tokens[index].tag != "adverb")
        return {verb.start: "", plain: tokens[plain].word if is_plural else inflect(tokens[plain].word, "VBZ")}
    if verb.perfect:
        return {verb.start: "have" if is_plural else "has"}
    if not verb.finite or (verb.passive and first.tag == "verb"):
        denial = "not " if verb.negated and first.tag == "verb" else ""
        return {verb.start: f"{'are' if is_plural else 'is'} {denial}{first.word}"}
    if is_plural:
        return {}
    if first.entry.form == "base":
        return {verb.start: inflect(first.word, "VBZ")}
    return {verb.start: _SINGULAR_BE.get(first.word, first.word)}
