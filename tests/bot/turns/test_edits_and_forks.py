"""The second edit, the second person and the fork of a correction."""

import pytest

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.listeners.test_history import QUESTION, fork
from tests.bot.office import BOT
from tests.bot.turns.test_steering import answers, start
from tests.servers.model import Refuse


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
