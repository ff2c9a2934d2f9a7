"""Text that SQLite took and Postgres would refuse."""

import pytest

from bot.domain.kinds import Ask
from bot.domain.thread import Thread
from bot.sandbox.reading import text_of
from bot.settings import Settings
from bot.store.moving import move_to_postgres
from bot.turns.intake import submit


@pytest.mark.slow
async def test_migrate_copies_a_question_that_was_stored_with_nul(office, postgres):
    asked = await office.say("a question", deliver=False)
    thread = Thread(team=office.slack.team_id, channel="CGENERAL", ts=asked["ts"])
    text = "How many in\0habitants has Oslo?"
    await submit(office.bot, Ask(thread=thread, user="UALICE", at=asked["ts"], text=text))
    answer = await office.reply_to(asked)
    await office.idle()
    await office.stop()

    url = postgres.new_database()
    await move_to_postgres(Settings(**office.settings, database_url=url))
    await office.restart(database_url=url)
    assert "You said: and" in text_of(await office.ask("and", answer))
    assert "habitants has Oslo?" in office.model.requests[-1].text
