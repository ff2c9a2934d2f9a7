"""A search of every place at once, when one of them is down."""

import pytest

from graphs.context import Context
from graphs.evidence import Passage
from graphs.models import Models
from graphs.settings import GraphSettings
from graphs.sources.budget import TokenBudget
from graphs.sources.search import find
from tests.servers.search import SearchServer

FILE = [Passage(title="Notes", url="file:notes.md", text="The harbour has quays.", origin="file")]


@pytest.mark.parametrize(("query", "is_match"), [("harbour quays", True), ("tram fares", False)])
async def test_a_fault_fails_a_search_only_if_no_file_matches(
    library_with, tmp_path, query, is_match
):
    settings = GraphSettings(llm_provider="none")
    async with SearchServer() as web, Models(settings, tmp_path) as models:
        web.fail()
        context = Context(settings, models, await library_with(**web.settings), database=None)
        context = context.with_permit({"web": {query: query}})
        found = await find(query, TokenBudget(2000, 10), context, scope="web", supplied=[FILE])
    assert found.passages == FILE and found.problems
    assert (found.failed, found.fell_back) == (not is_match, is_match)
