"""Clauses into events, in the order in which they happen."""

from dataclasses import dataclass

from vidsg_segmenter.grammar.lexicon import VERBS
from vidsg_segmenter.grammar.structure import Clause


@dataclass(eq=False)
class Event:
    """A clause, then the clauses that describe its nouns."""

    clauses: list[Clause]
    simultaneous: bool = False


def order_events(clauses: list[Clause]) -> list[Event]:
    """Events that overlap form a moment, and move together when "before" or "after" reorders them."""
    moments: list[list[Event]] = []
    postponed: list[list[Event]] = []  # "Before she sits, ..." waits for its main clause
    moment: list[Event] = []
    previous: Clause | None = None
    position = 0
    in_aside = False  # among the clauses that a "before" or "after" governs
    for event in _events(clauses):
        clause = event.clauses[0]
        if previous and _overlaps(previous, clause):
            event.simultaneous = True
            moment.append(event)
            previous = clause
            continue
        moment = [event]
        in_aside = in_aside and _continues(previous, clause)
        if clause.link == "before" and clause.fronted:
            moments += postponed
            postponed, in_aside, position = [moment], True, -1
        elif in_aside and position < 0:
            postponed.append(moment)
        else:
            if clause.link == "earlier" or (clause.link == "after" and not clause.fronted):
                position, in_aside = max(position - 1, 0), True
            elif not in_aside:
                if clause.link in ("start", "then"):
                    moments += postponed
                    postponed = []
                position = len(moments)
            moments.insert(position, moment)
            position += 1
        previous = clause
    return [event for moment in moments + postponed for event in moment]


def _events(clauses: list[Clause]) -> list[Event]:
    events: list[Event] = []
    for clause in clauses:
        if events and clause.link == "describes":
            events[-1].clauses.append(clause)
        else:
            events.append(Event([clause]))
    return events


def _continues(previous: Clause | None, clause: Clause) -> bool:
    """In "after washing the cup and drying it", the second verb is under "after" too."""
    if not (previous and previous.verb and clause.verb) or clause.has_own_subject:
        return False
    return clause.link == "purpose" or (clause.link == "and" and previous.verb.form == clause.verb.form)


def _overlaps(previous: Clause, clause: Clause) -> bool:
    if clause.link == "meanwhile":
        return not clause.fronted
    if clause.link not in ("and", "purpose"):
        return False
    if previous.fronted and previous.link in ("meanwhile", "start"):
        return True
    if not previous.verb or not clause.verb:
        return not previous.fronted
    if clause.link == "purpose":
        return previous.verb.word == "use"
    is_ongoing = previous.verb.form == clause.verb.form == "ing" and previous.link not in ("before", "after")
    return is_ongoing and previous.verb.word in VERBS["lasting"] and not previous.particle
