"""Who may see each private source: every kind of asker and place, and every way in."""

import asyncio
import json
import sys
import time

import pytest

from bot.sandbox.reading import buttons_of, text_of
from bot.settings import Settings
from bot.slack.channels.access import CLOSED, Access
from bot.turns.handlers.new_threads import run_due_watches
from bot.turns.handlers.questions import ASK_IN_A_DM, IN_DOUBT
from graphs.assistant.hidden_sources import CANNOT_GO_ON, withholding
from graphs.assistant.state import question
from graphs.context import Person
from graphs.errors import Failure
from graphs.events import Answer, Claim
from graphs.plugins.contract import Plugin, SearchSource
from graphs.plugins.registry import LOADED
from graphs.sources import audiences
from graphs.sources.budget import TokenBudget
from graphs.sources.open import document_called, open_source
from graphs.sources.search import coverage, find
from graphs.timeline.history import Departure
from tests.bot.graphs.test_mcp import SERVER
from tests.bot.slack.channels.company import DAY
from tests.bot.slack.channels.test_access import (
    ASKERS,
    DESTINATIONS,
    INTERNAL,
    is_let,
    places_of,
    thread_in,
    unpaced,
    with_every_channel,
)
from tests.bot.slack.channels.test_reading import tool_result
from tests.servers.model import Call

ROOM = TokenBudget(4000, 30)
TITLE, FIGURE = "Quokka", "83,000"
BANDS = f"The salary band for seniors is {FIGURE} pounds."
PLACES = (*DESTINATIONS, "own DM", "someone else's DM")
FULL_MEMBERS = {("member", place) for place in INTERNAL}
# For each audience, as the settings name it, who may see its sources where.
ALLOWED = {
    "members": FULL_MEMBERS,
    "everyone": {(asker, place) for asker in ASKERS for place in PLACES},
    "CFROM0": FULL_MEMBERS,  # a public channel
    "CFROM4": {(who, "own DM") for who in ("member", "guest", "single-channel guest")},  # private
    "CFROM5": set(),  # a private channel that none of them is in
    "CTO7": {  # a private channel, with the guest, that is itself one of the places
        *((asker, "private, with a guest") for asker in ASKERS),
        *(("member", "own DM"), ("guest", "own DM")),
    },
    "CMISSING": set(),
}


@pytest.fixture
def handbook(tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    (folder / "pay.md").write_text(f"# {TITLE} pay\n\n{BANDS}\n")
    return folder


@pytest.fixture
def mcp_config(tmp_path):
    servers = {"tickets": {"command": sys.executable, "args": [SERVER]}}
    (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return config


@pytest.fixture
async def firm(company_with, handbook):
    return await company_with(docs_dir=handbook)


def add_wiki(monkeypatch, **options):
    async def look_up(text, context):
        return [{"title": "Bonus", "url": "wiki:1", "text": "A wombat.", "origin": "document"}]

    wiki = SearchSource(
        description="the wiki", search=look_up, open=look_up, prefix="wiki:", **options
    )
    monkeypatch.setitem(LOADED, "wiki", Plugin(name="wiki", sources=[wiki]))


async def ways_in(office, thread, user, audience):
    """Whether each way to a private source is open."""
    access = Access(office.bot.workspace, thread, user)
    context = office.bot.engine.conversation(
        thread.id, Person(user), thread.place, access=access.grants
    ).context
    found = str(await find("salary band", ROOM, context, scope="documents"))
    covered = await coverage(context)
    old = {"title": "Pay", "url": "doc:pay.md", "text": BANDS, "origin": "document"}
    passage = {**old, "audience": audience}
    await audiences.record(context.database, thread.id, [audiences.ANY])
    manual = await find("Footnote step mode breakpoints", ROOM, context, scope="documents")
    ways = {
        "search": FIGURE in found,
        "address": bool((await open_source("doc:pay.md", context)).passages),
        "title": bool(await document_called(f"{TITLE} pay", context)),
        "overview": TITLE in covered,
        "plugin search": "wombat" in found,
        "plugin address": bool((await open_source("wiki:1", context)).passages),
        "plugin named": "the wiki" in covered,
        "MCP": "close_ticket" in {tool.name for tool in await audiences.visible_tools(context)},
        "carried": not await withholding([question("1", "Pay?", passages=[passage])], context),
        "carried from 0.1": not await withholding([question("1", "?", passages=[old])], context),
        "History": await is_let(access.require_history(), CLOSED),
    }
    assert ways["search"] or "doc:manual/time-travel.md" in str(manual)
    answer = Answer(text="", claims=[Claim(sentence="", passages=[passage])])
    return ways, await is_let(access.require_evidence(answer), CLOSED)


@pytest.mark.parametrize(
    ("audience", "askers"),
    [
        ("members", ["member", "single-channel guest"]),
        *(pytest.param(each, list(ASKERS), marks=pytest.mark.slow) for each in ALLOWED),
    ],
)
async def test_who_may_see_which_source_where(
    company_with, handbook, mcp_config, monkeypatch, audience, askers
):
    office = await company_with(
        docs_dir=handbook, docs_audience=audience, mcp_config=mcp_config, mcp_audience=audience
    )
    add_wiki(monkeypatch, is_internal=True, audience=audience)
    unpaced(with_every_channel(office), monkeypatch)
    for asker in askers:
        for place, thread in (await places_of(office, ASKERS[asker])).items():
            ways, has_evidence = await ways_in(office, thread, ASKERS[asker], audience)
            is_allowed = (asker, place) in ALLOWED[audience]
            assert ways == dict.fromkeys(ways, is_allowed), (asker, place)
            # Evidence is closed as well to someone who could not open the thread.
            assert has_evidence <= is_allowed, (asker, place)
            assert has_evidence == is_allowed or place != "own DM", asker


async def test_a_context_without_a_rule_sees_nothing_private_unless_it_is_the_operators(firm):
    engine, wanted = firm.bot.engine, {"members", "everyone", "CBOARD"}
    assert await engine.context_for(Person("UALICE")).visible(wanted) == {"everyone"}
    assert await engine.context_for(Person()).visible(wanted) == wanted


@pytest.mark.parametrize("name", ["docs_audience", "mcp_audience"])
def test_an_audience_is_one_of_two_words_or_a_channels_id(name):
    assert getattr(Settings(**{name: " Everyone"}), name) == "everyone"
    for wrong in ("#people", "public", "UALICE"):
        with pytest.raises(ValueError, match="members, everyone or a channel's ID"):
            Settings(**{name: wrong})
    with pytest.raises(Failure, match="The audience of the wiki must be members"):
        SearchSource(description="the wiki", search=None, audience="staff")


def prompts(office):
    return str([request.body for request in office.model.requests])


async def test_a_guest_and_a_shared_channel_get_not_even_a_title(firm):
    firm.slack.add_channel("CSHARED", ext_shared=True)
    for words in ("Search salary band", "Research salary band", "Open doc:pay.md"):
        await firm.dm(words, user="USINGLE")
        await firm.ask(words, channel="CSHARED")
    assert TITLE not in prompts(firm)
    assert FIGURE not in prompts(firm)
    await firm.whisper(ASK_IN_A_DM)
    assert not firm.slack.ephemerals("USINGLE")
    assert FIGURE in text_of(await firm.dm("Search salary band"))


async def test_small_talk_in_a_shared_channel_comes_with_no_private_note(firm):
    firm.slack.add_channel("CSHARED", ext_shared=True)
    firm.model.script("Very well, thank you.")
    await firm.ask("How are you?", channel="CSHARED")
    await firm.idle()
    assert not firm.slack.ephemerals("UALICE")


async def test_a_web_answer_in_a_shared_channel_comes_with_no_private_note(firm):
    firm.slack.add_channel("CSHARED", ext_shared=True)
    assert "717,710" in text_of(await firm.ask("Search Oslo inhabitants", channel="CSHARED"))
    await firm.ask("6*7", channel="CSHARED")
    await firm.idle()
    assert not firm.slack.ephemerals("UALICE")


async def test_a_fact_that_slack_will_not_give_hides_the_documents_and_the_asker_is_told(firm):
    firm.slack.fail("conversations.members", "missing_scope", times=None)
    await firm.ask("Search salary band")
    await firm.whisper(IN_DOUBT)
    assert TITLE not in prompts(firm)


async def test_a_document_is_not_fetched_from_its_server_for_a_guest(company_with, handbook):
    office = await company_with(docs_dir=handbook)
    link = office.web.serve("/files/pay.md", BANDS, content_type="text/plain")
    await office.restart(docs_url=f"{office.web.url}/files")
    await office.dm(f"Open <{link}>", user="UGUEST")
    assert not office.web.fetched
    assert FIGURE not in prompts(office)


async def test_after_a_guest_joins_an_answer_is_not_posted_as_a_file(firm):
    answer = await firm.ask("Search salary band")
    evidence = await firm.open(answer, "Evidence")
    firm.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    assert CLOSED in text_of(await firm.open(evidence, "Post as a Word file"))
    assert not any("files" in message for message in firm.thread(answer))


async def test_after_a_guest_joins_a_thread_goes_on_without_what_it_had_read(firm):
    answer = await firm.ask("Search salary band")
    branch = await firm.new_thread(firm.mention("fork", under=answer))
    await firm.idle()
    history = await firm.open(answer, "History")
    assert CLOSED not in text_of(history)

    firm.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    firm.model.requests.clear()
    assert CLOSED in text_of(await firm.open(history, "Open"))
    for button in ("Evidence", "History"):
        await firm.slack.close_modal(everything=True)
        assert CLOSED in text_of(await firm.open(answer, button, user="UGUEST"))
    assert CLOSED in text_of(await firm.ask("history", under=branch, user="UGUEST"))
    assert "You said" in text_of(await firm.ask("More on salary", under=branch, user="UGUEST"))
    await firm.ask("retry", under=answer)
    await firm.press(answer, "Dig deeper")
    await firm.ask("Research the salary band again", under=answer)
    assert TITLE not in prompts(firm)
    assert FIGURE not in prompts(firm)


@pytest.mark.parametrize(("tool", "name"), [("list_documents", TITLE), ("read_channel", "#launch")])
async def test_after_a_guest_joins_a_listing_leaves_the_prompt(firm, tool, name):
    firm.model.script(Call(tool), "There is one.")
    answer = await firm.ask("What is there")
    assert name in tool_result(firm)
    firm.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    firm.model.requests.clear()
    await firm.ask("Repeat that list", under=answer, user="UGUEST")
    assert name not in prompts(firm)


async def test_a_paused_request_does_not_go_on_with_what_has_become_hidden(company_with, handbook):
    office = await company_with(docs_dir=handbook, approve_tools="multiply")
    office.model.script(Call("search", query="salary band"), Call("multiply", a=2, b=3))
    card = await office.ask("Double the salary band")
    office.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    office.model.requests.clear()
    failure = await office.press(card, "Approve")
    assert CANNOT_GO_ON in text_of(failure)
    await office.press(failure, "Retry")
    assert FIGURE not in prompts(office)


async def test_a_watch_goes_on_without_the_documents_once_a_guest_would_see_them(firm, handbook):
    command = firm.slack.command("/footnote", "watch daily salary band for seniors")
    first = await firm.reply_to(await firm.new_thread(command))
    assert FIGURE in text_of(first)
    (handbook / "pay.md").write_text("# Pay\n\nThe salary band for seniors is now 99,000 pounds.")
    firm.web.add("Survey", "The salary band for seniors is 70,000 pounds across the country.")
    firm.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    firm.model.requests.clear()
    await run_due_watches(firm.bot, time.time() + 2 * DAY)
    await firm.reply_to(first)
    assert "70,000" in prompts(firm)
    assert "99,000" not in prompts(firm)


async def test_a_guest_is_offered_no_mcp_tool_and_cannot_have_one_run(company_with, mcp_config):
    office = await company_with(mcp_config=mcp_config, mcp_safe_tools="tickets:query")
    office.model.script(Call("close_ticket", number=7))
    refused = await office.dm("Close it", user="UGUEST")
    assert "Approve" not in buttons_of(refused)
    assert "close_ticket" not in office.model.requests[0].tools

    office.model.script(Call("query"))
    answer = await office.ask("What is closed")
    assert "tickets closed []" in text_of(answer)
    office.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    await office.ask("Say that again", under=answer, user="UGUEST")
    assert "tickets closed" not in office.model.requests[-1].text


async def test_a_fork_into_another_place_goes_by_that_place(firm):
    answer = await firm.dm("Search salary band")
    await firm.idle()
    source = await thread_in(firm, "DALICE", "UALICE", answer["thread_ts"])
    firm.slack.add_channel("CSHARED", ext_shared=True)
    target = await thread_in(firm, "CSHARED", "UALICE")
    access, engine = Access(firm.bot.workspace, target, "UALICE"), firm.bot.engine
    fork = engine.conversation(target.id, Person("UALICE"), target.place, access=access.grants)
    history = engine.conversation(source.id, Person(), source.place).history
    last = await anext(history.steps())
    await fork.branch_from(source.id, Departure(point=last.start))
    assert not await is_let(fork.resume("fork"), CANNOT_GO_ON)
    assert not await is_let(access.require_history(), CLOSED)


async def test_a_burst_of_questions_shares_its_calls_to_slack(company):
    threads = [await thread_in(company, "CGENERAL", "UALICE", f"{n}.000000") for n in range(20)]
    accesses = [Access(company.bot.workspace, thread, "UALICE") for thread in threads]
    assert all(await asyncio.gather(*(access.allows("members") for access in accesses)))
    methods = [call.method for call in company.slack.calls]
    assert methods.count("conversations.info") == methods.count("conversations.members") == 1


async def test_each_turn_that_shared_a_failed_look_up_knows_that_it_is_in_doubt(company):
    company.slack.fail("users.info", "missing_scope", times=None)
    threads = [await thread_in(company, "DALICE", "UALICE", f"{n}.000000") for n in (1, 2)]
    accesses = [Access(company.bot.workspace, thread, "UALICE") for thread in threads]
    assert not any(await asyncio.gather(*(access.allows("members") for access in accesses)))
    assert [access.is_in_doubt for access in accesses] == [True, True]
