"""What an ordinary question costs, and what the assistant does by itself."""

import pytest
from langchain_core.tools import tool

from bot import engine
from bot.sandbox.reading import buttons_of, text_of
from graphs.check.finish import UNCITED
from tests.graphs.check.script import finding, findings
from tests.graphs.research.script import step_of
from tests.servers.model import Call, Refuse

MILEAGE = "What is the mileage rate for cars"
PAGES = {
    "mileage.md": "# Mileage\n\nThe mileage rate for cars is 45 pence. Quokka vans get 60 pence.",
    "leave.md": "# Leave\n\nStaff get 27 days of annual leave.",
    "wifi.md": "# Wifi\n\nThe guest network is called Lobby.",
}
WHICH = Call("ask_back", question="Which Mercury?", readings=["The planet", "Project Quokka"])


@pytest.fixture
def team(office_with, tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    for name, text in PAGES.items():
        (folder / name).write_text(text)

    async def start(**settings):
        office = await office_with(docs_dir=folder, **settings)
        await office.bot.engine.context.library.documents.sync("documents")
        return office

    return start


def steps(office):
    return [step_of(request) or request.schema or "think" for request in office.model.requests]


async def test_a_question_that_a_page_answers_takes_an_answer_and_a_judge(team):
    office = await team()
    office.model.script("The mileage rate for cars is 45 pence [1].")
    answer = await office.ask(MILEAGE)
    assert "45 pence" in text_of(answer)
    assert "mileage.md" in text_of(answer)
    assert steps(office) == ["think", "judge"]
    assert not office.web.queries


async def test_a_true_not_found_carries_no_warning(team):
    office = await team()
    office.model.script(
        Call("search", query="parental leave", scope="documents"),
        "I found nothing on parental leave.",
        findings(finding(1, "absent")),
    )
    answer = await office.ask("What do new fathers get")
    assert UNCITED not in text_of(answer)
    assert UNCITED in text_of(await office.open(answer, "Evidence"))


async def test_the_first_search_waits_for_approval_like_any_other(team):
    office = await team(approve_tools="search")
    office.model.script(Call("search", query="mileage rate", scope="documents"))
    assert "Approve" in buttons_of(await office.ask(MILEAGE))
    assert "45 pence" not in office.model.requests[0].text


async def test_matches_reach_neither_the_web_nor_a_card(team):
    office = await team()
    office.model.script(Call("search", query="Quokka vans 60 pence"), Refuse(400, "No."))
    answer = await office.ask(MILEAGE)
    assert "60 pence" in office.model.requests[0].text
    assert "Approve" not in buttons_of(answer)
    assert office.web.queries == [MILEAGE]


async def test_a_figure_is_worked_out_in_the_reply_and_shown_to_the_judge(team):
    office = await team()
    office.model.script("The rate for cars is 45 pence, so 120 miles pay {{= 120 * 45}} pence [1].")
    answer = await office.ask(MILEAGE)
    assert "pay 5400 pence" in text_of(answer)
    assert steps(office)[:2] == ["think", "judge"]
    assert "120 × 45 = 5400" in office.model.requests[1].text


async def test_a_sum_with_no_value_goes_back_to_the_model_and_code_is_left_alone(office):
    office.model.script("It is {{= 1 / 0}}.", "Write `{{= 1 + 1}}` to get {{= 1 + 1}}.")
    assert "Write `{{= 1 + 1}}` to get 2." in text_of(await office.ask("Show me"))
    assert "zero" in office.model.requests[1].last


async def test_research_works_out_figures_and_plans_from_the_askers_words_and_files(office):
    office.model.script(
        Call("research", question="How many people live there?"),
        {"queries": ["Oslo"], "scope": "thread"},
        "Oslo has 717,710 inhabitants, which is {{= 717710 / 10}} tens [1].",
    )
    files = [("town.txt", b"Oslo has 717,710 inhabitants.")]
    assert "71,771 tens" in text_of(await office.ask("Size up our town", files=files))
    plan = office.model.requests[1].text
    assert "Size up our town" in plan
    assert "717,710" in plan


async def test_a_follow_up_leaves_out_a_long_file_and_keeps_the_prompts_start(office):
    await office.ask("Remember that we deploy on Fridays")
    text = "\n\n".join(
        f"Clause {n} sets the fee for service {n} at {n} pounds." for n in range(900)
    )
    first = await office.ask("Keep this at hand", files=[("terms.txt", text.encode())])
    whole = next(r for r in reversed(office.model.requests) if r.tools)
    await office.ask("And clause 512", under=first)
    later = next(r for r in reversed(office.model.requests) if r.tools)
    assert "Clause 512 sets" in later.text
    assert len(later.text) < len(whole.text) / 3
    assert later.messages[0] == office.model.requests[0].messages[0]


async def test_two_specialists_both_answer(office):
    office.model.script([Call("coach", question="Show my log"), Call("research", question="Oslo?")])
    office.model.asides["Route"] = Refuse(400, "No.")
    answer = await office.dm("Show my log, and what is Oslo")
    assert "capital of Norway" in text_of(answer)
    assert not text_of(answer).startswith("Oslo")


async def test_a_specialists_answer_and_the_assistants_share_one_list_of_sources(team):
    office = await team()
    usual, own = (
        office.model.respond,
        iter(
            [
                [
                    Call("research", question="Oslo?"),
                    Call("search", query="leave", scope="documents"),
                ],
                "Staff get 27 days of annual leave [1].",
            ]
        ),
    )
    office.model.respond = lambda request: next(own) if request.tools else usual(request)
    text = text_of(await office.ask("Oslo, and our holidays"))
    assert text.index("capital of Norway") < text.index("annual leave [2]")
    assert "2. Leave" in text


async def test_text_for_a_tool_has_links_in_place_of_numbers(office_with, monkeypatch):
    sent = []

    @tool
    async def file_ticket(body: str, ids: str) -> str:
        """File a ticket."""
        sent.extend([body, ids])
        return "Filed."

    monkeypatch.setattr(engine, "TOOLS", [*engine.TOOLS, file_ticket])
    office = await office_with()
    office.model.script(
        Call("search", query="Oslo"), Call("file_ticket", body="It is the capital [1].", ids="[1]")
    )
    await office.ask("File a ticket on Oslo")
    assert sent[0].startswith("It is the capital (Oslo: http")
    assert sent[1] == "[1]"


async def test_it_asks_back_once_and_a_button_answers(office):
    office.model.script(WHICH)
    asked = await office.ask("How big is Mercury")
    assert len(office.model.requests) == 1
    assert buttons_of(asked) == ["The planet", "Project Quokka"]
    office.model.script(WHICH, "The planet is small.")
    assert "The planet is small." in text_of(await office.press(asked, "The planet"))
    assert "cannot ask now" in office.model.requests[-1].last
    await office.slack.click(asked, "The planet")
    await office.whisper("already")


async def test_a_reading_is_a_models_words_and_does_not_go_to_the_web_unasked(team):
    office = await team()
    office.model.script(WHICH, Call("search", query="Project Quokka", scope="web"))
    card = await office.press(await office.ask("How big is Mercury"), "Project Quokka")
    assert "Approve" in buttons_of(card)
    assert not office.web.queries
