"""The check when the evidence is more than one call of the judge is shown."""

from graphs.check.graph import check_draft
from graphs.check.inputs import CheckInput
from graphs.check.judge import NO_ROOM
from tests.graphs.check.script import corrections, finding, findings, sources_in
from tests.graphs.research.desk import passage
from tests.servers.model import Refuse

FILLER = "Some filler about nothing much. "
FEEDING = passage("Zoo", "The okapi is fed at noon.")
DRAFT = "The okapi is fed at noon [1]."


async def checked(desk, draft, passages):
    return await check_draft(CheckInput(draft, passages), desk.context)


async def test_what_cites_more_than_the_judge_can_read_is_left_to_the_rules(desk_with):
    desk = await desk_with(llm_context_tokens=4096)
    long = passage("Lease", f"{FILLER * 600} The rent is £900.")
    answer = await checked(desk, f"{DRAFT} The rent is £900 [2].", [FEEDING, long])
    assert answer.text == f"{DRAFT} The rent is £900 [2]."
    assert (answer.check.judged, answer.check.compared, desk.steps) == (1, 1, ["judge"])
    assert NO_ROOM in answer.notes[0]


async def test_a_judge_that_refuses_the_length_names_the_setting(desk):
    desk.script(judge=Refuse(400, "This model's maximum context length is 4096 tokens."))
    answer = await checked(desk, DRAFT, [FEEDING])
    assert (answer.text, answer.check.compared) == (DRAFT, 1)
    assert NO_ROOM in answer.notes[0]


async def test_support_that_the_judge_was_not_shown_is_found_by_the_repair(desk_with, model):
    desk = await desk_with(llm_context_tokens=128_000)
    passages = [*(passage(f"P{n}", FILLER * 60) for n in range(40)), FEEDING]
    judged = (findings(finding(1, "not_found")), findings(finding(1, "supported", 41, "at noon")))
    desk.script(judge=judged, revise=corrections("Es frisst mittags [41]."))
    answer = await checked(desk, "Es frisst mittags [3].", passages)
    assert [41 in sources_in(request) for request in model.requests] == [False, True, True]
    assert (answer.text, answer.sources[0].title) == ("Es frisst mittags [1].", "Zoo")
