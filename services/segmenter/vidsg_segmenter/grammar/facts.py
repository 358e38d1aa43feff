"""Tells what a caption says happens from what it only asks, supposes, plans or remembers."""

from collections.abc import Iterator
from itertools import pairwise

from vidsg_segmenter.grammar.lexicon import VERBS, WORDS
from vidsg_segmenter.grammar.structure import Clause
from vidsg_segmenter.grammar.tokens import Token, sentence_ranges


def mark_unreal(clauses: list[Clause], tokens: list[Token]) -> None:
    """Sets `unreal` on each clause that states no fact about the video. A verb group has marked its own cases."""
    unreal = {index for words in _unreal_sentences(tokens) for index in words}
    for clause in clauses:
        verb = clause.verb
        clause.unreal = clause.start in unreal or _is_supposed(clause, tokens)
        clause.unreal |= verb is not None and (verb.unreal or verb.word in VERBS["unseen"])
    for before, clause in pairwise(clauses):
        if before.verb and clause.verb and _shares_mood(before, clause, tokens):
            clause.unreal |= before.unreal and (before.verb.word not in VERBS["unseen"] or clause.verb.infinitive)
            clause.verb.negated |= before.verb.negated
    for attempt, outcome in pairwise(clauses):
        if attempt.verb and attempt.verb.attempted and _tells_of_failure(attempt, outcome, tokens):
            attempt.unreal = True
    if clauses and clauses[-1].verb and clauses[-1].verb.attempted:
        clauses[-1].unreal |= _tells_of_failure(clauses[-1], None, tokens)


def _unreal_sentences(tokens: list[Token]) -> Iterator[range]:
    for sentence in sentence_ranges(tokens):
        words = [token for token in tokens[sentence.start : sentence.stop] if token.tag != "comma"]
        opening = next((index for index, token in enumerate(words) if token.word not in ("so", "and", "but", "now")), 0)
        is_conditional = bool(words) and words[opening].word in ("if", "unless")
        is_elsewhere = any(token.word in WORDS["other_times"] for token in words)
        if words and (is_conditional or is_elsewhere or words[-1].word == "?" or _is_inverted(words[opening:])):
            yield sentence


def _is_inverted(words: list[Token]) -> bool:
    """A question with no question mark: "did you open it", "why is he running"."""
    words = words[1:] if words[0].word in WORDS["asking"] else words
    words = [token for token in words if token.tag != "negation"]
    if len(words) < 3:
        return False
    first, second = words[0].word, words[1].word
    if second in WORDS["subject_pronouns"] or second in ("you", "someone", "anyone"):
        return first in WORDS["inverting"] or first in ("do", "have")
    return first in WORDS["inverting"] and words[1].tag == "determiner" and any(one.tag == "verb" for one in words[2:])


def _is_supposed(clause: Clause, tokens: list[Token]) -> bool:
    """As after "if", "as if", "talks about" and "dreams of"."""
    before = [token.word for token in tokens[max(0, clause.start - 2) : clause.start]]
    if before and before[-1] in ("if", "unless", "whether", "as if", "as though"):
        return True
    is_topic = before[-1:] == ["about"] or (
        before[-1:] == ["of"] and tokens[clause.start - 2].entry.verb in VERBS["unseen"]
    )
    return is_topic and not clause.has_own_subject


def _shares_mood(before: Clause, clause: Clause, tokens: list[Token]) -> bool:
    """Who "wants to sit and read" does not read either, and nor does who "is not sitting or reading"."""
    if clause.has_own_subject or not clause.verb or not before.verb:
        return False
    joint = tokens[clause.start - 1].word
    if clause.link == "purpose":
        return not before.verb.negated or before.unreal
    return clause.link == "and" and (
        joint == "or" or (joint == "and" and before.verb.form == clause.verb.form == "base")
    )


def _tells_of_failure(attempt: Clause, outcome: Clause | None, tokens: list[Token]) -> bool:
    """As in "tries to open the door but fails", "... but cannot" and "... in vain"."""
    words = [token.word for token in tokens[max(0, attempt.start - 1) : outcome.end if outcome else len(tokens)]]
    return not WORDS["failure"].isdisjoint(words) or (
        "but" in words[1:] and words[-1 - (words[-1] == ".")] in ("not", "n't")
    )
