"""Queries that a library can answer, for a search box."""

from sqlalchemy import Row, exists, func, select

from vidsg_core.schemas.api.search import Suggestion, SuggestionRequest, Suggestions
from vidsg_core.schemas.vocabulary import names_of
from vidsg_gateway.caller import Caller
from vidsg_gateway.search.words import phrase_of, words_of
from vidsg_platform.db.graphs import IN_VIEW
from vidsg_platform.db.tables import EventRow, TermRow

_TERMS_READ = 500


def suggest(caller: Caller, request: SuggestionRequest) -> Suggestions:
    """Every word typed must begin a word of the suggestion. With none typed, no predicate is suggested twice."""
    typed = phrase_of(words_of(request.q)).split()[:8]
    wording = func.lower(" " + TermRow.subject + " " + TermRow.predicate + " " + TermRow.object)
    terms = select(TermRow.subject, TermRow.predicate, TermRow.object).filter_by(project=caller.project)
    terms = terms.filter_by(**request.model_dump(include={"dataset"}, exclude_none=True))
    terms = terms.where(*(func.replace(wording, "/", " ").contains(f" {word}", autoescape=True) for word in typed))
    # A term outlives its last event for a while.
    terms = terms.where(exists().where(EventRow.term_id == TermRow.id))
    with caller.database.engine.connect() as connection:
        found = connection.execute(terms.order_by(TermRow.best_score.desc()).limit(_TERMS_READ)).all()
    by_key: dict[str, Suggestion] = {}
    for term in found:
        suggestion = _suggestion(term)
        by_key.setdefault(suggestion.text if typed or suggestion.kind == "object" else term.predicate, suggestion)
    events, objects = ([one for one in by_key.values() if one.kind == kind] for kind in ("event", "object"))
    objects = objects[: max(request.limit // 3, request.limit - len(events))]
    return Suggestions(suggestions=events[: request.limit - len(objects)] + objects)


def _suggestion(term: Row) -> Suggestion:
    text = " ".join(names_of(label)[0] for label in term if label)
    return Suggestion(text=text, kind="object" if term.predicate == IN_VIEW else "event")
