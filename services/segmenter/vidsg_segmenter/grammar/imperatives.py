"""Labels and orders, which start with their verb: "open fridge", "Whisk eggs", "Water the plants"."""

from vidsg_core.vocabulary.english.nouns import is_a, is_animate
from vidsg_segmenter.grammar.lexicon import LINKS, VERBS
from vidsg_segmenter.grammar.tokens import Token, sentence_ranges


def missed_verbs(tokens: list[Token]) -> list[int]:
    """The position of each sentence's first word that must be a verb, since its tagged clause has no other."""
    found = []
    for sentence in sentence_ranges(tokens):
        start = next((index for index in sentence if not _is_lead_in(tokens[index])), sentence.stop)
        end = next((index for index in range(start, sentence.stop) if _ends_clause(tokens[index])), sentence.stop)
        clause = tokens[start:end]
        is_whole = end == sentence.stop or tokens[end].tag == "stop"
        if clause and clause[0].tag in ("noun", "adjective", "adverb") and _starts_with_verb(clause, is_whole):
            found.append(start)
    return found


def _is_lead_in(token: Token) -> bool:
    return token.tag in ("comma", "then", "conjunction") or (token.tag == "adverb" and not token.entry.verb)


def _ends_clause(token: Token) -> bool:
    return token.tag in ("stop", "comma", "conjunction", "infinitive", "relative", *LINKS)


def _starts_with_verb(clause: list[Token], is_whole: bool) -> bool:
    first, rest = clause[0], clause[1:]
    verb = first.entry.verb
    if not verb or first.entry.form not in ("base", "ing") or is_animate(first.word):
        return False
    if rest and rest[0].starts_object and rest[0].tag != "number":
        return True
    if any(token.tag in ("verb", "auxiliary") for token in rest):
        return False
    is_likely = first.entry.usually_verb or first.entry.noun is None or verb in VERBS["chores"]
    if not rest:
        return is_whole and is_likely and (not first.entry.thing or verb in VERBS["actions"])
    if rest[0].word in VERBS["particles"] or not rest[0].may_be_nominal:  # "stand up", but "close up of a cup"
        is_named = first.entry.thing or any(token.word == "of" for token in rest[:2])
        return is_likely and not is_named
    if is_animate(rest[0].entry.noun or "") and (verb in VERBS["manner"] or verb in VERBS["posture"]):  # "running man"
        return False
    if verb in ("empty", "open", "dry") and is_a(rest[0].entry.noun or "", "place"):  # "empty room"
        return False
    # Two words alone are a label in any trade: "weld pipe".
    return is_likely or (
        is_whole and len(rest) == 1 and not first.entry.thing and (first.entry.form == "ing" or rest[0].entry.thing)
    )
