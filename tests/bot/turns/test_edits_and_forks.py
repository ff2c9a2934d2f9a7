"""The second edit, the second person and the fork of a correction."""

import pytest

from bot.sandbox.reading import buttons_of, text_of
from graphs.assistant.state import CLOSED
from tests.bot.listeners.test_history import QUESTION, fork, open_step
from tests.bot.office import BOT
from tests.bot.turns.test_steering import answers, hold_first, listener, start, taken
from tests.servers.model import Hold, Refuse


@pytest.fixture
async def careful(office_with):
    return await office_with(approve_tools="multiply", approvers="UBOB")


async def open_cards(office, asked):
    await office.idle()
    waiting = len(await office.bot.pauses.open_for(None))

    def shown():
        return [message for message in office.thread(asked) if "Approve" in buttons_of(message)]

    await office.slack.until(lambda: len(shown()) == waiting)
    return shown()


@pytest.mark.parametrize("edits", [("4", "5", "6"), ("3 now", "3 now please", "7 now please")])
async def test_every_edit_at_a_card_counts(careful, edits):
    asked = await careful.mention("Multiply 2 and 3")
    await open_cards(careful, asked)
    for words in edits:
        await careful.slack.edit(asked, f"{BOT} Multiply 2 and {words}")
        (card,) = await open_cards(careful, asked)
    product = 2 * int(edits[-1].split()[0])
    assert f"The tool said: {product}" in text_of(await careful.press(card, "Approve"))


async def test_retry_runs_the_last_of_several_edits(careful):
    asked = await careful.mention("Multiply 2 and 3")
    await open_cards(careful, asked)
    await careful.slack.edit(asked, f"{BOT} Multiply 2 and 3 please")
    await careful.press(*await open_cards(careful, asked), "Approve")
    await careful.idle()
    await careful.slack.edit(asked, f"{BOT} Multiply 2 and 30, not 3 please")
    card = await careful.ask("retry", asked)
    assert "The tool said: 60" in text_of(await careful.press(card, "Approve"))


async def test_an_approvers_question_waits_for_the_card(careful):
    card = await careful.ask("Multiply 2 and 3")
    await careful.mention("hello", card, user="UBOB")
    await careful.whisper("waits for that", "UBOB")
    assert "The tool said: 6" in text_of(await careful.press(card, "Approve"))
    assert (await answers(careful, card))[-1] == "You said: hello"


@pytest.mark.parametrize("asker", ["UALICE", "UBOB"])
async def test_retrying_for_another_person_closes_no_card(careful, asker):
    careful.model.script(Refuse(401))
    failure = await careful.ask("hello")
    card = await careful.ask("Multiply 2 and 3", failure, user=asker)
    await careful.slack.click(failure, "Retry", "UBOB")
    await careful.whisper("waits for that", "UBOB")
    assert "The tool said: 6" in text_of(await careful.press(card, "Approve", user=asker))
    assert (await answers(careful, card))[-1] == "You said: hello"


async def test_a_fork_with_another_question_for_research_names_that_question(office):
    answer = await office.ask(QUESTION)
    opening = await fork(
        office, answer, "think", **{"research: question": "When was Bergen founded?"}
    )
    assert "Bergen" in text_of(opening)
    assert "Oslo" not in text_of(opening)
    forked = await office.reply_to(opening)
    assert "1070" in text_of(forked)
    assert "(here)* · edited by Alice\nWhen was Bergen" in text_of(
        await office.open(forked, "History")
    )
    await office.ask("thanks", forked)
    assert QUESTION not in office.model.requests[-1].text


async def test_a_fork_of_a_corrected_question_does_not_name_the_correction(office):
    asked, hold = await start(office)
    await office.say("I meant 12, not 10", asked)
    await office.shows(await office.stop_button(asked), "Changing course")
    hold.release()
    history = await office.open(await office.reply_to(asked), "History")
    form = await office.open(await office.open(history, "Open", nth=-2), "Edit and fork")
    opening = await office.new_thread(office.slack.submit(form, {"question": "Echo 5 days"}))
    forked = text_of(await office.reply_to(opening))
    assert "You said: Echo 5 days" in forked
    assert "corrected" not in forked


async def test_history_names_the_question_of_a_run_that_is_longer_than_a_page(office, monkeypatch):
    monkeypatch.setattr("bot.views.history.MOST_STEPS", 3)
    history = await office.open(await office.ask(QUESTION), "History")
    assert f"In the middle of: {QUESTION}" in text_of(history)


async def test_both_cards_tell_of_a_call_that_a_fork_has_copied(careful):
    card = await careful.ask("Multiply 2 and 3")
    branch = await careful.new_thread(careful.mention("fork", card, user="UBOB"))
    copy = await careful.reply_to(branch)
    assert "same call waits for <@UALICE>" in text_of(copy)
    await careful.press(copy, "Approve", user="UBOB")
    card = await careful.shows(card, "<@UBOB> has approved this same call")
    assert "Reject" in buttons_of(card)
    late = await careful.reply_to(await careful.new_thread(careful.mention("fork", card)))
    assert "<@UBOB> has approved this same call" in text_of(late)
    await careful.press(card, "Approve")
    assert not buttons_of(await careful.shows(card, "Approved by"))


async def test_a_correction_needs_no_mention_after_a_colleagues_remark(office):
    asked, hold = await start(office)
    await office.stop_button(asked)
    await office.say("ten is too few", asked, user="UBOB")
    await office.say("lunch at noon?", asked)
    await taken(office, await office.say("I meant 12, not 10", asked))
    hold.release()
    assert await answers(office, asked) == ["You said: Echo 12 years"]
    assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))


@pytest.mark.parametrize("remark", [False, True])
async def test_a_correction_at_a_plan_card_makes_a_new_plan(office, remark):
    office.model.asides.pop("Rereading")
    office.model.respond = listener
    asked = await office.research(f"deep {QUESTION}")
    card = await office.reply_to(asked)
    if remark:
        await office.say("wrong city", asked, user="UBOB")
        await office.say("is it?", asked)
        assert len(await open_cards(office, asked)) == 1
    await office.say("I meant Bergen, not Oslo", asked)
    await office.shows(card, "changed the question")
    (plan,) = await open_cards(office, asked)
    assert "Bergen" in text_of(plan)
    assert "Oslo" not in text_of(plan)
    await office.mention("stop", asked)
    await office.idle()
    assert "Bergen" in text_of(await office.ask("retry", asked))


async def test_a_stopped_request_is_not_shown_as_open(office):
    asked, _ = await start(office, "Delete the staging database")
    await office.ask("stop", asked)
    await office.ask("hello", asked, user="UBOB")
    assert f"Delete the staging database\n{CLOSED}" in office.model.requests[-1].text
    await office.ask("again", asked, user="UBOB")
    assert office.model.requests[-1].text.count(CLOSED) == 1


async def test_a_question_that_is_changed_on_its_card_is_the_one_that_the_thread_names(office_with):
    office = await office_with(approve_tools="research", approvers="UBOB")
    card, changed = await office.ask(QUESTION), "When was Bergen founded?"
    await office.slack.submit(await office.open(card, "Edit", "UBOB"), {"question": changed})
    answer = await office.reply_to(card)
    assert changed in text_of(await office.new_thread(office.mention("fork", card)))
    await office.idle()
    step = await open_step(office, answer, "research/write")
    replay = await office.new_thread(office.slack.click(step, "Replay"))
    assert changed in text_of(replay)
    assert changed in text_of(again := await office.reply_to(replay))
    assert "1070" in text_of(await office.press(again, "Approve"))
    for thread, editor in ((answer, "Bob"), (replay, "Alice")):
        await office.ask("thanks", thread)
        assert f"{editor}: {changed}" in office.model.requests[-1].text
    assert not any(QUESTION in request.text for request in office.model.requests[1:])


async def test_a_plan_that_is_corrected_twice_is_still_a_plan(office):
    office.model.asides.pop("Rereading")
    office.model.respond = listener
    asked = await office.research(f"deep {QUESTION}")
    await office.reply_to(asked)
    for new, old in (("Bergen", "Oslo"), ("Molde", "Bergen")):
        plan = await office.reply_to(await office.say(f"I meant {new}, not {old}", asked))
        assert f"inhabitants has {new}" in text_of(plan)
        assert "Approve" in buttons_of(plan)


async def test_retry_reads_a_correction_after_a_remark_that_was_stopped_unread(office):
    asked, _ = await start(office)
    await office.stop_button(asked)
    await office.say("ten is too few", asked, user="UBOB")
    office.model.script(reading := Hold({}))
    await office.say("I meant 12, not 10", asked)
    await reading.reached.wait()
    await office.ask("stop", asked)
    await office.idle()
    assert "You said: Echo 12 years" in text_of(await office.ask("retry", asked))


async def test_retry_runs_a_correction_at_a_card_that_followed_a_remark_and_was_stopped(careful):
    card = await careful.ask("Multiply 2 and 3")
    await careful.say("that is too few", card, user="UBOB")
    hold = hold_first(careful, lambda request: request.schema != "Rereading")
    await careful.say("I meant 7, not 3", card)
    await hold.reached.wait()
    await careful.ask("stop", card)
    await careful.idle()
    assert "b: 7" in text_of(await careful.ask("retry", card))


async def test_a_card_says_that_its_own_question_was_edited(careful):
    asked = await careful.mention("Multiply 2 and 21")
    for number in (22, 23):
        (card,) = await open_cards(careful, asked)
        await careful.slack.edit(asked, f"{BOT} Multiply 2 and {number}")
        await careful.shows(card, "the question")


@pytest.mark.parametrize("words", ["stop", "hello"])
async def test_a_copy_stops_warning_once_the_original_is_closed(careful, words):
    card = await careful.ask("Multiply 2 and 3")
    copy = await careful.reply_to(await careful.new_thread(careful.mention("fork", card)))
    assert "same call waits" in text_of(copy)
    await careful.ask(words, card)
    await careful.slack.until(lambda: "same call" not in text_of(careful.thread(copy)[-1]))


@pytest.mark.parametrize("words", ["90 and not 30", "90"])
async def test_an_edit_counts_after_the_question_was_corrected_at_its_card(careful, words):
    careful.model.asides.pop("Rereading")
    careful.model.respond = listener
    asked = await careful.mention("Multiply 2 and 30")
    await open_cards(careful, asked)
    for new, old in ((70, 30), (80, 70)):
        await careful.reply_to(await careful.say(f"I meant {new}, not {old}", asked))
    await careful.slack.edit(asked, f"{BOT} Multiply 2 and {words}")
    (card,) = await open_cards(careful, asked)
    assert "b: 90" in text_of(card)
