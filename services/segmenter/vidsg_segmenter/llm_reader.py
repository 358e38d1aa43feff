"""Temporality-aware caption segmentation (TCS) and triplet parsing by an LLM, with optional voting."""

from collections import Counter

from vidsg_core.schemas.captions import Sentence, Triplet
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.english.nouns import PERSON, is_a, singular
from vidsg_core.vocabulary.english.predicates import is_verbal, plain_verb, standard_predicate
from vidsg_platform.llm import Llm
from vidsg_segmenter.grammar.lexicon import NOUNS, VERBS
from vidsg_segmenter.prompts import Relation, Steps, parsing_messages

VOTING_TEMPERATURE = 0.7
_LONGEST_NAME_WORDS = 5
_ARTICLES = ("a ", "an ", "the ")
_NO_OBJECT = ("null", "none", "n")  # as models write it; "n/a" is cut at its slash
_PRONOUNS = {"he": PERSON, "she": PERSON, "they": PERSON, "him": PERSON, "her": PERSON, "it": "", "them": ""}


async def read_with_llm(text: str, llm: Llm, options: ParsingOptions) -> list[Sentence] | None:
    """None when no reply can be used."""
    messages = parsing_messages(text, segment=options.segment, coreference=options.coreference)
    # A reply repeats the caption and wraps each of its relations in JSON.
    max_tokens = min(256 + 3 * len(text), 4096)
    replies = [
        await llm.ask(messages, Steps, max_tokens=max_tokens, temperature=VOTING_TEMPERATURE if vote else 0, seed=vote)
        for vote in range(options.votes)
    ]
    parses = [sentences for reply in replies if reply and (sentences := _sentences(reply))]
    return vote_on(parses) if parses else None


def vote_on(parses: list[list[Sentence]]) -> list[Sentence]:
    """The parse that agrees best with the rest, with only the triplets that most parses have."""
    ballots = [{triplet for sentence in parse for triplet in sentence.triplets} for parse in parses]
    tally = Counter(triplet for ballot in ballots for triplet in ballot)
    agreed = {triplet for triplet, votes in tally.items() if 2 * votes > len(parses)}
    best = max(range(len(parses)), key=lambda index: (len(ballots[index] & agreed), -len(ballots[index])))
    return [
        sentence.model_copy(update={"triplets": [one for one in sentence.triplets if one in agreed]})
        for sentence in parses[best]
    ]


def _sentences(reply: Steps) -> list[Sentence]:
    steps = [step for step in reply.sentences if step.text.strip()]
    return [
        Sentence(
            text=step.text.strip(),
            triplets=list(filter(None, map(_triplet, step.relations))),
            simultaneous=step.simultaneous and index > 0,
        )
        for index, step in enumerate(steps)
    ]


def _triplet(relation: Relation) -> Triplet | None:
    """In the built-in parser's conventions, which models follow only loosely."""
    names = relation.subject, relation.predicate, relation.object or ""
    subject, predicate, thing = (names_of(name)[0] for name in names)
    if (
        not subject
        or not predicate
        or any(len(name.split()) > _LONGEST_NAME_WORDS for name in (subject, predicate, thing))
    ):
        return None
    subject, predicate, thing = _noun(subject), standard_predicate(predicate), _noun(thing)
    is_gesture = is_a(thing, "body") and plain_verb(predicate) in VERBS["gestures"]
    if thing and thing not in NOUNS["vague"] and thing not in _NO_OBJECT and not is_gesture:
        return Triplet(subject, predicate, thing) if subject else None
    return Triplet(subject, predicate, None) if subject and is_verbal(predicate) else None


def _noun(name: str) -> str:
    bare = name.partition(" ")[2] if name.startswith(_ARTICLES) else name
    return _PRONOUNS.get(bare, singular(bare))
