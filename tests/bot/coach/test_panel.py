"""The coach's panel and cards, and what still works while it is switched off."""

import pytest
from sqlalchemy import select, update

from bot.sandbox.reading import buttons_of, text_of
from bot.store.erasure.forget import forget_person
from bot.store.tables import pauses
from graphs.coach.store.records import TrainingRecords
from tests.graphs.coach.exports import export

PLAN = "make me a plan for a 10k"


@pytest.fixture
async def office(office_with):
    office = await office_with(llm_provider="none")
    await office.dm("", files=[("activities.csv", export())])
    return office


async def test_home_has_the_panel_and_only_the_newest_plan_card(office):
    older, newer = await office.dm(PLAN), await office.dm(PLAN)
    assert "Approve" not in buttons_of(await office.shows(older, "a newer one"))
    assert "Approve" in buttons_of(newer)
    await office.slack.open_home()
    home = await office.slack.until(office.slack.home)
    assert text_of(home).count("Save this plan?") == 1
    assert "36 activities" in text_of(home)

    await office.idle()
    await office.slack.submit(await office.open(home, "Delete everything"))
    await office.slack.until(lambda: "0 activities" in text_of(office.slack.home()))


@pytest.mark.slow
async def test_saving_a_plan_closes_a_card_that_an_earlier_version_left_open(office):
    older, newer = await office.dm(PLAN), await office.dm(PLAN)
    await office.idle()
    async with office.bot.engine.context.database.begin() as connection:
        for row in (await connection.execute(select(pauses))).all():
            del row.waiting["pause"]["topic"]
            as_in_0_1 = {"waiting": row.waiting, "closed_by": None}
            await connection.execute(update(pauses).where(pauses.c.id == row.id).values(as_in_0_1))
        await connection.exec_driver_sql("UPDATE turns SET once = NULL WHERE kind = 'supersede'")
    assert older["thread_ts"] != newer["thread_ts"]
    assert "Saved." in text_of(await office.press(newer, "Approve"))
    await office.idle()
    assert not await office.bot.pauses.open_for("UALICE")


async def test_switched_off_it_still_exports_and_erases(office, monkeypatch):
    await office.slack.command("/footnote", "coach")
    panel = await office.whisper("36 activities")
    await office.restart(footnote_coach=False)
    await office.slack.command("/footnote", "coach")
    await office.whisper("switched off here. Whoever runs Footnote can change FOOTNOTE_COACH")
    await office.slack.open_home()
    assert "coach" not in text_of(await office.slack.until(office.slack.home))
    assert "is in our DM" in text_of(await office.open(panel, "Export"))

    office.slack.fail("upload", status=403)
    assert "let files.slack.com through" in text_of(await office.open(panel, "Export"))

    await forget_person(office.bot.engine, "UALICE")
    assert await TrainingRecords(office.bot.engine.context.database, "UALICE").count() == 0
