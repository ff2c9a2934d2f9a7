"""`footnote migrate` copies everything, even text that SQLite took and Postgres would refuse."""

import pytest

from bot.domain.kinds import Ask
from bot.domain.thread import Thread
from bot.sandbox.reading import text_of
from bot.settings import Settings
from bot.store.move_to_postgres import move_to_postgres
from bot.turns.intake import submit
from tests.servers.model import Call, Hold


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


async def test_migrate_copies_an_installation_whole(office_with, postgres):
    office = await office_with(approve_tools="multiply")
    office.model.script(Call("remember", fact="we deploy on Fridays"))
    remembered = await office.ask("remember that we deploy on Fridays")
    plan = await office.reply_to(await office.research("deep How many inhabitants has Oslo?"))
    card = await office.ask("Multiply 2 and 3")
    office.model.script(hold := Hold())
    running = await office.mention("hello")
    await hold.reached.wait()
    await office.stop()

    url = postgres.new_database()
    assert (await move_to_postgres(Settings(**office.settings, database_url=url)))["memories"] == 1
    await office.restart(database_url=url)
    assert "You said: hello" in text_of(await office.reply_to(running))
    assert "The tool said: 6" in text_of(await office.press(card, "Approve"))
    assert "717,710" in text_of(await office.press(plan, "Approve"))
    await office.ask("and", remembered)
    assert office.model.requests[-1].text.count("we deploy on Fridays") >= 2
