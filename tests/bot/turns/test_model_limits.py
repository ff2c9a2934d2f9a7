"""What the asker sees when a model service makes us wait or cuts a reply off."""

import pytest

from bot.sandbox.reading import text_of
from tests.bot.office import colleague
from tests.servers.model import Cut, Refuse


async def test_a_long_wait_is_shown_and_can_be_stopped(office_with):
    office = await office_with(llm_retries=2)
    office.model.script(Refuse(429, retry_after=45))
    asked = await office.mention("hello")
    progress = await office.shows(await office.stop_button(asked), "Trying again in 45 s")
    await office.slack.click(progress, "Stop")
    await office.idle()
    assert "Stopped" in " ".join(map(text_of, office.thread(asked)))
    assert len(office.model.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize("reply", ["Oslo is safe for lorries unless", "Oslo is the capital of"])
async def test_research_that_was_cut_off_says_so(office, reply):
    def respond(request):
        is_writing = not request.tools and not request.schema
        text = f"Oslo has 717,710 inhabitants [1]. {reply}"
        return Cut(text, "filter") if is_writing else colleague(request)

    office.model.respond = respond
    assert "cut off" in text_of(await office.ask("How many live in Oslo?"))
