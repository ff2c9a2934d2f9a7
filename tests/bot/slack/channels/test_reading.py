"""Questions about channels, from the message to the posted answer."""

import asyncio
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.sandbox.reading import text_of
from bot.slack import api
from bot.turns.handlers.new_threads import run_due_watches
from tests.bot.slack.channels.company import DAY, DECISION, SECRET, link_to, reader, write
from tests.graphs.research.script import step_of
from tests.servers.model import Call

SLOW = pytest.mark.slow


def tool_result(office):
    return next(r.last for r in reversed(office.model.requests) if r.last_role == "tool")


async def read(office, channel="launch", **arguments):
    """What the model is shown, and the answer."""
    office.model.script(Call("read_channel", channel=channel, **arguments))
    answer = await office.dm("What was said?")
    return tool_result(office), text_of(answer)


def day(days_ago):
    return str((datetime.now(ZoneInfo("America/Los_Angeles")) - timedelta(days_ago)).date())


async def test_an_answer_links_to_the_message_and_says_what_it_covered(company):
    answer = await company.ask("Read <#CLAUNCH|>")
    assert DECISION in text_of(answer)
    assert link_to(company.slack, company.decisions["CLAUNCH"]) in str(answer["blocks"])
    assert "Bob in #launch" in text_of(answer).replace("\\", "")
    assert "to now (America/Los_Angeles): 1 message." in text_of(answer)
    assert DECISION in text_of(await company.open(answer, "Evidence"))
    assert not [call for call in company.slack.calls if "search" in call.method]


@pytest.mark.parametrize(("years_out", "is_marked"), [(0, False), (5, True)])
async def test_the_check_knows_when_it_was_said(company_with, years_out, is_marked):
    company = await company_with(check_with_model=False)
    said = datetime.fromisoformat(day(2))
    when = f"{said.day} {said:%B} {said.year - years_out}"
    draft = f"On {when}, Bob said that the launch moves to {SECRET} [1]."
    company.model.script(Call("read_channel", channel="launch"), draft)
    assert ("⚠" in text_of(await company.dm("What did we decide?"))) == is_marked


async def test_a_span_takes_in_new_replies_to_old_threads_and_no_noise(company):
    slack = company.slack
    old = write(slack, "CLAUNCH", "Which venue?", days_ago=20)
    write(slack, "CLAUNCH", "An early guess.", under=old, days_ago=19)
    write(slack, "CLAUNCH", "The harbour, says <@UALICE>.", under=old, days_ago=3)
    write(slack, "CLAUNCH", "Stale.", days_ago=15)
    write(slack, "CLAUNCH", "Too late.")
    write(slack, "CLAUNCH", "Bob has joined", subtype="channel_join", days_ago=3)
    write(slack, "CLAUNCH", "My own answer.", slack.bot_user_id, days_ago=3)
    preview = [{"is_msg_unfurl": True, "text": "A private preview."}]
    write(slack, "CLAUNCH", "See this.", attachments=preview, days_ago=3)
    shown, answer = await read(company, since=day(5), until=day(1))
    assert shown.index("Which venue?") < shown.index("The harbour, says @Alice.")
    for words in ("early guess", "Stale", "Too late", "joined", "own answer", "private preview"):
        assert words not in shown
    assert "23:59 (America/Los_Angeles): 3 messages." in answer


@SLOW
async def test_a_busy_channel_opens_the_threads_that_match_and_says_what_it_left(company_with):
    company = await company_with(evidence_max_tokens=4000)
    slack, company.slack.workspace.history_days = company.slack, 90
    write(slack, "CLAUNCH", "Hidden by the plan.", days_ago=100)
    error = write(slack, "CLAUNCH", "The deploy fails with ECONNRESET.", days_ago=60)
    write(slack, "CLAUNCH", "Raise the proxy's limit.", under=error, days_ago=59)
    for number in range(300):
        chat = write(slack, "CLAUNCH", f"Lunch plan number {number} for everybody.", days_ago=9)
        if number < 20:
            write(slack, "CLAUNCH", "Fine by me.", under=chat, days_ago=8)
    shown, answer = await read(company, look_for="ECONNRESET", since=day(110))
    assert "Raise the proxy's limit." in shown
    for words in ("1 thread unopened", "that best match", "plan hides older messages"):
        assert words in answer


@SLOW
async def test_it_says_when_several_channels_do_not_fit_together(company_with):
    company = await company_with(evidence_max_tokens=4000)
    for channel in ("CLAUNCH", "CBOARD"):
        for number in range(200):
            write(company.slack, channel, f"Lunch plan number {number} for everybody.")
    assert "no room for all" not in (await read(company))[1]
    company.model.script(
        [Call("read_channel", channel=name) for name in ("launch", "board")], "Ok."
    )
    assert "no room for all" in text_of(await company.dm("Catch me up on both"))


async def test_a_span_that_is_cut_short_is_reported_as_it_was_read(company, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 2)
    for hours in range(1, 11):
        write(company.slack, "CLAUNCH", f"Note {hours}.", days_ago=hours / 24)
    shown, answer = await read(company)
    assert "Note 8." in shown
    assert "Note 9." not in shown
    assert "8 messages. Earlier messages were too many to fetch." in answer


async def test_the_newest_messages_of_a_busy_channel_are_the_ones_fetched(company, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 2)
    for days in range(8, 30):
        write(company.slack, "CLAUNCH", "Old news.", days_ago=days)
    shown, answer = await read(company)
    assert DECISION in shown
    assert "1 message. I did not look for new replies under messages from before" in answer


async def test_a_catch_up_opens_every_thread_that_there_is_room_for(company_with):
    company = await company_with(rate_limits=True)
    for number in range(28):
        topic = write(company.slack, "CLAUNCH", f"Topic {number}.", days_ago=3)
        write(company.slack, "CLAUNCH", f"Outcome {number}.", under=topic, days_ago=1)
    shown, answer = await read(company)
    assert all(f"Outcome {number}." in shown for number in range(28))
    assert "57 messages." in answer
    assert "unopened" not in answer


async def test_a_catch_up_opens_no_more_threads_once_its_room_is_full(company_with):
    company = await company_with(evidence_max_tokens=4000)
    for number in range(12):
        topic = write(company.slack, "CLAUNCH", f"Topic {number}.", days_ago=3)
        write(company.slack, "CLAUNCH", f"Outcome {number}. " + "word " * 700, under=topic)
    shown, answer = await read(company)
    assert "Outcome 11." in shown
    assert "I left 7 threads unopened, for lack of room." in answer


async def test_a_long_thread_is_read_to_its_newest_reply(company, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 3)
    for number in range(10):
        last = write(company.slack, "CLAUNCH", f"Try {number}.", under=company.decisions["CLAUNCH"])
    for channel in ("launch", link_to(company.slack, last)):
        shown, answer = await read(company, channel)
        assert "Try 9." in shown
        assert "only the start" not in answer


async def test_new_replies_are_found_under_messages_of_any_age(company, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 2)
    slack = company.slack
    beyond_reach = write(slack, "CLAUNCH", "Which caterer?", days_ago=400)
    for days in (300, 200, 150):
        write(slack, "CLAUNCH", "Old news.", days_ago=days)
    write(slack, "CLAUNCH", "The pier.", under=write(slack, "CLAUNCH", "Where?", days_ago=100))
    write(slack, "CLAUNCH", "Rossi is free.", under=beyond_reach)
    write(slack, "CLAUNCH", "Booked.", under=beyond_reach, subtype="thread_broadcast")
    shown, _ = await read(company)
    assert all(words in shown for words in ("Where?", "The pier.", "caterer", "Rossi is free."))
    assert "Old news" not in shown


async def test_with_no_channel_named_the_model_sees_only_the_readable(company):
    company.model.script(Call("read_channel"))
    await company.ask("Has anyone hit this error?")
    assert "#launch" in tool_result(company)
    assert "board" not in tool_result(company)


@pytest.mark.parametrize(
    ("dates", "words"),
    [({"since": "last week"}, "2027-10-05"), ({"since": "2999-01-01"}, "after its end")],
)
async def test_a_bad_span_is_explained_to_the_model(company, dates, words):
    assert words in (await read(company, **dates))[0]


@pytest.mark.parametrize(
    "verb", ["Open", *(pytest.param(v, marks=SLOW) for v in ("Read", "Research"))]
)
async def test_a_pasted_link_opens_its_thread_where_that_is_allowed(company, verb):
    reply = write(company.slack, "CBOARD", "Agreed.", under=company.decisions["CBOARD"])
    link = f"<{link_to(company.slack, reply).replace('&', '&amp;')}>"
    refused = await company.ask(f"{verb} {link}")
    assert "I cannot read that channel here" in text_of(refused)
    assert not any(SECRET in request.text for request in company.model.requests)
    assert "CBOARD/p" in text_of(await company.dm(f"{verb} {link}"))
    assert all(words in company.model.requests[-2].text for words in (DECISION, "Agreed."))


@pytest.mark.parametrize("channels", [["*"], pytest.param(["#launch"], marks=SLOW), []])
async def test_research_reads_the_channels_that_its_plan_or_its_question_names(company, channels):
    for number in range(5):
        company.slack.add_channel(f"COTHER{number}")

    def planner(request):
        if request.schema == "Choice":
            assert "board" not in request.text
            return {"channels": ["launch", "board"]}
        plan = {"queries": [], "channels": channels, "since": day(4)}
        return plan if step_of(request) == "plan" else reader(request)

    company.model.respond = planner
    where = "" if channels else " in <#CLAUNCH|launch>"
    answer = await company.reply_to(await company.research(f"Where does the launch move{where}?"))
    assert DECISION in text_of(answer)
    assert text_of(answer).count("I read #") == 1
    assert not company.web.queries


async def test_with_no_model_it_quotes(company_with):
    company = await company_with(llm_provider="none")
    assert DECISION in text_of(await company.ask("Where does the launch move, in #launch?"))
    caught_up = await company.ask("Catch me up on this channel", channel="CLAUNCH")
    assert DECISION in text_of(caught_up)
    for closed in ("with <#CBOARD|>", "in #board", "in #missing"):
        assert "I cannot read that" in text_of(await company.ask(f"What is new {closed}?"))
    assert not company.web.queries
    assert "717,710" in text_of(await company.ask("How many inhabitants has #Oslo?"))


@pytest.mark.parametrize("settings", [{}, pytest.param({"llm_provider": "none"}, marks=SLOW)])
async def test_a_watch_gives_a_digest_of_what_was_said_since_it_last_ran(company_with, settings):
    company = await company_with(**settings)
    command = company.slack.command("/footnote", "watch daily <#CLAUNCH|launch>")
    first = await company.reply_to(await company.new_thread(command))
    assert DECISION in text_of(first)

    await run_due_watches(company.bot, time.time() + 2 * DAY)
    quiet = await company.reply_to(first)
    assert text_of(quiet).startswith("Nothing new since the last check.")
    write(company.slack, "CLAUNCH", "Pricing is agreed at last.")
    await run_due_watches(company.bot, time.time() + 4 * DAY)
    digest = await company.reply_to(quiet)
    assert "Pricing is agreed" in text_of(digest)
    assert SECRET not in text_of(digest)
    assert digest["subtype"] == "thread_broadcast"
    assert not company.web.queries


@SLOW
@pytest.mark.parametrize("is_subject", [True, False])
async def test_a_watch_that_says_this_channel_is_a_digest_only_if_about_it(company, is_subject):
    plan = {"queries": [], "channels": ["here"]} if is_subject else {"queries": ["Oslo"]}
    company.model.respond = lambda r: plan if step_of(r) == "plan" else reader(r)
    command = company.slack.command("/footnote", "watch daily Oslo this channel", channel="CLAUNCH")
    first = await company.reply_to(await company.new_thread(command, "CLAUNCH"))
    assert (DECISION in text_of(first), not company.web.queries) == (is_subject, is_subject)


@SLOW
async def test_an_operator_can_turn_it_off(company):
    answer = await company.ask("Read launch")
    await company.restart(read_channels=False)
    company.slack.calls.clear()
    assert "READ_CHANNELS" in text_of(await company.ask("Read launch"))
    assert "read_channel" not in company.model.requests[-1].tools
    assert "conversations.history" not in [call.method for call in company.slack.calls]
    assert "turned off" in text_of(await company.open(answer, "Evidence"))


@SLOW
async def test_a_refusal_for_rate_is_waited_out(company):
    company.slack.fail("conversations.history", status=429, retry_after=1)
    assert DECISION in text_of(await company.dm("Read launch"))


@SLOW
async def test_many_readings_at_once_leave_room_in_the_rate_limit(company_with):
    company = await company_with(rate_limits=True)
    slack = company.slack
    for number in range(12):
        write(slack, "CLAUNCH", "Yes.", under=write(slack, "CLAUNCH", f"Topic {number}."))
    people = [f"UREADER{number}" for number in range(8)]
    for user in people:
        slack.add_user(user, user)
    answers = await asyncio.gather(*(company.dm("Read launch", user=user) for user in people))
    assert any("unopened, as Slack limits" in text_of(answer) for answer in answers)
    talk = await slack.say("The code word is heron.")
    await company.ask("What is the code word?", under=talk)
    assert "heron" in company.model.requests[-1].text
    assert not [c for c in slack.calls if c.error and c.method.startswith("conversations.")]
