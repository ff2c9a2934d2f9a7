"""Correcting a question while it is being answered."""

import asyncio
import re

import pytest
from sqlalchemy import event

from bot.domain.thread import Thread
from bot.sandbox.reading import buttons_of, text_of
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from bot.turns import corrections, runner
from graphs.assistant import act
from graphs.assistant.conversation import Conversation
from graphs.tools.arithmetic import tools as arithmetic
from tests.bot.office import BOT, colleague
from tests.bot.worker import Worker
from tests.graphs.research.script import passages_in, step_of
from tests.servers.model import Call, Hold, Refuse

slow = pytest.mark.slow
OSLO = "How many inhabitants has Oslo?"


def listener(request):
    """Reads "I meant NEW, not OLD" as a correction of a question that has OLD in it."""
    if request.schema != "Rereading":
        return colleague(request)
    question = re.search(r"Running question:\n(.*)", request.last)[1]
    meant = re.search(r"New message:\nI meant (.+), not (.+)", request.last)
    if not (meant and meant[2] in question):
        return {"corrects": False, "question": ""}
    return {"corrects": True, "question": question.replace(meant[2], meant[1])}


def hold_first(office, is_wanted=lambda request: True):
    """Hold the model's first such reply."""
    hold = Hold(None)
    office.model.asides.clear()

    def respond(request):
        if hold.reply is not None or not is_wanted(request):
            return listener(request)
        hold.reply = listener(request)
        return hold

    office.model.respond = respond
    return hold


async def start(office, text="Echo 10 years", is_wanted=lambda request: True, send=None):
    hold = hold_first(office, is_wanted)
    asked = await (send or office.mention)(text)
    await asyncio.wait_for(hold.reached.wait(), 15)
    return asked, hold


async def taken(office, message):
    """Wait until the message has been taken as a correction."""
    thread = f"{office.bot.me.team}:{message['channel']}:{message.get('thread_ts', message['ts'])}"

    async def is_taken():
        record = await office.bot.ledger.get(f"{thread}:{message['ts']}")
        return record.ending and record.ending.corrected

    await office.slack.until(is_taken)


async def answers(office, asked):
    """The first line of each reply, once the bot has nothing left to do."""
    await office.idle()
    return [text_of(reply).splitlines()[0] for reply in office.replies(asked)]


def readings(office):
    return [request for request in office.model.requests if request.schema == "Rereading"]


async def test_a_correction_changes_course_and_shows_in_progress_and_history(office):
    asked, hold = await start(office)
    progress = await office.stop_button(asked)
    await office.say("I meant 12, not 10", asked)
    assert "Echo 12 years" in text_of(await office.shows(progress, "Changing course"))
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert "This answers the corrected question: Echo 12" in text_of(office.replies(asked)[0])
    assert "10 years" not in office.model.requests[-1].text
    assert (await office.bot.usage.used("UALICE"))[0].model_calls == 3

    history = text_of(await office.ask("history", asked))
    assert "Alice said “I meant 12, not 10”, so the question became: Echo 12 years" in history
    assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))


@pytest.mark.parametrize(
    "step", [*(pytest.param(s, marks=slow) for s in ("plan", "reflect", "judge")), "write"]
)
async def test_research_changes_course_at_any_step_and_keeps_its_evidence(office, step):
    office.model.respond = listener
    asked, hold = await start(office, OSLO, lambda r: step_of(r) == step, office.research)
    office.web.pages.clear() if step != "plan" else None  # so only what was kept can answer
    await taken(office, await office.say("I meant How many people, not How many", asked))
    hold.release()
    (answer,) = await answers(office, asked)
    assert "717,710" in answer
    writing = [request for request in office.model.requests if step_of(request) == "write"][-1]
    assert "Question: How many people inhabitants" in writing.text
    assert passages_in(writing)


async def test_two_corrections_in_a_row_give_one_answer(office):
    asked, hold = await start(office)
    await office.say("I meant 12, not 10", asked)
    await office.say("I meant months, not years", asked)
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 months"]


@slow
async def test_a_correction_of_the_corrected_run(office):
    asked, hold = await start(office)
    await taken(office, await office.say("I meant 12, not 10", asked))
    again = hold_first(office, lambda request: "12 years" in request.last)
    hold.release()
    await again.reached.wait()
    await office.say("I meant months, not years", asked)
    again.release()
    assert await answers(office, asked) == ["You said: Echo 12 months"]
    assert "12 years" not in text_of(office.replies(asked)[0])


async def test_new_questions_and_other_peoples_messages_wait_their_turn(office):
    asked, hold = await start(office)
    await office.mention("I meant 12, not 10", asked, user="UBOB")
    await office.mention("Echo more", asked)
    hold.release()
    said = ["Echo 10 years", "I meant 12, not 10", "Echo more"]
    assert await answers(office, asked) == [f"You said: {each}" for each in said]
    assert len(readings(office)) == 1


@slow
async def test_a_message_that_the_model_cannot_read_waits_its_turn(office):
    asked, hold = await start(office)
    office.model.script(Refuse(401))
    await office.say("I meant 12, not 10", asked)
    await office.slack.until(lambda: readings(office))
    hold.release()
    assert len(await answers(office, asked)) == 2


@slow
@pytest.mark.parametrize("is_in_time", [True, False])
async def test_a_slow_verdict_counts_unless_it_holds_up_the_answer(office, monkeypatch, is_in_time):
    monkeypatch.setattr(corrections, "READING_SECONDS", 0.1)
    asked, hold = await start(office)
    office.model.script(verdict := Hold({"corrects": True, "question": "Echo 12 years"}))
    said = await office.say("I meant 12, not 10", asked)
    await asyncio.wait_for(verdict.reached.wait(), 15)
    if is_in_time:
        await asyncio.sleep(0.3)
        verdict.release()
        await taken(office, said)
    hold.release()
    expected = ["Echo 12 years"] if is_in_time else ["Echo 10 years", "I meant 12, not 10"]
    assert await answers(office, asked) == [f"You said: {each}" for each in expected]
    verdict.release()


@slow
async def test_a_correction_goes_to_the_question_that_it_is_about(office):
    asked, hold = await start(office)
    for text in (
        "Echo red",
        "I meant blue, not red",
        "I meant 12, not 10",
        "I meant tan, not blue",
    ):
        await office.say(text, asked)
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 years", "You said: Echo tan"]


@slow
async def test_a_queued_question_is_corrected_before_it_runs(office):
    first, hold = await start(office, send=lambda text: office.mention(text, user="UBOB"))
    await office.mention("Echo 5 days", first)
    await office.mention("I meant 6, not 5", first)
    hold.release()
    assert await answers(office, first) == ["You said: Echo 10 years", "You said: Echo 6 days"]
    assert not [r for r in office.model.requests if "5 days" in r.text and not r.schema]


@slow
@pytest.mark.parametrize("is_in_time", [True, False])
async def test_a_correction_counts_until_the_answer_is_stored(
    office_with, storage, monkeypatch, is_in_time
):
    office, end, sent = await office_with(**storage), Ledger.end, []

    async def correct():
        if not sent:
            sent.append(None)
            await office.say("I meant 12, not 10", asked)

    async def end_beside_a_correction(*arguments):
        await (correct() if is_in_time else asyncio.sleep(0))
        is_stored = await end(*arguments)
        await correct()
        return is_stored

    monkeypatch.setattr(Ledger, "end", end_beside_a_correction)
    asked, hold = await start(office)
    hold.release()
    late = ["You said: Echo 10 years", "You said: I meant 12, not 10"]
    assert await answers(office, asked) == (["You said: Echo 12 years"] if is_in_time else late)


@slow
async def test_an_unthreaded_dm_corrects_the_question_above_it(office_with, storage):
    office = await office_with(**storage)

    def dm(text):
        return office.say(text, channel="DALICE")

    asked, hold = await start(office, send=dm)
    await taken(office, correction := await dm("I meant 12, not 10"))
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert not office.replies(correction)
    thread = Thread(team=office.bot.me.team, channel="DALICE", ts=asked["ts"])
    typed = await office.bot.offers.messages_taken_in(thread)  # what a web search may be made of
    assert [message.text for message in typed] == ["I meant 12, not 10"]
    assert office.thread(correction)[0]["reactions"][0]["name"] == "eyes"
    await dm("retry")
    assert await answers(office, asked) == ["You said: Echo 12 years"] * 2
    await office.dm("double it")
    assert "Alice: Echo 12 years" in office.model.requests[-1].text


@slow
async def test_an_unthreaded_dm_that_asks_something_new_does_not_wait_for_the_run(office):
    asked, hold = await start(office, send=lambda text: office.say(text, channel="DALICE"))
    assert "You said: Echo more" in text_of(await office.dm("Echo more"))
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 10 years"]


@slow
async def test_stop_names_the_corrected_question_and_retry_runs_it(office):
    asked, _ = await start(office)
    await taken(office, await office.say("I meant 12, not 10", asked))
    assert "“Echo 12 years”" in text_of(await office.ask("stop", asked))
    for _ in range(2):
        assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))
    await office.ask("Echo other", asked, user="UBOB")
    assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))


@slow
async def test_retry_reads_corrections_that_were_stopped_before_they_were_read(office):
    first, hold = await start(office, send=lambda text: office.mention(text, user="UBOB"))
    for text in ("Echo 5 days", "I meant 6, not 5", "I meant weeks, not days", "stop"):
        await office.mention(text, first)
    hold.release()
    await office.idle()
    assert "You said: Echo 6 weeks" in text_of(await office.ask("retry", first))


@slow
async def test_retry_after_a_failure_of_the_corrected_question(office):
    asked, hold = await start(office)
    await taken(office, await office.say("I meant 12, not 10", asked))
    office.model.script(Refuse(401))
    hold.release()
    failure = await office.reply_to(asked)
    assert "You said: Echo 12 years" in text_of(await office.press(failure, "Retry"))


@slow
async def test_a_correction_replaces_a_failure_or_a_card_that_is_not_yet_posted(office_with):
    office = await office_with(approve_tools="multiply")
    for outdated in (Refuse(401), Call("multiply", a=1, b=2)):
        asked, hold = await start(office)
        await office.say("I meant 12, not 10", asked)
        hold.reply = outdated
        hold.release()
        assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert not await office.bot.pauses.open_for(None)


@slow
async def test_an_approved_tool_does_not_run_again_for_a_correction(office_with, monkeypatch):
    office, runs, apply = await office_with(approve_tools="multiply"), [], arithmetic._apply
    monkeypatch.setattr(arithmetic, "_apply", lambda *given: runs.append(1) or apply(*given))
    card = await office.ask("Multiply 2 and 3 in French")
    hold = hold_first(office)
    await office.slack.click(card, "Approve")
    await hold.reached.wait()
    await taken(office, await office.say("I meant Welsh, not French", card))
    hold.release()
    second = await office.reply_to(card)  # this model asks for it again, and so must the bot
    assert "Approve" in buttons_of(second)
    assert len(runs) == 1
    assert [m["content"] for m in office.model.requests[-1].messages if m["role"] == "tool"] == [
        "6"
    ]
    assert "multiply had already run before the correction" in office.model.requests[-1].last


@slow
@pytest.mark.parametrize("is_cut_short", [False, True])
async def test_a_correction_while_an_approved_tool_runs(office_with, monkeypatch, is_cut_short):
    office, run, calls = await office_with(approve_tools="multiply"), act.run, []
    gate = asyncio.Event()

    async def run_slowly(call, *others):
        calls.append(call)
        await gate.wait()
        return await run(call, *others)

    monkeypatch.setattr(act, "run", run_slowly)
    hold_first(office, lambda request: False)
    card = await office.ask("Multiply 2 and 3")
    await office.slack.click(card, "Approve")
    await office.slack.until(lambda: calls)
    await taken(office, await office.say("I meant Echo, not Multiply", card))
    if is_cut_short:
        await office.restart()
    gate.set()
    assert await answers(office, card) == ["You said: Echo 2 and 3"]
    assert ("may have run" if is_cut_short else "already run") in text_of(office.replies(card)[0])
    assert len(calls) == 1


@slow
async def test_a_correction_in_step_mode_replaces_the_next_pause(office):
    root = await office.mention("step on")
    await office.idle()
    pause = await office.ask("Multiply 2 and 3", root)
    hold = hold_first(office)
    await office.slack.click(pause, "Continue")
    await hold.reached.wait()
    await office.say("I meant 4, not 3", root)
    hold.release()
    following = await office.reply_to(pause)
    assert "The tool said: 8" in text_of(await office.press(following, "Run to end"))


async def test_an_edit_steers_without_being_read_by_a_model(office):
    asked, hold = await start(office)
    await office.slack.edit(asked, f"{BOT} Echo 11 years")
    await office.slack.edit(asked, f"{BOT} Echo 12 years")
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert not readings(office)
    assert "11 years" not in text_of(await office.ask("history", asked))
    await office.ask("thanks", asked)
    assert "Alice: Echo 12 years" in office.model.requests[-1].text


async def test_history_shows_an_edit_that_only_adds_words(office):
    asked, hold = await start(office)
    await office.slack.edit(asked, f"{asked['text']} exactly")
    hold.release()
    await answers(office, asked)
    assert "made an edit" in text_of(await office.ask("history", asked))


@slow
async def test_an_edit_that_changes_no_word_changes_nothing(office):
    asked, hold = await start(office)
    for text in (asked["text"], f"Echo  10 years {BOT}"):
        await office.slack.edit(asked, text)
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 10 years"]
    assert len(office.model.requests) == 1


@slow
async def test_an_edit_of_a_correction_steers_too(office):
    asked, hold = await start(office)
    await taken(office, correction := await office.say("I meant 12, not 10", asked))
    await office.slack.edit(correction, "I meant 13, not 12")
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 13 years"]


@slow
async def test_an_edit_after_the_answer_is_only_kept_for_retry(office):
    asked = await office.mention("Echo 10 years")
    await office.idle()
    await office.slack.edit(asked, f"{BOT} Echo 12 years")
    assert await answers(office, asked) == ["You said: Echo 10 years"]
    assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))


@slow
async def test_an_edit_between_storing_and_posting_the_answer_is_a_follow_up(office, monkeypatch):
    deliver = runner.deliver

    async def edit_first(*arguments):
        monkeypatch.setattr(runner, "deliver", deliver)
        await office.slack.edit(asked, f"{BOT} Echo 12 years")
        await deliver(*arguments)

    monkeypatch.setattr(runner, "deliver", edit_first)
    asked, hold = await start(office)
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 10 years", "You said: Echo 12 years"]


@slow
async def test_an_edit_of_a_paused_question_replaces_its_card(office_with):
    office = await office_with(approve_tools="multiply")
    asked = await office.mention("Multiply 2 and 3")
    card = await office.reply_to(asked)
    await office.idle()
    await office.slack.edit(asked, f"{BOT} Multiply 2 and 4")
    assert "The tool said: 8" in text_of(await office.press(await office.reply_to(card), "Approve"))
    await office.shows(card, "Not approved")


@slow
async def test_deleting_a_question_ends_its_edit_too(office):
    first, hold = await start(office, send=lambda text: office.mention(text, user="UBOB"))
    asked = await office.mention("Echo 5 days", first)
    await office.slack.edit(asked, f"{BOT} Echo 6 days")
    await office.slack.delete(asked)
    hold.release()
    assert await answers(office, first) == ["You said: Echo 10 years"]


@slow
@pytest.mark.parametrize("settings", [{"llm_provider": "none"}, {"llm_small": True}])
async def test_without_a_capable_model_only_an_edit_steers(office_with, monkeypatch, settings):
    office, ask, gate = await office_with(**settings), Conversation.ask, asyncio.Event()

    async def ask_later(*arguments):
        await gate.wait()
        return await ask(*arguments)

    monkeypatch.setattr(Conversation, "ask", ask_later)
    office.model.asides.clear()
    office.model.respond = lambda request: {"kind": "chat", "text": "Noted.", "expression": ""}
    asked = await office.mention("2 * 10")
    await office.say("I meant 11, not 10", asked)
    await office.slack.edit(asked, f"{BOT} 2 * 12")
    gate.set()
    first, _ = await answers(office, asked)
    assert "24" in first
    assert not readings(office)


@slow
@pytest.mark.parametrize("point", ["unread", "reading", "accepted", "running"])
async def test_a_correction_survives_a_restart_at_each_point(
    office_with, storage, monkeypatch, point
):
    office = await office_with(**storage)
    asked, hold = await start(office)
    with monkeypatch.context() as patch:
        if point == "unread":
            patch.setattr(Offers, "to", lambda *_: asyncio.Future())
        later = hold_first(office, lambda r: point == "reading" or r.schema != "Rereading")
        correction = await office.say("I meant 12, not 10", asked)
        if point in ("accepted", "running"):
            await taken(office, correction)
        if point == "running":
            hold.release()
        if point in ("reading", "running"):
            await later.reached.wait()
        await office.stop()
    office.model.respond = listener
    await office.start()
    assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert text_of(await office.ask("history", asked)).count("the question became") == 1


@slow
async def test_one_worker_takes_the_correction_and_another_outlives_a_kill(
    office_with, postgres, tmp_path
):
    office = await office_with(start=False, http=True, database_url=postgres.new_database())
    async with Worker(office.settings, tmp_path / "log") as first:
        office.slack.deliver_to(f"{first.url}/slack/events")
        asked, hold = await start(office)
        await office.start()  # from here on, events go to this one
        await taken(office, await office.say("I meant 12, not 10", asked))
        corrected = hold_first(office)
        hold.release()
        await corrected.reached.wait()
        await first.kill()
    await office.say("I meant months, not years", asked)
    await office.reply_to(asked, timeout=30)
    assert await answers(office, asked) == ["You said: Echo 12 months"]


@pytest.mark.parametrize("channel", ["CGENERAL", pytest.param("DALICE", marks=slow)])
async def test_a_plain_turn_pays_nothing_for_steering(office, channel):
    statements, database = [], office.bot.engine.context.database.sync_engine
    event.listen(database, "before_cursor_execute", lambda *call: statements.append(call[2]))
    await office.ask("Echo this", channel=channel)
    await office.idle()
    assert statements
    assert not [s for s in statements if re.search(r"(FROM|INTO|UPDATE) offers|SET offers", s)]
    assert len(office.model.requests) == 1
