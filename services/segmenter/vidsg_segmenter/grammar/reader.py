"""Reads one English caption."""

from collections.abc import Set
from dataclasses import dataclass

from vidsg_core.schemas.captions import Sentence, Triplet
from vidsg_segmenter.grammar.clauses import find_clauses
from vidsg_segmenter.grammar.facts import mark_unreal
from vidsg_segmenter.grammar.order import order_events
from vidsg_segmenter.grammar.phrases import find_phrases
from vidsg_segmenter.grammar.references import fill_subjects, hide_viewpoint, resolve_pronouns, share_objects
from vidsg_segmenter.grammar.relations import clause_triplets
from vidsg_segmenter.grammar.tagging import tag_tokens
from vidsg_segmenter.grammar.tokens import tokenize
from vidsg_segmenter.grammar.wording import event_text


@dataclass
class Reading:
    sentence: Sentence
    written_at: int  # the position of its first word in the caption


def read_caption(text: str, names: Set[str] = frozenset(), *, coreference: bool = True) -> list[Reading]:
    """Sentences in the order in which they happen, with triplets in the caption's own words.

    A subject alone, which may name a role such as "surfer", is a hint for `mapping.implied`: its predicate is empty.
    """
    tokens = tokenize(text, names)
    tag_tokens(tokens)
    clauses = find_clauses(find_phrases(tokens, names))
    fill_subjects(clauses)
    share_objects(clauses)
    resolve_pronouns(clauses, coreference=coreference)
    hide_viewpoint(clauses)
    mark_unreal(clauses, tokens)
    # Fragments, such as the subject in "A man, while sitting, reads", are no events.
    clauses = [one for one in clauses if one.verb or one.attachments] or clauses
    previous = dict(zip(clauses[1:], clauses, strict=False))
    readings = []
    for event in order_events(clauses):
        main = event.clauses[0]
        facts = [clause for clause in event.clauses if not clause.unreal]
        triplets = [one for clause in facts for one in clause_triplets(clause, previous.get(clause))]
        triplets += [Triplet(noun.word, "", None) for noun in main.subjects if noun.tag == "noun" and not main.unreal]
        sentence = Sentence(text=event_text(event, tokens), triplets=triplets, simultaneous=event.simultaneous)
        readings.append(Reading(sentence, main.start))
    return readings
