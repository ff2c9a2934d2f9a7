"""What people and the model are shown of the team's sources."""

from functools import partial

import pytest

from bot.sandbox.example_channels import EXAMPLE_SOURCES, add_example_channels
from tests.bot.office import text_of


@pytest.fixture
async def office(office_with):
    office = await office_with(sources=EXAMPLE_SOURCES, search_provider="docs", llm_provider="none")
    add_example_channels(office.slack.workspace)
    for name in office.bot.engine.context.library.team_sources():
        await office.bot.engine.context.library.documents.sync(name)
    return office


async def test_a_person_is_shown_only_the_sources_that_they_may_see(office):
    for user, has_finance in [("UALICE", True), ("UBOB", False)]:
        await office.slack.command("/footnote", "sources", user=user)
        shown = text_of(await office.whisper("*handbook* · 3 documents", user))
        assert ("*app*" in shown, "finance" in shown) == (True, has_finance)
        await office.slack.open_home(user)
        home = text_of(await office.slack.until(partial(office.slack.home, user)))
        assert ("*app*" in home, "finance" in home) == (True, has_finance)


async def test_the_examples_answer_from_the_current_page(office):
    answer = text_of(await office.dm("How much may a hotel cost?"))
    assert 0 <= answer.find("$180") < (answer + "$140").find("$140")
