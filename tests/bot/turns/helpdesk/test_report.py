"""The report that an owner gets by command, on Home and each week."""

import asyncio
import time

from bot.domain.thread import Thread
from bot.sandbox.reading import buttons_of, text_of
from bot.turns.helpdesk.reports import WEEKLY, start_weekly_reports
from tests.bot.turns.helpdesk.desk import (
    HELP,
    MEALS,
    NEW,
    PARK,
    PARKING,
    answer_to,
    approve,
    correct,
    dm_with,
    dms,
    post,
)

WEEK = 7 * 86_400


async def report(desk, user="UALICE"):
    await desk.idle()
    before = len(desk.slack.ephemerals(user))
    await desk.slack.command("/footnote", "report", user=user)
    return (await desk.slack.until(lambda: desk.slack.ephemerals(user)[before:]))[-1]


async def add_question(desk, at, channel=HELP, **values):
    thread = Thread(team=desk.bot.me.team, channel=channel, ts=f"{at:.6f}")
    await desk.bot.help_questions.open(thread, "UBOB")
    await desk.bot.help_questions.set(thread, **{"outcome": "answered", "theme": "Pay"} | values)
    return thread


async def test_it_shows_the_week_with_links_and_a_way_to_write_what_is_missing(desk):
    await desk.slack.click(await answer_to(desk, MEALS), "That solved it", "UBOB")
    await correct(desk, wrong := await answer_to(desk, MEALS))
    await approve(desk)
    await answer_to(desk, PARKING)
    await post(desk, "Cake in the kitchen!")
    private = await desk.dm("What is the meal allowance for my secret trip?", user="UBOB")
    await desk.slack.click(private, "👎", "UBOB")

    shown = await report(desk)
    text = text_of(shown)
    for words in ("3 questions", "3 ███▒▒▒░░░", "1 solved", "1 handed over", "Office (3)", NEW):
        assert words in text
    lines = [line for line in text.splitlines() if line.startswith(("•", "`█", "`▒", "`░"))]
    assert len(lines) == 7
    assert all(f"/archives/{HELP}/p" in line for line in lines)
    assert wrong["thread_ts"].replace(".", "") in next(x for x in lines if "Travel policy" in x)
    assert "DBOB" not in str(shown)
    assert "secret" not in text

    await desk.slack.open_home("UALICE")
    await desk.slack.until(lambda: "Office (3)" in text_of(desk.slack.home("UALICE")))
    form = await desk.open(shown, "Write the answer")
    assert PARKING in str(form)
    await desk.slack.submit(form, {"answer": PARK})
    await dm_with(desk, PARK)
    assert "A draft waits for approval" in text_of(await report(desk))
    await approve(desk)
    assert PARKING not in text_of(await report(desk))


async def test_only_an_owner_sees_it_and_only_for_channels_that_they_own_and_may_read(desk_with):
    desk = await desk_with(help_channels=f"{HELP}:UALICE,CHR:UCAROL,CHR:UALICE", approvers="UBOB")
    desk.slack.add_channel("CHR", members=("UCAROL",), private=True)
    await add_question(desk, time.time() - 1, theme="Printers")
    await add_question(desk, time.time() - 1, "CHR", theme="Dismissals")
    seen = {user: text_of(await report(desk, user)) for user in ("UALICE", "UCAROL", "UBOB")}
    assert [("Printers" in text, "Dismissals" in text) for text in seen.values()] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert "for the owners" in seen["UBOB"]


async def test_a_busy_week_fits_and_see_all_has_every_thread(desk):
    threads = [
        await add_question(
            desk,
            time.time() - 1 - number * 600,
            outcome="unanswered",
            summary=f"<!channel> {number} {'&' * 280}",
            theme=f"Theme {number % 7}",
        )
        for number in range(90)
    ]
    await add_question(desk, time.time() - WEEK - 1, theme="Last week")
    shown = await report(desk)
    assert "90 questions" in text_of(shown)
    assert "<!channel>" not in str(shown)
    pages = [await desk.open(shown, "See all")]
    while "Next" in buttons_of(pages[-1]):
        pages.append(await desk.open(pages[-1], "Next"))
    assert all(str(pages).count(desk.bot.me.link(thread)) == 3 for thread in threads)
    assert "Last week" not in str(pages)


async def test_the_weekly_dm_comes_once_and_not_for_an_empty_week(desk_with, storage):
    desk = await desk_with(**storage)
    await add_question(desk, now := time.time())
    await start_weekly_reports(desk.bot, now)
    monday = await desk.bot.cursors.get("report/UALICE")
    await add_question(desk, monday - 86_400, theme="Printers")
    await start_weekly_reports(desk.bot, monday - 60)
    await desk.idle()
    assert not dms(desk)

    await asyncio.gather(*(start_weekly_reports(desk.bot, monday + late) for late in (0, 60)))
    assert "Printers" in text_of(await dm_with(desk, WEEKLY))
    await desk.bot.cursors.set("report/UALICE", monday)  # as if it was killed before noting it
    await desk.restart()
    for moment in (monday + 86_400, monday + 2 * WEEK):
        await start_weekly_reports(desk.bot, moment)
        await desk.idle()
    assert len(dms(desk)) == 1
