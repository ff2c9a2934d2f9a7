"""The Web API, through the real client."""

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox.reading import text_of
from bot.sandbox.server import LocalSlack
from bot.sandbox.web_api import Rates

DIVIDER = [{"type": "divider"}]


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response


def post(client, channel="CGENERAL", text="x", **more):
    return client.chat_postMessage(channel=channel, text=text, **more)


async def test_tokens_are_checked_for_kind(slack, client):
    assert "chat:write" in (await client.auth_test()).headers["x-oauth-scopes"]
    for call, error in (
        (client.auth_test(token="xoxb-other"), "invalid_auth"),
        (post(client, token=slack.app_token), "not_allowed_token_type"),
        (client.apps_connections_open(app_token=slack.bot_token), "not_allowed_token_type"),
        (client.api_call("chat.nothing"), "unknown_method"),
    ):
        assert (await refusal(call))["error"] == error


async def test_a_missing_scope_is_named():
    async with LocalSlack(scopes=["chat:write", "channels:history"]) as slack:
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        await client.conversations_history(channel="CGENERAL")
        refused = await refusal(client.conversations_history(channel="DALICE"))
        assert (refused["error"], refused["needed"]) == ("missing_scope", "im:history")
        assert (await refusal(client.users_info(user="UBOB")))["needed"] == "users:read"


async def test_the_bot_posts_only_where_it_is(slack, client):
    slack.add_channel("COPEN", bot_is_member=False)
    slack.add_channel("CSECRET", private=True, bot_is_member=False)
    assert (await refusal(post(client, "COPEN")))["error"] == "not_in_channel"
    assert (await refusal(post(client, "CSECRET")))["error"] == "channel_not_found"
    await client.conversations_join(channel="COPEN")
    await post(client, "COPEN")
    slack.archive("COPEN")
    assert (await refusal(post(client, "COPEN")))["error"] == "is_archived"
    assert (await post(client, "UBOB"))["channel"] == "DBOB"


async def test_an_update_keeps_blocks_and_metadata_unless_they_are_sent(slack, client):
    metadata = {"event_type": "answer", "event_payload": {"key": "1"}}
    ts = (await post(client, blocks=DIVIDER, metadata=metadata))["ts"]

    await client.chat_update(channel="CGENERAL", ts=ts, text="new")
    assert slack.messages()[0]["blocks"]
    await client.chat_update(channel="CGENERAL", ts=ts, text="new", blocks=[])
    assert text_of(slack.messages()[0]) == "new"

    for wanted in (True, False):
        read = await client.conversations_history(channel="CGENERAL", include_all_metadata=wanted)
        assert read["messages"][0].get("metadata") == (metadata if wanted else None)


async def test_metadata_with_a_dot_is_dropped_with_a_warning(client):
    posted = await post(client, metadata={"event_type": "a.b", "event_payload": {}})
    assert posted["warning"]
    assert "metadata" not in posted["message"]


async def test_what_cannot_be_updated(slack, client):
    theirs, ours = await slack.say("hi", deliver=False), await post(client)

    async def error(ts, text="y"):
        return (await refusal(client.chat_update(channel="CGENERAL", ts=ts, text=text)))["error"]

    assert await error(theirs["ts"]) == "cant_update_message"
    assert await error(ours["ts"], "y" * 4001) == "msg_too_long"
    await client.chat_delete(channel="CGENERAL", ts=ours["ts"])
    assert await error(ours["ts"]) == "message_not_found"


async def test_long_text_without_blocks_is_split(slack, client):
    await post(client, text="x" * 9000)
    assert [len(each["text"]) for each in slack.messages()] == [4000, 4000, 1000]


async def test_replies_are_paged_behind_their_parent(slack, client):
    ts = (await slack.say("parent", deliver=False))["ts"]
    replies = [await slack.say(str(n), thread_ts=ts, deliver=False) for n in range(5)]

    pages = await client.conversations_replies(
        channel="CGENERAL", ts=ts, limit=2, oldest=replies[0]["ts"]
    )

    texts = [[each["text"] for each in page["messages"]] async for page in pages]
    assert texts == [["parent", "1", "2"], ["parent", "3", "4"]]
    [parent] = (await client.conversations_history(channel="CGENERAL"))["messages"]
    assert parent["reply_count"] == 5


async def test_people_channels_notes_and_reactions(slack, client):
    assert (await client.users_info(user="UBOB"))["user"]["tz_offset"] == 9 * 3600
    assert (await client.conversations_open(users=["UBOB"]))["channel"]["id"] == "DBOB"
    assert (await client.conversations_info(channel="DBOB"))["channel"]["is_im"]
    assert "UBOB" not in (await client.conversations_members(channel="DALICE"))["members"]
    outsider = client.chat_postEphemeral(channel="DALICE", user="UBOB", text="x")
    assert (await refusal(outsider))["error"] == "user_not_in_channel"

    reaction = {"channel": "CGENERAL", "timestamp": (await post(client))["ts"], "name": "eyes"}
    await client.reactions_add(**reaction)
    assert (await refusal(client.reactions_add(**reaction)))["error"] == "already_reacted"


async def test_an_upload_is_shared_and_downloads_only_with_the_token(slack, client):
    await client.files_upload_v2(channel="DALICE", filename="計画 1.ics", content=b"BEGIN")
    [file] = slack.messages("DALICE")[0]["files"]
    assert (await client.files_info(file=file["id"]))["file"]["size"] == 5

    async with aiohttp.ClientSession() as http:
        token = {"Authorization": f"Bearer {slack.bot_token}"}
        assert await (await http.get(file["url_private"], headers=token)).read() == b"BEGIN"
        stranger = await http.get(file["url_private"])
        assert (stranger.status, stranger.content_type) == (200, "text/html")


async def test_an_agent_session_takes_its_title_only_at_creation(slack, client):
    where = {"channel_id": "DALICE", "thread_ts": "1.0"}
    await client.agents_sessions_setStatus(**where, status="processing", title="First")
    await client.agents_sessions_setStatus(**where, status="active", title="Ignored")
    assert slack.workspace.sessions["DALICE:1.0"] == {"title": "First", "status": "active"}
    free_text = client.agents_sessions_setStatus(**where, status="Thinking")
    assert (await refusal(free_text))["error"] == "invalid_status"

    prompts = [{"title": "Sum", "message": "2+2"}]
    await client.assistant_threads_setSuggestedPrompts(channel_id="DALICE", prompts=prompts)
    assert slack.workspace.prompts["DALICE"] == prompts


async def test_a_burst_of_posts_gets_429_with_retry_after():
    async with LocalSlack(rate_limits=True) as slack:
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        with pytest.raises(SlackApiError) as raised:
            for _ in range(50):
                await post(client)
        assert raised.value.response.status_code == 429
        assert 1 <= int(raised.value.response.headers["Retry-After"]) <= 3
        await post(client, "DALICE")


def test_waiting_as_told_is_enough():
    now = 0
    rates = Rates(lambda: now)
    assert not any(rates.wait_for("chat.update", 50, "C") for _ in range(50))
    now = 20.5
    now += rates.wait_for("chat.update", 50, "C")
    assert now == 60.5
    assert rates.wait_for("chat.update", 50, "C") == 0


async def test_faults_spoil_the_next_calls_only(slack, client):
    slack.fail("chat.postMessage", retry_after=7)
    slack.fail("chat.postMessage", drop_after_accepting=True)
    assert (await refusal(post(client))).headers["Retry-After"] == "7"
    assert not slack.messages()
    with pytest.raises(aiohttp.ClientConnectionError):
        await post(client)
    assert len(slack.messages()) == 1

    slack.fail("*", status=503, times=None)
    assert [(await refusal(client.auth_test())).status_code for _ in range(2)] == [503, 503]
    slack.recover()
    await post(client)


async def test_a_wait_that_times_out_says_what_was_posted_and_refused(slack, client):
    await client.chat_postMessage(channel="CGENERAL", text="Hello")
    with pytest.raises(SlackApiError):
        await client.chat_postMessage(channel="CNOWHERE", text="Lost")
    with pytest.raises(TimeoutError, match=r"'Hello'\nrefused chat.postMessage: channel_not_found"):
        await slack.until(lambda: False, timeout=0)
