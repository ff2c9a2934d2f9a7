"""Which messages are for the bot, and which only ask for help."""

import asyncio

from bot.sandbox.reading import text_of
from bot.turns.handlers import new_threads
from tests.bot.office import BOT


async def test_other_bots_and_other_peoples_talk_cost_nothing(office):
    first = await office.slack.say_as_bot(f"{BOT} hello", "BOTHER")
    for number in range(200):
        await office.say(f"chatter {number}", first if number % 2 else None)
    await office.idle()
    assert not office.model.requests
    assert not [m for m in office.slack.messages() if m.get("user") == office.slack.bot_user_id]


async def test_who_may_follow_up_without_a_mention(office):
    answer = await office.ask("hello")
    await office.reply_to(await office.say("broadcast", answer, subtype="thread_broadcast"))
    await office.say("<@UBOB> can you check?", answer)
    await office.say("looks right", answer, user="UBOB")
    ignored = await office.say("thanks", answer)
    await office.idle()
    assert len(office.model.requests) == 2
    assert not office.replies(ignored)

    await office.ask("back to you", answer)
    assert "You said: more" in text_of(await office.reply_to(await office.say("more", answer)))


async def test_help_by_word_by_bare_mention_and_by_command(office):
    for text in (f"{BOT} HELP", BOT):
        asked = await office.say(text)
        assert "/research" in text_of(await office.reply_to(asked))
    await office.slack.command("/footnote", "help")
    await office.whisper("/research")
    await asyncio.sleep(0.05)
    assert len(office.replies(asked)) == 1
    assert not office.model.requests


async def test_a_reply_that_comes_while_its_thread_opens_is_answered_second(office, monkeypatch):
    submit, may_open = new_threads.submit, asyncio.Event()

    async def late_submit(*arguments):
        await may_open.wait()
        return await submit(*arguments)

    monkeypatch.setattr(new_threads, "submit", late_submit)
    opening = await office.research("quick How many inhabitants has Oslo?")
    await office.say("thanks", opening)
    await asyncio.sleep(0.15)
    may_open.set()
    await office.slack.until(lambda: len(office.replies(opening)) == 2)
    first, second = map(text_of, office.replies(opening))
    assert "717,710" in first
    assert "You said: thanks" in second
