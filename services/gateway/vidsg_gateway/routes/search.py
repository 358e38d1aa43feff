from typing import Annotated

from fastapi import APIRouter, Query

from vidsg_core.schemas.api.search import SearchRequest, SearchResult, SuggestionRequest, Suggestions
from vidsg_core.schemas.api.summary import Summaries, SummaryRequest
from vidsg_gateway.caller import CallerDep

# Each route imports its own code, whose word lists would slow every command's start.
router = APIRouter(tags=["search"])


@router.get("/search")
async def search(request: Annotated[SearchRequest, Query()], caller: CallerDep) -> SearchResult:
    """Find moments in the data sets' predicted videos, by their events, their objects and how they look."""
    from vidsg_gateway.search import searching

    return await searching.search(caller, request)


@router.get("/search/suggestions")
def suggest_queries(request: Annotated[SuggestionRequest, Query()], caller: CallerDep) -> Suggestions:
    """Events and objects that the library holds."""
    from vidsg_gateway.search import suggestions

    return suggestions.suggest(caller, request)


@router.get("/summary")
async def summarise(request: Annotated[SummaryRequest, Query()], caller: CallerDep) -> Summaries:
    """Each activity's spans, count and total time, for each subject, from stored predictions."""
    from vidsg_gateway.summary import summarising

    return await summarising.summarise(caller, request)
