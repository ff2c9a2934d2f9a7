"""The access rules over every kind of asker, source and destination, through the real client."""

import itertools

import pytest

from bot.domain.thread import Thread
from bot.slack.channels.access import CLOSED, Access
from bot.slack.channels.reader import REFUSED
from bot.slack.rate_limit import RateLimiter
from graphs.context import Channel
from graphs.errors import Failure
from graphs.sources.channels import reads
from tests.bot.slack.channels.company import link_to, write

ASKERS = {
    "member": "UALICE",
    "guest": "UGUEST",
    "single-channel guest": "USINGLE",
    "outsider": "UOUTSIDER",
    "stranger": "USTRANGER",
    "deactivated": "ULEFT",
    "unknown": "UNOBODY",
    "workflow": "BWORKFLOW",
}
QUICK = ("member", "guest")
EVERYONE = list(ASKERS.values())
SOURCES = {
    "public": {"members": EVERYONE},
    "public, not joined by the asker": {"members": ["UBOB"]},
    "public, shared": {"members": EVERYONE, "ext_shared": True},
    "public, without the bot": {"members": EVERYONE, "bot_is_member": False},
    "private": {"members": EVERYONE, "private": True},
    "private, without the asker": {"members": ["UBOB"], "private": True},
    "private, without the bot": {"members": EVERYONE, "private": True, "bot_is_member": False},
    "group DM": {"members": EVERYONE, "group_dm": True},
}
DESTINATIONS = {
    "public": {},
    "private": {"private": True},
    "group DM": {"group_dm": True},
    "with a deactivated person": {"members": ["UALICE", "ULEFT"]},
    "with a guest": {"members": ["UALICE", "UGUEST"]},
    "with a single-channel guest": {"members": ["UALICE", "USINGLE"]},
    "with someone unknown": {"members": ["UALICE", "UNOBODY"]},
    "private, with a guest": {"members": ["UALICE", "UGUEST"], "private": True},
    "group DM, with an outsider": {"members": ["UALICE", "UOUTSIDER"], "group_dm": True},
    "shared": {"ext_shared": True},
    "about to be shared": {},
    "shared with another workspace": {},
}
PUBLIC = ("public", "public, not joined by the asker", "public, shared")
INTERNAL = ("own DM", "public", "private", "group DM", "with a deactivated person")
# Apart from these, a channel can be read only from within itself.
ALLOWED = {
    *itertools.product(["member"], PUBLIC, INTERNAL),
    *itertools.product(["member", "guest", "single-channel guest"], ["private"], ["own DM"]),
}


@pytest.fixture
async def world(company, monkeypatch):
    return unpaced(with_every_channel(company), monkeypatch)


def unpaced(company, monkeypatch):
    monkeypatch.setattr(company.bot.slack, "pace", lambda *_: RateLimiter(60, burst=10))
    return company


def with_every_channel(company):
    slack, company.sources, company.destinations = company.slack, {}, {}
    for ids, prefix, kinds in (
        (company.sources, "CFROM", SOURCES),
        (company.destinations, "CTO", DESTINATIONS),
    ):
        for number, (kind, details) in enumerate(kinds.items()):
            ids[kind] = f"{prefix}{number}"
            slack.add_channel(ids[kind], **details)
    channels = slack.workspace.channels
    channels[company.destinations["about to be shared"]].pending_ext_shared = True
    channels[company.destinations["shared with another workspace"]].org_shared = True
    company.sources |= {"someone else's DM": "DBOB", "missing": "CMISSING"}
    company.said = {id: write(slack, id, "Hello.") for id in company.sources.values()}
    return company


async def thread_in(office, channel, owner, ts="1.000000"):
    thread = Thread(team=office.slack.team_id, channel=channel, ts=ts)
    await office.bot.threads.join(thread, owner, ts)
    return thread


async def places_of(world, user):
    threads = {kind: await thread_in(world, id, user) for kind, id in world.destinations.items()}
    return threads | {
        "own DM": await thread_in(world, f"D{user[1:]}", user),
        "someone else's DM": await thread_in(world, "DCAROL", "UCAROL"),
    }


async def is_let(attempt, refusal=REFUSED):
    """Every refusal has the same words, so that none shows what exists."""
    try:
        await attempt
    except Failure as failure:
        words = str(failure)
    else:
        return True
    assert words == refusal
    return False


def expected(asker):
    return {(source, place) for who, source, place in ALLOWED if who == asker}


@pytest.mark.parametrize(
    "asker", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in ASKERS]
)
async def test_who_may_read_what_where(world, asker):
    user, allowed = ASKERS[asker], {}
    for place, thread in (await places_of(world, user)).items():
        channels = world.bot.channel_reader(thread, user)
        listed = {channel.id for channel in await channels.readable()}
        for source, id in world.sources.items():
            ways = {
                "id": await is_let(channels.find(id)),
                "name": await is_let(channels.find(f"#{id[1:].lower()}")),
                "link": await is_let(channels.linked(link_to(world.slack, world.said[id]))),
                "history": await is_let(channels.history(Channel(id, "#any"), 0, None)),
                "thread": bool(await channels.replies(Channel(id, "#any"), world.said[id]["ts"])),
                "list": id in listed,
                "mention": await channels.is_channel(id[1:].lower()),
            }
            for way, is_allowed in ways.items():
                allowed.setdefault(way, set()).update([(source, place)] * is_allowed)
    assert allowed == dict.fromkeys(ways, expected(asker))


@pytest.mark.slow
@pytest.mark.parametrize("asker", ASKERS)
async def test_what_was_read_is_shown_again_by_the_same_rules(world, asker):
    """This check stands before follow-ups, watches, forks, Evidence and History."""
    user, allowed = ASKERS[asker], set()
    for place, first in (await places_of(world, user)).items():
        owner = (await world.bot.threads.get(first)).owner
        for number, (source, id) in enumerate(world.sources.items(), 2):
            thread = await thread_in(world, first.channel, owner, f"{number}.000000")
            await reads.note(world.bot.engine.context.database, thread.id, id, [])
            if await is_let(Access(world.bot.workspace, thread, user).require_thread(), CLOSED):
                allowed.add((source, place))
    assert allowed == expected(asker)


async def test_anyone_may_read_a_channel_from_within_itself(world):
    for user, (kind, id) in itertools.product(EVERYONE, world.sources.items()):
        if "without the bot" not in kind and kind != "missing":
            channels = world.bot.channel_reader(Thread(team="T", channel=id, ts="1.0"), user)
            page = await channels.history(await channels.find("here"), 0, None)
            assert [message.text for message in page.messages] == ["Hello."]


@pytest.mark.parametrize(
    ("method", "source", "place"),
    [
        ("users.info", "CLAUNCH", "DALICE"),
        ("users.conversations", "CBOARD", "DALICE"),
        ("conversations.members", "CLAUNCH", "CGENERAL"),
    ],
)
async def test_a_fact_that_slack_will_not_give_counts_against(company, method, source, place):
    thread = await thread_in(company, place, "UALICE")
    assert await is_let(company.bot.channel_reader(thread, "UALICE").find(source))
    company.slack.fail(method, "missing_scope", times=None)
    assert not await is_let(company.bot.channel_reader(thread, "UALICE").find(source))


async def test_a_channel_that_is_not_served_is_not_read(company_with):
    company = await company_with(allowed_channels="CGENERAL")
    channels = company.bot.channel_reader(await thread_in(company, "DALICE", "UALICE"), "UALICE")
    assert [channel.name for channel in await channels.readable()] == ["#general"]
    assert not await is_let(channels.find("launch"))


@pytest.mark.slow
@pytest.mark.parametrize("has_guest", [False, True])
async def test_a_large_audience_is_checked_in_a_few_calls(company, has_guest):
    for number in range(1200):
        company.slack.add_user(f"U{number}", f"Person{number}")
    company.slack.workspace.users["U1100"]["is_restricted"] = has_guest
    thread = await thread_in(company, "CGENERAL", "UALICE")
    assert await is_let(company.bot.channel_reader(thread, "UALICE").find("launch")) != has_guest
    assert sum(call.method in ("users.info", "users.list") for call in company.slack.calls) <= 5
