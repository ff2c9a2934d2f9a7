"""Each request stays with its person and its question, also on the second try."""

import asyncio

import pytest

from bot.listeners import commands
from bot.sandbox.reading import buttons_of, text_of
from bot.slack.api import SlackApi
from bot.turns.handlers import forks
from graphs.assistant.conversation import Conversation
from graphs.errors import Failure
from graphs.timeline.stamps import StampingSaver
from tests.bot.office import colleague
from tests.graphs.research.script import step_of
from tests.servers.model import Call, Hold, Refuse

QUESTION = "How many inhabitants has Oslo?"
slow = pytest.mark.slow


@pytest.fixture
async def office(office_with):
    return await office_with(approve_tools="multiply")


async def hold_up(office, text="first", under=None, reply="You said: first", **details):
    """Ask, and return the message and the `Hold` at which its model call stands."""
    office.model.script(hold := Hold(reply))
    asked = await office.mention(text, under, **details)
    await hold.reached.wait()
    return asked, hold


async def texts_after(office, message, count):
    await office.slack.until(lambda: len(office.replies(message)) >= count)
    await office.idle()
    return [text_of(reply) for reply in office.replies(message)]


def fail_once(monkeypatch, owner, name, *, after=False):
    real = getattr(owner, name)

    async def failing(*arguments, **options):
        monkeypatch.setattr(owner, name, real)
        if after:
            await real(*arguments, **options)
        raise Failure("It broke.")

    monkeypatch.setattr(owner, name, failing)


def slow_posts(monkeypatch, seconds):
    once = SlackApi.once

    async def late(self, method, **arguments):
        await asyncio.sleep(seconds if method == "chat.postMessage" else 0)
        return await once(self, method, **arguments)

    monkeypatch.setattr(SlackApi, "once", late)


async def test_retry_runs_ones_own_latest_request(office):
    asked, _ = await hold_up(office, "hers")
    await office.mention("his", asked, user="UBOB")
    await office.say("stop", asked)
    await texts_after(office, asked, 2)
    for _ in range(2):
        assert "You said: hers" in text_of(await office.ask("retry", asked))
    assert "You said: his" in text_of(await office.ask("retry", asked, user="UBOB"))


async def test_retry_of_a_run_that_ended_between_a_step_and_its_checkpoint(office, monkeypatch):
    reached, put = asyncio.Event(), StampingSaver.aput

    async def never_saved(self, config, checkpoint, metadata, versions):
        if metadata["step"] == 1 and not reached.is_set():
            reached.set()
            raise Failure("It broke.")
        return await put(self, config, checkpoint, metadata, versions)

    monkeypatch.setattr(StampingSaver, "aput", never_saved)
    failure = await office.ask("hello")
    assert "You said: hello" in text_of(await office.ask("retry", failure))
    assert "You said: next" in text_of(await office.ask("next", failure))


async def test_retry_finds_a_question_that_never_reached_the_graph(office, monkeypatch):
    answer = await office.ask("earlier")
    fail_once(monkeypatch, Conversation, "ask")
    failure = await office.ask("later", answer)
    assert "You said: later" in text_of(await office.ask("retry", answer))
    assert buttons_of(await office.shows(failure, "Retried by")) == []
    assert "no question to retry" in text_of(await office.ask("retry", answer, user="UBOB"))


@slow
@pytest.mark.parametrize("by", ["button", "word"])
@pytest.mark.parametrize("where", ["opening", "copying"])
async def test_retry_on_a_failed_fork_makes_the_fork(office, monkeypatch, where, by):
    async def retry(failure):
        await (
            office.slack.click(failure, "Retry") if by == "button" else office.ask("retry", failure)
        )

    answer = await office.ask("hello")
    if where == "opening":
        fail_once(monkeypatch, forks, "latest")
        failure = await office.ask("fork", answer)
        branch = await office.new_thread(retry(failure))
        ready = await office.reply_to(branch)
    else:
        fail_once(monkeypatch, Conversation, "branch_from", after=True)
        failure = await office.reply_to(await office.new_thread(office.say("fork", answer)))
        await retry(failure)
        ready = await office.reply_to(failure)
    assert "This branch knows" in text_of(ready)
    assert len(office.model.requests) == 1


async def test_anothers_retry_leaves_the_approval_with_the_asker(office):
    office.model.script(Refuse(401), Refuse(401))
    failure = await office.ask("Multiply 2 and 3")
    failure = await office.press(failure, "Retry", user="UBOB")
    card = await office.press(failure, "Retry", user="UBOB")
    assert "Waiting for <@UALICE>" in text_of(card)
    await office.slack.click(card, "Approve", "UBOB")
    await office.whisper("Only <@UALICE>", "UBOB")
    assert "The tool said: 6" in text_of(await office.press(card, "Approve"))


async def test_a_question_sent_before_the_card_waits_for_it(office):
    asked, hold = await hold_up(office, reply=Call("multiply", a=2, b=3))
    await office.mention("second", asked)
    hold.release()
    card = await office.reply_to(asked)
    await office.whisper("waits")
    await office.slack.click(card, "Approve")
    result, second = await texts_after(office, card, 2)
    assert ("The tool said: 6" in result, "You said: second" in second) == (True, True)


@slow
async def test_a_question_sent_after_the_card_overtakes_it_but_keeps_its_place(office):
    asked, hold = await hold_up(office, reply=Call("multiply", a=2, b=3))
    await office.mention("second", asked)
    hold.release()
    card = await office.reply_to(asked)
    await office.whisper("waits")
    await office.mention("third", asked)
    second, third = await texts_after(office, card, 2)
    assert ("You said: second" in second, "You said: third" in third) == (True, True)
    await office.shows(card, "Not approved")


@slow
async def test_deep_research_survives_a_question_sent_on_its_way_to_continue(office_with):
    office = await office_with(research_deep_rounds=1)
    gap = Hold({"sufficient": False, "gap": "more", "queries": ["port"]})
    office.model.respond = lambda r: gap if step_of(r) == "reflect" else colleague(r)
    plan = await office.reply_to(await office.research(f"deep {QUESTION}"))
    await office.slack.click(plan, "Approve")
    await gap.reached.wait()
    await office.mention("second", plan)
    gap.release()
    more = await office.reply_to(plan)
    await office.whisper("waits")
    assert "717,710" in text_of(await office.press(more, "Answer now"))


@pytest.mark.parametrize("word", ["help", pytest.param("history", marks=slow)])
async def test_a_word_is_answered_once_when_posts_are_slow(office, monkeypatch, word):
    slow_posts(monkeypatch, 0.2)
    asked = await office.mention(word, deliver=False)
    kinds = ("message", "app_mention", "message")
    await asyncio.gather(*(office.slack.send_event(asked | {"type": kind}) for kind in kinds))
    await office.reply_to(asked)
    await asyncio.sleep(0.3)
    assert len(office.replies(asked)) == 1


async def test_a_second_click_on_approve_is_told_the_truth(office_with):
    office = await office_with(approve_tools="multiply", approvers="UBOB")
    card = await office.ask("Multiply 2 and 3")
    await asyncio.gather(*(office.slack.click(card, "Approve") for _ in range(2)))
    await office.whisper("you approved it")
    await office.reply_to(card)
    await office.slack.click(card, "Approve", "UBOB")
    await office.whisper("someone else approved it", "UBOB")
    assert not any("Nothing was run" in text_of(note) for note in office.slack.ephemerals())


@slow
async def test_a_double_click_on_research_or_check_this_runs_once(office, monkeypatch):

    await office.slack.command("/research")
    form = await office.slack.until(office.slack.modal)
    entered = {"question": QUESTION, "effort": "quick"}
    await asyncio.gather(*(office.slack.submit(form, entered) for _ in range(2)))
    await office.idle()
    assert sum("asked for" in text_of(message) for message in office.slack.messages()) == 1

    claim = await office.say("Oslo has 900,000 inhabitants", user="UBOB")
    await asyncio.gather(*(office.slack.shortcut("check_this", claim) for _ in range(2)))
    assert len(await texts_after(office, claim, 2)) == 2
    monkeypatch.setattr(commands, "DOUBLE_CLICK_SECONDS", 0)
    await office.slack.shortcut("check_this", claim)
    assert len(await texts_after(office, claim, 4)) == 4


async def test_dig_deeper_digs_after_a_stop_and_not_after_an_answer(office):
    answer = await office.reply_to(await office.research(f"quick {QUESTION}"))
    office.model.script(hold := Hold())
    await office.slack.click(answer, "Dig deeper")
    await hold.reached.wait()
    await office.slack.click(answer, "Dig deeper")
    await office.whisper("already digging")
    assert "digging deeper" in text_of(await office.ask("stop", answer))
    assert "History" in buttons_of(await office.press(answer, "Dig deeper"))
    await office.slack.click(answer, "Dig deeper")
    await office.whisper("already dug")


async def test_each_note_names_what_stop_stopped(office):
    answer = await office.ask("hello")
    step = await office.open(await office.open(answer, "History"), "Open")
    await hold_up(office, "a long one", answer)
    assert "queued" in text_of(await office.open(step, "Replay"))
    await office.say("step on", answer)
    question, replay, stepping = await texts_after(office, await office.say("stop", answer), 3)
    assert "the question “a long one”" in question
    assert "the replay from “" in replay
    assert "“step on”" in stepping


async def test_step_off_at_the_top_of_a_dm_applies_to_the_latest_thread(office):
    answer = await office.dm("1+1")
    on = await office.dm("step on", answer)
    await office.say("step off", channel="DALICE")
    assert "is off" in text_of(await office.reply_to(on))
    assert "**4**" in text_of(await office.dm("2+2", answer))


@slow
async def test_a_word_at_the_top_of_a_dm_counts_once_though_the_latest_thread_changes(office):
    await office.dm("1+1")
    word = await office.say("fork", channel="DALICE")
    await office.idle()
    await office.slack.send_event(word | {"type": "message", "channel_type": "im"}, retry=1)
    await office.idle()
    assert sum("forked this" in text_of(m) for m in office.slack.messages("DALICE")) == 1


async def test_progress_is_closed_when_a_turn_ends_quickly_after_a_restart(office):
    asked, _ = await hold_up(office)
    await office.stop_button(asked)
    await office.restart()
    await office.reply_to(asked)
    await office.slack.until(lambda: not buttons_of(office.progress(asked) or {}))


async def test_a_withdrawn_question_ends_without_a_word_and_its_card_closes(office):
    running, _ = await hold_up(office)
    await office.stop_button(running)
    paused = await office.mention("Multiply 2 and 3")
    card = await office.reply_to(paused)
    for asked in (running, paused):
        await office.slack.delete(asked)
    assert buttons_of(await office.shows(card, "was deleted")) == []
    await office.slack.until(lambda: not office.thread(running))
    await office.idle()
    assert (office.replies(running), len(office.replies(paused))) == ([], 1)
