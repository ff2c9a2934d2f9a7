"""Many watches fall due at once: people go first, and every watch still runs."""

import asyncio
import time

import pytest

from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.sandbox.reading import text_of
from bot.slack.api import Share
from bot.slack.rate_limit import RateLimiter
from bot.store.watches import Watch
from bot.turns import runner
from bot.turns.handlers.new_threads import run_due_watches
from graphs.resources.priority import background
from tests.bot.office import colleague
from tests.servers.model import Hold, Refuse

DAILY = Schedule(every="daily", timezone="UTC")
QUESTION = "How many inhabitants has Oslo?"


async def add_due_watches(office, count):
    """Return the posts that they hang from, each in a channel of its own."""
    posts = []
    for number in range(count):
        office.slack.add_channel(channel := f"CW{number}")
        posts.append(post := await office.say("A watch.", channel=channel))
        thread = Thread(team=office.bot.me.team, channel=channel, ts=post["ts"])
        await office.bot.watches.add(Watch(thread, "UALICE", QUESTION, DAILY, time.time()))
    return posts


async def test_due_watches_leave_places_for_people_and_all_run(office_with, storage):
    office = await office_with(max_running_turns=2, **storage)
    posts, holds = await add_due_watches(office, 3), []
    office.model.respond = lambda request: holds.append(Hold(colleague(request))) or holds[-1]
    await run_due_watches(office.bot, time.time())
    await office.slack.until(lambda: holds)
    assert "4" in text_of(await office.ask("2+2"))
    waiting = await office.ask("3+3", posts[-1])
    assert "6" in text_of(waiting)

    office.model.respond = colleague
    for hold in holds:
        hold.release()
    for post in (*posts[:-1], waiting):
        assert "717,710" in text_of(await office.reply_to(post))


async def test_a_running_watch_stops_giving_way_once_a_person_waits_for_it(office, monkeypatch):
    monkeypatch.setattr(runner, "WAITER_POLL_SECONDS", 0.05)
    (post,) = await add_due_watches(office, 1)
    pace = office.bot.slack.pace("chat.postMessage", post["channel"])
    monkeypatch.setattr(pace, "reserve", lambda: False)
    await run_due_watches(office.bot, time.time())
    await office.mention("2+2", post)
    await office.idle()
    digest, answer = office.replies(post)
    assert ("717,710" in text_of(digest), "4" in text_of(answer)) == (True, True)


@pytest.mark.parametrize(("by_people", "left"), [(0, 25), (5, 20), (45, 10)])
def test_background_calls_take_what_people_leave_of_half_the_limit(by_people, left):
    pace = RateLimiter(per_minute=1, burst=10)
    for _ in range(by_people):
        pace.spend()
    with background():
        assert sum(pace.reserve() for _ in range(50)) == left
    assert sum(pace.reserve() for _ in range(50)) == max(0, 10 - by_people)


async def test_a_background_read_outwaits_the_limit_at_which_a_person_gives_up(office):
    slack, share = office.bot.slack, Share(40, seconds=0)
    slack.pace("conversations.history").close_for(0.3)
    assert await slack.call_within(share, "conversations.history", channel="CGENERAL") is None
    with background():
        assert (await slack.call_within(share, "conversations.history", channel="CGENERAL"))["ok"]


@pytest.mark.slow
async def test_background_work_outwaits_the_models_rate_limit(office_with):
    office = await office_with(llm_retries=1)
    office.model.script(*[Refuse(429, "Slow down.")] * 2, "For Ann.", "For the job.")
    models = office.bot.engine.context.models
    with background():
        job = asyncio.create_task(models.chat(["A row"]))
    await office.slack.until(lambda: len(office.model.requests) == 2)
    assert (await models.chat(["A question"])).text == "For Ann."
    assert (await job).text == "For the job."
