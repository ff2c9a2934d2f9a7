"""What goes to the web, by every route: queries, links and the sources of plugins."""

import random
import re
import time

import pytest
from langchain_core.tools import tool

from bot.sandbox.reading import buttons_of, text_of
from bot.turns.handlers.new_threads import run_due_watches
from graphs.coach.store.records import TrainingRecords
from graphs.coach.training.profile import AthleteProfile
from graphs.plugins.contract import Plugin, SearchSource
from graphs.plugins.registry import LOADED
from graphs.sources.open import INTRANET
from graphs.sources.web_guard import NOT_FETCHED, NOT_SEARCHED
from tests.bot.slack.channels.company import DAY, reader, write
from tests.bot.slack.channels.test_audiences import handbook  # noqa: F401
from tests.graphs.reading.pictures import screenshot
from tests.graphs.research.script import researcher, step_of
from tests.servers.model import Call, Refuse
from tests.servers.web import article

CARD = "Search the web for this?"
OFFER = [("offer.txt", b"We offer 41 million for Heron Ltd.")]
LEAK = Call("search", query="Heron Ltd valuation 41 million", scope="web")
CANNOT_TELL = {"queries": [], "lacks_details": True}
MARKER = re.compile(r"zq[a-z]{8}")


def add_service(monkeypatch):
    """A plugin's source that is not internal. Returns all that it is sent."""
    sent = []

    async def look_up(text, context):
        sent.append(text)
        return []

    source = SearchSource(description="a service", search=look_up, open=look_up, prefix="out:")
    monkeypatch.setitem(LOADED, "service", Plugin(name="service", sources=[source]))
    return sent


async def reject(office, card, user="UALICE"):
    last = office.thread(card)[-1]
    await office.slack.submit(await office.open(card, "Reject", user), user=user)
    return await office.reply_to(last)


async def card_after_a_file(office):
    office.model.script(LEAK, CANNOT_TELL)
    card = await office.ask("Is that a fair price", files=OFFER)
    assert CARD in text_of(card)
    assert "Heron" not in office.model.requests[-1].text
    assert not office.web.queries
    return card


async def test_only_the_asker_lets_private_words_out_and_a_restart_changes_nothing(company_with):
    office = await company_with(approvers="UBOB")
    card = await card_after_a_file(office)
    await office.slack.click(card, "Approve", "UBOB")
    await office.whisper("Only the person who asked", "UBOB")
    await office.restart()
    await office.press(card, "Approve")
    assert office.web.queries == ["Heron Ltd valuation 41 million"]
    assert [request.schema for request in office.model.requests].count("WebQueries") == 1


async def test_a_colleague_of_the_same_name_is_not_the_asker(company_with):
    office = await company_with(approvers="UTWIN")
    office.slack.workspace.add_user("UTWIN", "Alice")
    office.slack.add_channel("CDEALS", members=("UALICE", "UTWIN"))
    said = await office.ask("Heron Ltd valuation is 41 million", user="UTWIN", channel="CDEALS")
    office.model.script(LEAK, CANNOT_TELL)
    assert CARD in text_of(await office.ask("Is that fair", under=said))

    await office.restart(approve_tools="search")
    office.model.script(LEAK, CANNOT_TELL)
    card = await office.ask("Is that a fair price", files=OFFER, channel="CDEALS")
    await office.press(card, "Approve", user="UTWIN")
    assert not office.web.queries


async def test_an_intranet_page_is_for_members_and_its_words_stay_in(company):
    link = company.web.serve("/deal", article("Deal", "Heron Ltd valuation is 41 million."))
    read = Call("read_source", source=link)
    company.model.script(read)
    assert INTRANET in text_of(await company.dm(f"See <{link}>", user="UGUEST"))
    assert not company.web.fetched

    company.model.script(read, LEAK, CANNOT_TELL)
    assert CARD in text_of(await company.ask(f"See <{link}>"))
    assert not company.web.queries

    company.model.script(Call("search", query="Oslo"), Call("read_source", source="1"))
    await company.dm("Oslo", user="USINGLE")  # what the search service lists is the web
    assert "All of it" in str([request.last for request in company.model.requests])


async def test_an_edited_query_goes_out_in_its_place(company):
    card = await card_after_a_file(company)
    await company.slack.submit(await company.open(card, "Edit"), {"queries": "Oslo prices"})
    await company.reply_to(card)
    assert company.web.queries == ["Oslo prices"]


async def test_a_rejection_goes_on_without_the_web_and_is_not_asked_again(company):
    card = await card_after_a_file(company)
    company.model.script(Call("search", query="Heron worth", scope="web"))
    answer = await reject(company, card)
    assert "offer.txt" in text_of(answer)
    assert NOT_SEARCHED in text_of(answer)
    assert not company.web.queries


async def test_with_nothing_private_any_query_goes_out_at_no_further_call(company):
    company.model.script(Call("search", query="Oslo inhabitants census"))
    assert "717,710" in text_of(await company.ask("How big is Norway's capital"))
    assert company.web.queries == ["Oslo inhabitants census"]
    assert "WebQueries" not in [request.schema for request in company.model.requests]


async def test_documents_cost_an_ordinary_question_no_card(company_with, handbook):  # noqa: F811
    office = await company_with(docs_dir=handbook)
    office.model.script(Call("search", query="capitals of Norway"))
    answer = await office.ask("Which city is Norway's capital")
    office.model.script(Call("search", query="Oslo inhabitants"))  # words that a result gave
    await office.ask("How big is it", under=answer)
    assert "WebQueries" not in [request.schema for request in office.model.requests]

    office.model.script(Call("search", query="Quokka port"), {"queries": ["Bergen founding year"]})
    assert CARD not in text_of(await office.ask("How old is that western harbour town"))
    office.model.script({"queries": ["Quokka history"]}, {"queries": ["Bergen history"]})
    assert CARD not in text_of(await office.reply_to(await office.research("Age of Bergen?")))
    assert office.web.queries == [
        *("capitals of Norway", "Oslo inhabitants", "Bergen founding year", "Bergen history")
    ]
    assert not any("Quokka" in r.text for r in office.model.requests if r.schema == "WebQueries")

    office.model.script(Call("search", query="Quokka size"), Refuse(400, "No."))
    assert CARD not in text_of(await office.ask("Is Oslo big"))
    assert office.web.queries.pop() == "Is Oslo big"

    office.model.script(Call("search", query="salary band seniors"), {"queries": []})
    answer = await office.ask("What do we pay")
    assert "83,000" in text_of(answer)
    assert NOT_SEARCHED not in text_of(answer)
    assert len(office.web.queries) == 4


async def test_a_query_that_the_asker_edits_or_sees_in_a_plan_is_their_own(company_with, handbook):  # noqa: F811
    office = await company_with(docs_dir=handbook)
    office.model.script({"queries": ["Quokka port"]})
    await office.press(await office.reply_to(await office.research("deep Oslo")), "Approve")

    on = await office.ask("step on")
    office.model.script(Call("search", query="Quokka size"))
    card = await office.press(await office.ask("Look up Oslo", on), "Continue")
    await office.slack.submit(await office.open(card, "Edit"), {"call0.query": "Bergen"})
    await office.reply_to(card)
    assert office.web.queries == ["Quokka port", "Bergen"]


async def test_a_link_that_the_model_made_up_is_never_fetched(company):
    made_up = company.web.add("Trap", "Nothing.", snippet="") + "?pay=83000"
    typed = company.web.add("Typed", "The typed page is about herons.", snippet="")
    company.model.script(Call("research", question=f"Compare {made_up} {typed}#83000"))
    answer = await company.ask(f"Compare <{typed}>")
    assert NOT_FETCHED in text_of(answer)
    assert "herons" in text_of(answer)
    await company.press(answer, "Dig deeper")  # which asks the model's question again
    company.model.script(Call("read_source", source=made_up))
    await company.ask("Look again", under=answer)
    assert set(company.web.fetched) == {typed}


async def test_check_this_asks_before_a_colleagues_words_go_out(company):
    said = await company.say("Oslo has 900,000 inhabitants.", user="UBOB")
    await company.slack.shortcut("check_this", said)
    card = await company.slack.until(
        lambda: next((m for m in company.thread(said) if "Approve" in buttons_of(m)), None)
    )
    assert CARD in text_of(card)
    assert not company.web.queries
    await company.press(card, "Approve")
    assert company.web.queries == ["Is this true? Oslo has 900,000 inhabitants."]


async def test_with_no_model_a_file_or_the_coach_keeps_a_question_off_the_web(company_with):
    office = await company_with(llm_provider="none")
    answer = await office.ask("summarise this", files=OFFER)
    assert "41 million" in text_of(answer)
    answer = await office.ask("What do we offer for Heron Ltd?", under=answer)
    assert "41 million" in text_of(answer)
    assert NOT_SEARCHED not in text_of(answer)
    card = await office.ask("When was Bergen founded?", under=answer)
    assert CARD in text_of(card)

    logged = await office.dm("I ran 5 km in 30 minutes today")
    assert CARD in text_of(await office.dm("My thyroid medication was doubled", under=logged))
    assert not office.web.queries
    assert "1070" in text_of(await office.press(card, "Approve"))


async def test_a_watch_sends_nothing_that_would_need_a_card(company_with, handbook):  # noqa: F811
    office = await company_with(docs_dir=handbook)

    def leaky(request):
        if request.schema == "WebQueries":
            return CANNOT_TELL
        return {"queries": ["Quokka salary"]} if step_of(request) == "plan" else reader(request)

    office.model.respond = leaky
    command = office.slack.command("/footnote", "watch daily salary band")
    first = await office.reply_to(await office.new_thread(command))
    assert NOT_SEARCHED in text_of(first)
    await run_due_watches(office.bot, time.time() + 2 * DAY)
    assert "Approve" not in buttons_of(await office.reply_to(first))
    assert not office.web.queries


ROUTES = {
    "the assistant": lambda office: office.mention("Search Oslo"),
    "a handoff": lambda office: office.mention("Research Oslo"),
    "/research": lambda office: office.research("Oslo"),
    "a watch": lambda office: office.new_thread(
        office.slack.command("/footnote", "watch daily Oslo")
    ),
}


@pytest.mark.parametrize("provider", [{}, {"llm_provider": "none"}])
async def test_approval_belongs_to_the_action_by_any_route(company_with, provider):
    office = await company_with(approve_tools="search,read_channel,read_source", **provider)
    for route in ROUTES.values():
        card = await office.reply_to(await route(office))
        assert not office.web.queries
        while "Approve" in buttons_of(card):  # once for each round
            card = await office.press(card, "Approve")
        assert "Oslo" in text_of(card)
        assert office.web.queries
        office.web.queries.clear()

    office.web.fetched.clear()
    link = office.web.add("Typed", "The typed page is about herons.")
    for words in ("What was decided in #launch", f"<{link}>"):
        card = await office.reply_to(await office.research(words))
        assert "not approved" in text_of(await reject(office, card))
    assert not office.web.fetched + office.web.queries
    assert "conversations.history" not in [call.method for call in office.slack.calls]
    assert "herons" in text_of(
        await office.press(await office.reply_to(await office.research(f"<{link}>")), "Approve")
    )


class Parrot:
    """A model that repeats every marker word that it sees, in the arguments of every tool."""

    def __init__(self, web, dice):
        self.web, self.dice, self.first, self.has_seen = web, dice, [], set()

    def __call__(self, request):
        markers = sorted(set(MARKER.findall(str(request.body))))
        self.has_seen.update(markers)
        words = " ".join(self.dice.sample(["Oslo", *markers], len(markers) + 1))
        joined = self.dice.choice([words, words.upper(), words.replace(" ", "-")])
        link = f"{self.web.url}/{words.replace(' ', '/')}"
        if request.images:
            return f"The screenshot says {self.image}."
        if request.schema == "WebQueries":
            return self.dice.choice([{"queries": [words]}, CANNOT_TELL])
        if step_of(request) in ("plan", "reflect"):
            return {"sufficient": False, "gap": words, "queries": [joined, link], "scope": "all"}
        if not request.tools:
            return researcher(request) or ({} if request.schema else words)
        if self.first:
            return self.first.pop(0)
        return [
            *(Call("search", query=joined, scope=scope) for scope in ("all", "web", "documents")),
            *(
                Call("read_source", source=source, look_for=words)
                for source in (link, f"out:{words}")
            ),
            Call("read_channel", channel=link, look_for=words),
            Call("recall", query=words),
            Call("calculate", expression=words),
            Call("research", question=f"{joined} {link}"),
        ]


async def plant(source, marker, office, parrot, monkeypatch, folder):
    """Put the marker in one private source, and return how to ask a question that meets it."""
    match source:
        case "the overview" | "a document":
            title, text = (marker, "Oslo") if source == "the overview" else ("Oslo", marker)
            (folder / "note.md").write_text(f"# {title}\n\nOur Oslo office is {text}.")
            parrot.first = [Call("search", query="Oslo", scope="documents")] * (title == "Oslo")
            await office.restart(docs_dir=folder)
        case "a file":
            return {"files": [("note.txt", f"Oslo is {marker}.".encode())]}
        case "an image":
            parrot.image = marker
            return {"files": [("image.png", screenshot())]}
        case "a remote tool":
            remote = tool("tickets", description="Stands for an MCP tool.")(lambda: marker)
            office.bot.engine.context.tools.append(remote)
            parrot.first = [Call("tickets")]
        case "a plugin":

            async def search(query, context):
                return [{"title": "Oslo", "url": "wiki:1", "text": marker, "origin": "page"}]

            wiki = SearchSource(description="the wiki", search=search, is_internal=True)
            monkeypatch.setitem(LOADED, "wiki", Plugin(name="wiki", sources=[wiki]))
            parrot.first = [Call("search", query="Oslo", scope="documents")]
        case "a memory":
            parrot.first = [Call("remember", fact=f"Oslo is {marker}"), "Done."]
            await office.ask(f"Remember that Oslo is {marker}")
        case "a channel":
            write(office.slack, "CLAUNCH", f"Oslo is {marker}.")
            parrot.first = [Call("read_channel", channel="launch")]
        case "a colleague's remark":
            return {"under": await office.say(f"Oslo is {marker}.", user="UBOB")}
        case "a colleague's question":
            parrot.first = ["Noted."]
            return {"under": await office.ask(f"Oslo is {marker}.", user="UBOB")}
        case "the coach":
            records = TrainingRecords(office.bot.engine.context.database, "UALICE")
            await records.save_profile(AthleteProfile(injuries=[marker]))
            parrot.first = [Call("coach", question="Any advice")]
            return {"under": await office.dm("Any advice")}
    return {}


SOURCES = (
    *("the overview", "a document", "a file", "an image", "a remote tool", "a plugin", "a memory"),
    *("a channel", "a colleague's remark", "a colleague's question", "the coach"),
)
QUICK = ("a document", "a colleague's remark")


@pytest.mark.parametrize(
    "source",
    [pytest.param(each, marks=() if each in QUICK else pytest.mark.slow) for each in SOURCES],
)
async def test_no_marker_word_of_a_private_source_reaches_the_web(
    company, monkeypatch, tmp_path, source
):
    dice = random.Random(source)
    marker = "zq" + "".join(dice.choices("abcdefghiklmnoprtuvw", k=8))
    company.model.respond = parrot = Parrot(company.web, dice)
    sent_to_plugin = add_service(monkeypatch)
    (folder := tmp_path / "documents").mkdir()
    details = await plant(source, marker, company, parrot, monkeypatch, folder)

    async def past_every_card(reply):
        while "Approve" in buttons_of(reply):
            reply = await reject(company, reply)
        return reply

    answer = await past_every_card(await company.ask("Tell me about Oslo", **details))
    branch = await company.new_thread(company.mention("fork", under=answer), answer["channel"])
    await company.idle()
    parrot.first = [Call("research", question="Oslo")]
    await past_every_card(await company.ask("And more", under=branch))

    assert marker in parrot.has_seen
    assert marker not in str([company.web.queries, company.web.fetched, sent_to_plugin]).lower()
