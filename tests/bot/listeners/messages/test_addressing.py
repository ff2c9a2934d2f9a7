"""Which messages are for the bot, and which only ask for help."""

import asyncio

from bot.sandbox.reading import text_of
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
