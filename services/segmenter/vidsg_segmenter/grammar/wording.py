"""An event as a sentence that can be read on its own."""

import re

from vidsg_segmenter.grammar.clauses import Clause
from vidsg_segmenter.grammar.order import Event
from vidsg_segmenter.grammar.phrases import Noun, Verb
from vidsg_segmenter.grammar.tokens import Token
from vidsg_shared.vocabulary.english.predicates import inflect

_SPACE_BEFORE_MARK = re.compile(r" (?=[,:)]|'\w|n't)|(?<=\() ")


def event_text(event: Event, tokens: list[Token]) -> str:
    main = event.clauses[0]
    words = {index: tokens[index].text for index in range(main.start, max(one.end for one in event.clauses))}
    if tokens[main.start].tag != "noun":
        words[main.start] = tokens[main.start].word
    for clause in event.clauses:
        for noun in [*clause.subjects, *clause.objects, *(noun for one in clause.attachments for noun in one.nouns)]:
            if noun.start in words and noun.tag == "pronoun" and noun.referents and noun.referents[0].end:
                is_subject = noun in main.subjects
                words[noun.start] = " and ".join(_mention(one, tokens, definite=not is_subject) for one in noun.referents)
    if main.verb and not main.has_own_subject and main.subjects:
        words[main.start] = _with_subject(main, main.verb, tokens)
    text = " ".join(word for index, word in words.items() if word and tokens[index].word != "then")
    text = _SPACE_BEFORE_MARK.sub("", text)
    return f"{text[:1].upper()}{text[1:]}."


def _mention(noun: Noun, tokens: list[Token], *, definite: bool) -> str:
    if not noun.end:
        return "a person"
    first, *rest = tokens[noun.start : noun.end]
    words = [first.text if first.tag == "noun" else first.word, *(token.text for token in rest)]
    if definite and first.word in ("a", "an", "some"):
        words[0] = "the"
    return " ".join(words)


def _with_subject(clause: Clause, verb: Verb, tokens: list[Token]) -> str:
    """The subject, then the clause's first word in a form that goes with it."""
    subjects = [meant for noun in clause.subjects for meant in noun.meant or [noun]]
    subject = " and ".join(_mention(noun, tokens, definite=False) for noun in subjects)
    is_plural = len(subjects) > 1 or subjects[0].plural
    first = tokens[clause.start]
    if verb.start != clause.start:
        return f"{subject} {first.word}"
    if verb.infinitive:
        return f"{subject} {'go' if is_plural else 'goes'} on to"
    if not verb.finite:
        return f"{subject} {'are' if is_plural else 'is'} {'not ' * (verb.negated and first.tag == 'verb')}{first.word}"
    needs_s = first.tag == "verb" and first.entry.form == "base" and not is_plural
    return f"{subject} {inflect(first.word, 'VBZ') if needs_s else first.word}"
