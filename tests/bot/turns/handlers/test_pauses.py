"""Buttons that can be trusted."""

import asyncio

import pytest

from bot.sandbox.reading import buttons_of, text_of
from graphs.tools.arithmetic import tools as arithmetic
from tests.servers.model import Call, Hold, Refuse


@pytest.fixture
async def office(office_with):
    return await office_with(approve_tools="multiply,calculate,search")


@pytest.fixture
def runs(monkeypatch):
    """The operands of each multiplication that was really made."""
    made, apply = [], arithmetic._apply
    monkeypatch.setattr(
        arithmetic, "_apply", lambda a, sign, b: made.append((a, b)) or apply(a, sign, b)
    )
    return made


async def test_approve_twice_after_a_restart_runs_once(office, runs):
    card = await office.ask("Multiply 2 and 3")
    assert buttons_of(card) == ["Approve", "Edit", "Reject"]
    assert "a: 2" in text_of(card)
    assert not runs
    await office.restart()

    await asyncio.gather(office.slack.click(card, "Approve"), office.slack.click(card, "Approve"))
    assert "The tool said: 6" in text_of(await office.reply_to(card))
    assert buttons_of(await office.shows(card, "Approved by <@UALICE>")) == []
    await office.whisper("already been decided")
    assert runs == [(2, 3)]


async def test_only_the_asker_or_an_approver_decides(office, runs):
    card = await office.ask("Multiply 2 and 3")
    await office.slack.click(card, "Approve", "UBOB")
    await office.whisper("Only <@UALICE>", "UBOB")
    await office.idle()
    assert not runs

    await office.restart(approvers="UBOB")
    assert "6" in text_of(await office.press(card, "Approve", user="UBOB"))
    await office.shows(card, "Approved by <@UBOB>")


async def test_edit_is_validated_and_the_card_shows_what_ran(office, runs):
    card = await office.ask("Multiply 2 and 3")
    form = await office.open(card, "Edit")
    assert "a" in (await office.slack.submit(form, {"a": "five"}))["errors"]
    await office.slack.submit(form, {"a": "5"})
    assert "5 × 3 = 15" in text_of(await office.reply_to(card))
    assert "a: 5" in text_of(await office.shows(card, "Edited and approved"))
    assert runs == [(5, 3)]


async def test_the_model_sees_the_reason_for_a_rejection(office, runs):
    card = await office.ask("Multiply 2 and 3")
    await office.slack.submit(await office.open(card, "Reject"), {"reason": "too <b>dear</b>"})
    await office.reply_to(card)
    assert "rejected by Alice. Reason: too <b>dear</b>" in office.model.requests[-1].last
    await office.shows(card, "Rejected by <@UALICE>: too &lt;b&gt;")
    assert not runs


async def test_long_arguments_can_all_be_read_before_approval(office):
    expression = "+".join(map(str, range(1000, 2000)))
    office.model.script(Call("calculate", expression=expression))
    card = await office.ask("add them up")
    assert expression in text_of(await office.open(card, "View all"))


async def test_a_new_question_from_the_asker_closes_the_pause(office, runs):
    card = await office.ask("Multiply 2 and 3")
    assert "You said: never mind" in text_of(await office.ask("never mind", card))
    assert "not approved" in office.model.requests[-1].text
    assert buttons_of(await office.shows(card, "Not approved")) == []

    await office.slack.click(card, "Approve")
    await office.whisper("Nothing was run")
    await office.idle()
    assert not runs


async def test_anyone_elses_question_waits_for_the_decision(office):
    card = await office.ask("Multiply 2 and 3")
    await office.mention("hello", card, user="UBOB")
    await office.whisper("waits", "UBOB")
    assert not office.replies(card)

    await office.slack.click(card, "Approve")
    await office.slack.until(lambda: len(office.replies(card)) == 2)
    assert [m["text"] for m in office.replies(card)] == ["The tool said: 6", "You said: hello"]


async def test_help_history_and_fork_leave_the_pause_standing(office, runs):
    card = await office.ask("Multiply 2 and 3")
    for word in ("help", "History"):
        await office.reply_to(await office.say(word, card))
    branch = await office.new_thread(office.say("fork", card))
    assert buttons_of(await office.reply_to(branch)) == ["Approve", "Edit", "Reject"]
    await office.idle()
    assert "The tool said: 6" in text_of(await office.press(card, "Approve"))
    assert runs == [(2, 3)]


@pytest.mark.parametrize("by", ["button", "word"])
async def test_stop_between_a_call_and_its_result_leaves_the_thread_usable(office_with, by):
    office = await office_with()
    office.model.script(Call("search", query="Oslo"))
    hold = office.web.hold()
    asked = await office.mention("look it up")
    await hold.reached.wait()
    progress = await office.stop_button(asked)
    await office.slack.click(progress, "Stop", "UBOB")
    await office.whisper("Only <@UALICE>", "UBOB")

    await (office.slack.click(progress, "Stop") if by == "button" else office.say("Stop", asked))
    assert "Stopped by <@UALICE>" in text_of(await office.reply_to(asked))
    await office.slack.until(lambda: not office.progress(asked))
    assert "You said: hello" in text_of(await office.ask("hello", asked))
    assert len(office.replies(asked)) == 2
    assert not office.model.refused


async def test_stop_closes_a_pause_and_otherwise_says_that_nothing_ran(office):
    card = await office.ask("Multiply 2 and 3")
    await office.reply_to(await office.say("stop", card))
    assert buttons_of(await office.shows(card, "Stopped by")) == []
    assert "Nothing" in text_of(await office.reply_to(await office.say("stop", card)))


async def test_an_unthreaded_stop_in_a_dm_stops_the_run_above(office):
    office.model.script(hold := Hold())
    asked = await office.say("hello", channel="DALICE")
    await hold.reached.wait()
    await office.say("stop", channel="DALICE")
    assert "Stopped" in text_of(await office.reply_to(asked))


async def test_an_approved_tool_whose_outcome_is_unknown_asks_again(office):
    office.model.script(Call("search", query="Oslo"))
    hold = office.web.hold()
    card = await office.ask("look it up")
    await office.slack.click(card, "Approve")
    await hold.reached.wait()
    await office.restart()

    again = await office.reply_to(card)
    assert "cannot tell whether it ran" in text_of(again)
    assert len(office.web.queries) == 1
    hold.release()
    assert "Oslo" in text_of(await office.press(again, "Approve"))


async def test_a_turn_at_its_cap_offers_continue(office_with):
    office = await office_with(turn_max_model_calls=2)
    office.model.script(*(Call("add", a=n, b=1) for n in range(2)))
    card = await office.ask("count")
    assert "2 model calls" in text_of(card)
    assert "The tool said: 2" in text_of(await office.press(card, "Continue"))


async def test_an_old_retry_leaves_a_later_pause_alone(office):
    card = await office.ask("Multiply 2 and 3")
    office.model.script(Refuse(401))
    failure = await office.press(card, "Approve")
    later = await office.ask("Multiply 4 and 5", card)
    assert "moved on" in text_of(await office.press(failure, "Retry"))
    assert "said: 20" in text_of(await office.press(later, "Approve"))


async def test_arguments_are_shown_as_labelled_text(office):
    office.model.script(Call("calculate", expression="1 + 2\nto: *all*\u202e"))
    card = await office.ask("add them")
    assert "expression:\n1 + 2\nto: *all*\\u202e" in text_of(card)
    assert "{" not in text_of(card)
