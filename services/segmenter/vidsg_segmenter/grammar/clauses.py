"""Phrases into clauses: who does what to which thing, and how each clause joins the one before."""

from vidsg_core.vocabulary.english.nouns import is_a
from vidsg_segmenter.grammar.lexicon import LINKS, USUAL_PREPOSITIONS, VERBS
from vidsg_segmenter.grammar.phrases import Noun, Phrase, Verb
from vidsg_segmenter.grammar.structure import (
    Attachment,
    Clause,
    can_act,
    describes_noun,
    is_bare_participle,
    is_object,
    is_particle,
    relative_subject,
)

_SEPARATORS = ("conjunction", "comma")
# These belong to no clause when the next thing is a verb: "sits without looking".
_LEADING_ON = ("by", "to", "without", "of", "for")
_LONGEST_LIST = 30  # subjects and objects multiply
_STOP = Phrase("stop", ".", 0, 0)


def find_clauses(phrases: list[Phrase]) -> list[Clause]:
    return _ClauseReader(phrases).read()


class _ClauseReader:
    def __init__(self, phrases: list[Phrase]) -> None:
        self._phrases = [one for one in phrases if one.tag != "adverb" or one.word in VERBS["particles"]]
        self._index = 0
        self._clauses: list[Clause] = []
        self._clause: Clause | None = None
        self._link, self._fronted = "start", False  # for the next clause
        self._sentence_has_verb = False
        self._group: list[Noun] = []  # where "and a cup" adds its noun
        self._last_noun: Noun | None = None

    def read(self) -> list[Clause]:
        while self._index < len(self._phrases):
            phrase = self._peek(0)
            if isinstance(phrase, Noun):
                self._read_noun(phrase)
            elif isinstance(phrase, Verb):
                self._read_verb(phrase)
            elif phrase.tag in ("preposition", "adverb") or phrase.word == "open":
                self._read_preposition(phrase)
            elif phrase.tag in LINKS:
                self._read_link(phrase)
            elif phrase.tag == "stop":
                self._clause, self._last_noun, self._sentence_has_verb = None, None, False
                self._link, self._fronted = "start", False
            last = self._peek(0)
            if self._clause and last.tag not in (*_SEPARATORS, *LINKS, "relative") and last.word not in _LEADING_ON:
                self._clause.end = last.end
            self._index += 1
        return self._clauses

    def _peek(self, offset: int) -> Phrase:
        index = self._index + offset
        return self._phrases[index] if 0 <= index < len(self._phrases) else _STOP

    def _open(self, start: int, link: str = "and") -> Clause:
        self._clause = Clause(self._link or link, start, start + 1, fronted=self._fronted)
        self._clauses.append(self._clause)
        self._link, self._fronted, self._last_noun = "", False, None
        return self._clause

    def _read_link(self, link: Phrase) -> None:
        clause = self._clause
        if clause and not clause.verb and link.tag == "then" and isinstance(self._peek(1), Verb):
            clause.link = "then"  # "She then sits."
            return
        previous = self._peek(-2 if self._peek(-1).tag == "comma" else -1)
        opens_part = not self._sentence_has_verb or previous.tag in ("conjunction", "then")
        self._fronted = opens_part and link.tag != "then" and link.word != "meanwhile"
        if link.tag != "then" or self._link not in ("before", "after", "earlier"):
            self._link = link.tag
        self._clause = None

    def _read_noun(self, noun: Noun) -> None:
        clause, previous = self._clause, self._peek(-1)
        stands_alone = not can_act(noun) and self._peek(1).tag in ("comma", "stop")
        if self._link == "then" and stands_alone and self._clauses and self._clauses[-1].objects:
            self._clause, self._link = self._clauses[-1], ""  # "closes a book and then a box"
            self._clause.objects.append(noun)
            return
        if clause and previous.tag == "relative":  # "a snack that she eats"
            host, held = clause, self._last_noun
            clause = self._open(noun.start, "describes")
            clause.host, clause.objects = host, [held] if held and previous.word != "where" else []
        elif clause is None or ((clause.subjects or clause.verb) and self._starts_clause(clause, noun)):
            clause = self._open(noun.start)

        if not clause.subjects and (not clause.verb or clause.verb.word == "be"):  # or "there is a man"
            clause.verb, clause.has_own_subject = None, True
            self._group = clause.subjects = [noun]
        elif previous.tag in _SEPARATORS or not clause.verb:
            group = self._group_for(clause, noun)
            group += [noun] if len(group) < _LONGEST_LIST else []
        elif not clause.objects or (not clause.attachments and can_act(clause.objects[0])):
            clause.recipients = clause.objects  # "gives the dog a bone"
            self._group = clause.objects = [noun]
        self._last_noun = noun

    def _group_for(self, clause: Clause, noun: Noun) -> list[Noun]:
        after_place = any(is_a(one.word, "body", "place") for one in self._group)
        if clause.objects and after_place and not is_a(noun.word, "body", "place"):
            return clause.objects  # "holds a cup in one hand and a book in the other"
        if not clause.verb and can_act(noun) and not any(map(can_act, self._group)):
            return clause.subjects  # "a man in a hat and a woman"
        return self._group

    def _starts_clause(self, clause: Clause, noun: Noun) -> bool:
        previous = self._peek(-1)
        if not is_object(noun):
            return True
        if not clause.verb:  # "After dinner, a man sits"
            return previous.tag == "comma" and clause.link in ("before", "after")
        if previous is clause.verb:
            return False
        verb = self._after_subject(noun)
        if not isinstance(verb, Verb) or verb.infinitive:
            return clause.fronted and previous.tag == "comma" and can_act(noun)
        if can_act(noun):
            return verb.finite or previous.tag in _SEPARATORS
        if clause.awaits_main_verb or not verb.finite:  # "a man holding a cup and a towel sits"
            return False
        return clause.fronted or (previous.tag in _SEPARATORS and (verb.form != "past" or verb.passive))

    def _after_subject(self, noun: Noun) -> Phrase:
        """What comes after the current noun and all that could be part of a subject with it."""
        offset = 1
        while self._peek(offset).tag == "preposition" and isinstance(self._peek(offset + 1), Noun):
            offset += 2
        if can_act(noun):
            if self._peek(offset).tag == "conjunction" and isinstance(self._peek(offset + 1), Noun):
                offset += 2
            offset += self._peek(offset).word == "then"
        return self._peek(offset)

    def _read_verb(self, verb: Verb) -> None:
        clause, previous = self._clause, self._peek(-1)
        if is_bare_participle(verb, previous, self._peek(1)):
            verb.finite, verb.passive = False, True
        described = self._described_noun(verb)
        host = clause.host if clause else None
        if clause and not clause.verb and (described is None or described in clause.subjects):
            clause.verb = verb
            clause.awaits_main_verb = clause.has_own_subject and (not verb.finite or previous.tag == "relative")
        elif described:
            aside = self._open(verb.start, "describes")
            aside.subjects, aside.verb, aside.host = [described], verb, clause
        elif host and not host.verb and verb.finite and previous.tag not in _SEPARATORS:
            self._clause, host.verb = host, verb  # "a man with a bag tied to it walks"
        else:
            self._open_for(verb, clause)
        self._last_noun, self._sentence_has_verb = None, True

    def _described_noun(self, verb: Verb) -> Noun | None:
        clause, noun, previous = self._clause, self._last_noun, self._peek(-1)
        if clause is None or noun is None or (verb.infinitive and not verb.passive):
            return None
        if previous.tag == "relative":
            return relative_subject(clause, noun, previous.word, verb)
        is_about_it = previous is noun and noun not in clause.subjects and describes_noun(clause, noun, verb)
        return noun if is_about_it else None

    def _open_for(self, verb: Verb, before: Clause | None) -> None:
        """A further verb of the subject that is being spoken of."""
        previous = self._peek(-1)
        is_joined = previous.tag == "conjunction"
        verb.negated |= previous.word == "without"
        if previous.tag == "comma" and before and before.verb and before.verb.form == verb.form == "ing":
            is_joined = before.verb.word not in VERBS["lasting"]  # "closing a box, lifting it and leaving"
        link = "purpose" if verb.infinitive else "and" if verb.finite or is_joined else "meanwhile"
        clause = self._open(verb.start, link)
        clause.verb = verb
        if verb.perfect:
            clause.link, clause.fronted = "after", clause.link == "start"
        elif clause.link == "start":  # "Holding a cup, she sits."
            clause.fronted = not verb.finite
        if not (before and before.verb) or clause.link != "and":
            return
        is_like_before = is_joined and not verb.finite and not before.verb.finite
        if is_joined and before.verb.passive and verb.may_be_participle and not is_object(self._peek(1)):
            verb.passive, clause.subjects = True, before.subjects  # "is picked up and put on the shelf"
        elif before.awaits_main_verb and (is_like_before or (verb.finite and not is_joined)):
            # "A man holding a cup and wearing a hat sits down" is one event.
            clause.link, clause.awaits_main_verb = "describes", is_like_before
        elif before.link == "describes" and is_like_before:
            clause.link, clause.host, clause.subjects = "describes", before.host, before.subjects

    def _read_preposition(self, phrase: Phrase) -> None:
        clause, previous, following, beyond = self._clause, self._peek(-1), self._peek(1), self._peek(2)
        if clause and is_particle(clause, phrase, following):
            is_turn = phrase.word == "around" and clause.verb and clause.verb.word in ("turn", "look")
            if (is_turn or phrase.word not in VERBS["idle_particles"]) and not clause.particle:
                clause.particle = phrase.word
            return
        if phrase.tag != "preposition" or not isinstance(following, Noun) or not is_object(following):
            return
        is_subject = can_act(following) and isinstance(beyond, Verb) and beyond.finite
        if is_subject and clause and clause.verb and clause.fronted:  # "After walking in the man sits"
            return
        clause = clause or self._open(phrase.start)
        preposition = USUAL_PREPOSITIONS.get(phrase.word, phrase.word)
        host = previous if isinstance(previous, Noun) else None
        self._group, self._last_noun = [following], following
        clause.attachments.append(Attachment(preposition, self._group, host, before_verb=clause.verb is None))
        self._index += 1
        if not clause.subjects and not clause.verb:  # "In the kitchen, a man cooks"
            self._index += beyond.tag == "comma"
