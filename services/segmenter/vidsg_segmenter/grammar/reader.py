"""Reads one English caption."""

from collections.abc import Set

from vidsg_segmenter.grammar.clauses import find_clauses
from vidsg_segmenter.grammar.order import order_events
from vidsg_segmenter.grammar.phrases import find_phrases
from vidsg_segmenter.grammar.references import fill_subjects, resolve_pronouns, share_objects
from vidsg_segmenter.grammar.relations import clause_triplets
from vidsg_segmenter.grammar.tagging import tag_tokens
from vidsg_segmenter.grammar.tokens import tokenize
from vidsg_segmenter.grammar.wording import event_text
from vidsg_shared.schemas.captions import Sentence, Triplet


def read_caption(text: str, names: Set[str] = frozenset(), *, coreference: bool = True) -> list[Sentence]:
    """Sentences in the order in which they happen, with triplets in the caption's own words."""
    tokens = tokenize(text, names)
    tag_tokens(tokens)
    clauses = find_clauses(find_phrases(tokens, names))
    fill_subjects(clauses)
    share_objects(clauses)
    resolve_pronouns(clauses, coreference=coreference)
    previous = dict(zip(clauses[1:], clauses, strict=False))
    sentences = []
    for event in order_events(clauses):
        triplets = [one for clause in event.clauses for one in clause_triplets(clause, previous.get(clause))]
        # A noun that names a role, such as "a surfer", says what its bearer does.
        triplets += [Triplet(noun.word, "", "") for noun in event.clauses[0].subjects if noun.tag == "noun"]
        sentences.append(Sentence(text=event_text(event, tokens), triplets=triplets, simultaneous=event.simultaneous))
    return sentences
