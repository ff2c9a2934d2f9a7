"""What the asker sees when a model service makes us wait or cuts a reply off."""

import pytest

from bot.sandbox.reading import text_of
from tests.bot.office import colleague
from tests.graphs.check.script import corrections, finding, findings
from tests.graphs.research.script import step_of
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
async def test_research_that_was_cut_off_says_so_even_if_the_check_removes_the_fragment(office):
    def respond(request):
        match step_of(request):
            case "write":
                return Cut("Oslo has 717,710 inhabitants [1]. Oslo is safe unless", "filter")
            case "judge" if "unless" in request.text:
                return findings(finding(1, "supported", 1, "717,710"), finding(2, "not_found"))
            case "revise":
                return corrections("")
        return colleague(request)

    office.model.respond = respond
    answer = text_of(await office.ask("How many live in Oslo?"))
    assert "unless" not in answer
    assert "This answer was cut off: the provider's content filter" in answer
