"""Phrases into clauses: who does what to which thing, and how each clause joins the one before."""

from dataclasses import dataclass, field

from vidsg_segmenter.grammar.lexicon import VERBS
from vidsg_segmenter.grammar.phrases import Noun, Phrase, Verb
from vidsg_segmenter.grammar.tagging import LINKS, SUBJECT_PRONOUNS
from vidsg_shared.vocabulary.english.nouns import PERSON, is_a, is_animate

_SEPARATORS = ("conjunction", "comma")
_WORN_OR_POSED = ("dress", "seat", "wear", "hold", "carry")


@dataclass(eq=False)
class Attachment:
    """A prepositional phrase. `host` is the noun right before it, if there is one."""

    preposition: str
    nouns: list[Noun]
    host: Noun | None
    before_verb: bool


@dataclass(eq=False)
class Clause:
    # One of LINKS, or "and", "purpose", "start" (of a sentence) or "describes" (a noun of an earlier clause).
    link: str
    start: int
    end: int = 0
    fronted: bool = False  # it comes before its main clause: "Before she sits, ..."
    subjects: list[Noun] = field(default_factory=list)
    has_own_subject: bool = False
    verb: Verb | None = None
    particle: str = ""
    objects: list[Noun] = field(default_factory=list)
    recipients: list[Noun] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    awaits_main_verb: bool = False
    host: "Clause | None" = None  # the clause whose noun it describes


def find_clauses(phrases: list[Phrase]) -> list[Clause]:
    return _ClauseReader(phrases).read()


def _can_act(noun: Noun) -> bool:
    return noun.word not in ("it", "them", "something") if noun.tag == "pronoun" else is_animate(noun.word)


class _ClauseReader:
    def __init__(self, phrases: list[Phrase]) -> None:
        self._phrases = [one for one in phrases if one.tag != "adverb" or one.word in VERBS["particles"]]
        self._index = 0
        self._clauses: list[Clause] = []
        self._clause: Clause | None = None
        self._link = "start"
        self._sentence_start = 0  # index of its first clause
        self._fronted = False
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
                self._clause, self._last_noun, self._link, self._fronted = None, None, "start", False
                self._sentence_start = len(self._clauses)
            leads_on = self._peek(0).word in ("by", "to", "without", "of", "for") and not isinstance(
                self._peek(0), Noun
            )
            if self._clause and phrase.tag not in (*_SEPARATORS, *LINKS, "relative") and not leads_on:
                self._clause.end = self._peek(0).end
            self._index += 1
        return self._clauses

    def _peek(self, offset: int) -> Phrase:
        index = self._index + offset
        return self._phrases[index] if 0 <= index < len(self._phrases) else Phrase("stop", ".", 0, 0)

    def _open(self, start: int, link: str = "and") -> Clause:
        self._clause = Clause(self._link or link, start, fronted=self._fronted)
        self._clauses.append(self._clause)
        self._link, self._fronted, self._last_noun = "", False, None
        return self._clause

    def _read_link(self, link: Phrase) -> None:
        clause = self._clause
        if clause and not clause.verb and link.tag == "then" and isinstance(self._peek(1), Verb):
            clause.link = "then"  # "She then sits."
            return
        in_sentence = any(earlier.verb for earlier in self._clauses[self._sentence_start :])
        after_and = self._peek(-1).tag in ("conjunction", "then") or (
            self._peek(-1).tag == "comma" and self._peek(-2).tag in ("conjunction", "then")
        )
        self._fronted = link.tag != "then" and link.word != "meanwhile" and (not in_sentence or after_and)
        if not (link.tag == "then" and self._link in ("before", "after", "earlier")):
            self._link = link.tag
        self._clause = None

    def _read_noun(self, noun: Noun) -> None:
        clause, previous = self._clause, self._peek(-1)
        if (
            self._link == "then"
            and not _can_act(noun)
            and self._peek(1).tag in ("comma", "stop")
            and self._clauses
            and self._clauses[-1].objects
        ):
            self._clause, self._link = self._clauses[-1], ""  # "closes a book and then a box"
            self._clause.objects.append(noun)
            return
        if clause is None or ((clause.subjects or clause.verb) and self._starts_clause(clause, noun)):
            held = self._last_noun if previous.tag == "relative" and previous.word != "where" else None
            outer, clause = (
                clause,
                self._open(noun.start, "describes" if previous.tag == "relative" else "and"),
            )
            if clause.link == "describes":  # "a snack that she eats"
                clause.host, clause.objects = outer, [held] if held else []
        if not clause.subjects and not clause.verb:
            clause.subjects, clause.has_own_subject = [noun], True
            self._group = clause.subjects
        elif previous.tag in _SEPARATORS or not clause.verb:
            self._group_for(clause, noun).append(noun)
        elif clause.verb.word == "be" and not clause.subjects:  # "there is a man"
            clause.verb, clause.subjects, clause.has_own_subject = None, [noun], True
            self._group = clause.subjects
        elif not clause.attachments or not clause.objects:
            if clause.objects and _can_act(clause.objects[0]):  # "gives the dog a bone"
                clause.recipients, clause.objects = clause.objects, []
            if not clause.objects:
                self._group = clause.objects = [noun]
        self._last_noun = noun

    def _group_for(self, clause: Clause, noun: Noun) -> list[Noun]:
        """In "a man in a hat and a woman", the woman joins the man."""
        if (
            clause.objects
            and not is_a(noun.word, "body", "place")
            and any(is_a(one.word, "body", "place") for one in self._group)
        ):
            return clause.objects  # "holds a cup in one hand and a book in the other"
        joins_subject = not clause.verb and _can_act(noun) and not any(map(_can_act, self._group))
        return clause.subjects if joins_subject else self._group

    def _starts_clause(self, clause: Clause, noun: Noun) -> bool:
        previous = self._peek(-1)
        if noun.word in SUBJECT_PRONOUNS or previous.tag == "relative":
            return True
        if not clause.verb:  # "After dinner, a man sits"
            return previous.tag == "comma" and clause.link in ("before", "after")
        if previous is clause.verb:
            return False
        offset = 1
        while self._peek(offset).tag == "preposition" and isinstance(self._peek(offset + 1), Noun):
            offset += 2
        if (
            self._peek(offset).tag == "conjunction"
            and _can_act(noun)
            and isinstance(self._peek(offset + 1), Noun)
        ):
            offset += 2
        offset += self._peek(offset).word == "then" and _can_act(noun)
        verb = self._peek(offset)
        if not isinstance(verb, Verb) or verb.infinitive:
            return clause.fronted and previous.tag == "comma" and _can_act(noun)
        if clause.awaits_main_verb and not _can_act(noun):  # "a man with a cup and a towel opens it"
            return False
        if previous.tag in _SEPARATORS:
            return _can_act(noun) or (verb.finite and (verb.form != "past" or verb.passive or clause.fronted))
        return verb.finite and (_can_act(noun) or clause.fronted)

    def _read_verb(self, verb: Verb) -> None:
        clause, previous = self._clause, self._peek(-1)
        if verb.finite and verb.form == "past" and verb.may_be_participle and self._is_bare_participle(verb):
            verb.finite, verb.passive = False, True
        described = self._described_noun(verb)
        if clause and not clause.verb and (described is None or described in clause.subjects):
            clause.verb = verb
            clause.awaits_main_verb = clause.has_own_subject and (
                not verb.finite or previous.tag == "relative"
            )
        elif described:
            self._open(verb.start, "describes").subjects = [described]
            self._clauses[-1].verb, self._clauses[-1].host = verb, clause
        elif (
            clause
            and clause.host
            and not clause.host.verb
            and verb.finite
            and previous.tag not in _SEPARATORS
        ):
            self._clause, clause.host.verb = clause.host, verb  # "a man with a bag tied shut walks"
        else:
            self._open_for(verb, clause)
        self._last_noun = None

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
        if (
            before.verb.passive
            and is_joined
            and verb.may_be_participle
            and not isinstance(self._peek(1), Noun)
        ):
            verb.passive, clause.subjects = True, before.subjects  # "is picked up and put on the shelf"
        elif before.awaits_main_verb and (is_like_before or (verb.finite and not is_joined)):
            # "A man holding a cup and wearing a hat sits down" is one event.
            clause.link, clause.awaits_main_verb = "describes", is_like_before
        elif before.link == "describes" and is_like_before:
            clause.link, clause.host, clause.subjects = "describes", before.host, before.subjects

    def _is_bare_participle(self, verb: Verb) -> bool:
        """ "A kite tied to a pole" against "a man walked to a pole"."""
        following = self._peek(1)
        if verb.passive or verb.end - verb.start > 1 or isinstance(following, Noun):
            return False
        if following.word == "by" and verb.word not in VERBS["moving"]:
            return True
        if verb.word in ("dress", "seat", "cover", "wrap", "surround"):
            return following.tag == "preposition"
        noun = self._last_noun
        return (
            noun is not None
            and self._peek(-1) is noun
            and not _can_act(noun)
            and verb.word not in VERBS["moving"]
        )

    def _described_noun(self, verb: Verb) -> Noun | None:
        """The noun just read, when the verb tells more about it and not about the clause's subject."""
        clause, noun, previous = self._clause, self._last_noun, self._peek(-1)
        if clause is None or noun is None or (verb.infinitive and not verb.passive):
            return None
        if previous.tag == "relative":
            if previous.word == "who" and not _can_act(noun):
                return next(filter(_can_act, clause.subjects), noun)
            is_deed = verb.word != "be" and not verb.passive and not clause.verb
            return None if is_deed and not _can_act(noun) and any(map(_can_act, clause.subjects)) else noun
        if previous is not noun or noun in clause.subjects:
            return None
        governing = clause.verb.word if clause.verb else ""
        subject_acts = not clause.subjects or any(map(_can_act, clause.subjects))
        if verb.finite:
            return (
                noun if governing in VERBS["perceiving"] and _can_act(noun) and verb.form == "base" else None
            )
        if is_a(noun.word, PERSON):
            return None if governing in ("hold", "carry") else noun
        if subject_acts and (
            verb.word in _WORN_OR_POSED
            or (
                verb.word in ("cover", "wrap")
                and is_a(noun.word, "bed", "sofa", "chair")
                and governing in VERBS["posture"]
            )
        ):
            return None
        if verb.passive or not subject_acts:
            return noun if verb.passive or _can_act(noun) else None
        if _can_act(noun) or is_a(noun.word, "vehicle", "kite"):
            return noun if governing in VERBS["perceiving"] else None
        is_placed = verb.word in ("sit", "lie", "lay", "hang", "rest") and governing in (
            "pick",
            "take",
            "grab",
            "see",
            "watch",
            "look",
            "find",
            "have",
        )
        return noun if is_placed or verb.word in ("hang", "contain") else None

    def _read_preposition(self, phrase: Phrase) -> None:
        clause, following, previous = self._clause, self._peek(1), self._peek(-1)
        if clause and clause.verb and self._is_particle(clause, clause.verb, phrase):
            if phrase.word not in VERBS["idle_particles"] and not clause.particle:
                clause.particle = phrase.word
            return
        if (
            not isinstance(following, Noun)
            or phrase.tag != "preposition"
            or following.word in SUBJECT_PRONOUNS
        ):
            return
        beyond = self._peek(2)
        if (
            clause
            and clause.verb
            and isinstance(beyond, Verb)
            and beyond.finite
            and clause.fronted
            and _can_act(following)
        ):
            return  # "After walking in the man sits"
        clause = clause or self._open(phrase.start)
        host = previous if isinstance(previous, Noun) else None
        self._group, self._last_noun = [following], following
        clause.attachments.append(Attachment(phrase.word, self._group, host, before_verb=clause.verb is None))
        self._index += 1
        if not clause.subjects and not clause.verb:  # "In the kitchen, a man cooks"
            self._index += self._peek(1).tag == "comma"

    def _is_particle(self, clause: Clause, verb: Verb, phrase: Phrase) -> bool:
        if phrase.word not in VERBS["particles"] or any(not one.before_verb for one in clause.attachments):
            return False
        following = self._peek(1)
        if (
            not isinstance(following, Noun)
            or following.word in SUBJECT_PRONOUNS
            or phrase.tag != "preposition"
        ):
            return True
        if clause.objects or clause.particle or verb.word in VERBS["moving"] or verb.word == "be":
            return False
        if phrase.word == "on":
            is_worn = not is_a(following.word, "furniture", "place", "fixture")
            return verb.word in ("turn", "switch", "flip") or (
                verb.word in ("put", "try", "have", "slip") and is_worn
            )
        return phrase.word not in ("over", "around")
