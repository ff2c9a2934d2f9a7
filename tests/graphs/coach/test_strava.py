import asyncio
import time

import pytest
from sqlalchemy import select

from bot.settings import Settings
from bot.store.backend.database import open_database
from graphs.coach.store.tables import strava_links
from graphs.coach.strava.link import StravaLink
from graphs.coach.training.activity import Activity
from graphs.errors import Failure
from tests.servers.strava import StravaServer


@pytest.fixture
async def strava(tmp_path):
    async with StravaServer() as server:
        settings = Settings(data_dir=tmp_path, **server.settings)
        async with open_database(settings) as database:
            server.link = lambda person="UALICE": StravaLink(settings, database, person)
            yield server


async def test_sync_is_paged_incremental_and_stops_at_the_rate_limit(strava):
    for day in range(450):
        strava.add(time.time() - (day + 1) * 86_400)
    await (link := strava.link()).connect("good")
    strava.requests_left = 1
    cut_short = await link.sync()
    assert (cut_short.added, cut_short.limited_until > time.time()) == (200, True)
    strava.requests_left = 100
    assert (await link.sync()).added == 0  # it does not ask before the limit resets

    await link.update(limited_until=0)
    assert (await link.sync()).added == 250
    assert strava.lists[-1] > time.time() - 300 * 86_400
    assert await strava.link("UBOB").records.count() == 0


async def test_tokens_are_encrypted_and_refreshed_by_one_caller(strava):
    strava.lifetime = 0
    await (link := strava.link()).connect("good")
    tokens = await asyncio.gather(*(strava.link().tokens() for _ in range(5)))
    assert ({each.access_token for each in tokens}, strava.refreshes) == ({strava.access}, 1)
    async with link.records.database.connect() as connection:
        assert strava.refresh not in str((await connection.execute(select(strava_links))).all())


NOON = int(time.time()) - 86_400
TYPED = Activity("typed:1", "typed", NOON, "run", "", 5100, 1490, 150)


@pytest.mark.parametrize("own", [TYPED, Activity("strava:1", "file", NOON, "other", "", 5000, 9)])
async def test_disconnecting_brings_back_what_a_synced_session_replaced(strava, own):
    strava.add(NOON)
    strava.add(NOON - 5 * 86_400)
    await (link := strava.link()).records.add([own])
    for _ in range(2):
        await link.connect("good")
        assert [(await link.sync()).added for _ in range(2)] == [1, 0]
        assert [each.source for each in await link.records.all_activities()] == ["strava"] * 2
        await link.disconnect()
        assert await link.records.all_activities() == [own]


async def test_disconnecting_does_not_double_a_session_that_a_file_has_since_brought(strava):
    strava.add(NOON)
    await (link := strava.link()).records.log(TYPED, None)
    await link.connect("good")
    await link.sync()
    await link.records.add([recorded := Activity("track:1", "file", NOON, "run", "", 5000, 1500)])
    await link.disconnect()
    assert await link.records.all_activities() == [recorded]


async def test_a_refused_token_is_refreshed_and_a_revoked_link_says_how_to_mend_it(strava):
    strava.add(NOON)
    await (link := strava.link()).connect("good")
    strava.access = "another"
    assert ((await link.sync()).added, strava.refreshes) == (1, 1)

    strava.access = strava.refresh = None
    with pytest.raises(Failure, match="Connect again"):
        await link.sync()
    await link.connect("good")
    strava.add(NOON + 7200)
    assert (await link.sync()).added == 1
