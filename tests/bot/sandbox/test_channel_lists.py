"""What the local Slack shows and refuses of channels, their people and their history."""

import pytest
from slack_sdk.errors import SlackApiError

from bot.sandbox.example_channels import add_example_channels
from bot.sandbox.launch import open_sandbox
from bot.settings import Settings


async def test_a_persons_private_channels_are_listed_only_if_the_bot_shares_them(slack, client):
    slack.add_channel("CSHARED", private=True)
    slack.add_channel("CHIDDEN", private=True, bot_is_member=False)
    listed = await client.users_conversations(user="UALICE", types="private_channel")
    assert [channel["id"] for channel in listed["channels"]] == ["CSHARED"]
    assert [each["id"] for each in (await client.users_conversations())["channels"]] == ["CGENERAL"]

    slack.app.scopes.remove("groups:read")
    for arguments, error in (
        ({"types": "private_channel"}, "missing_scope"),
        ({"types": "secret"}, "invalid_types"),
        ({"user": "UNOBODY"}, "user_not_found"),
    ):
        with pytest.raises(SlackApiError, match=error):
            await client.users_conversations(**arguments)


async def test_the_example_channels_are_added_once_with_their_threads(slack, client):
    for _ in range(2):
        add_example_channels(slack.workspace)
    history = (await client.conversations_history(channel="CLAUNCH"))["messages"]
    assert len(history) == 5
    assert history[-1]["latest_reply"] == slack.thread(history[-1]["ts"], "CLAUNCH")[-1]["ts"]
    assert (await client.conversations_info(channel="CBUDGET"))["channel"]["is_private"]


async def test_the_sandbox_finds_an_old_error_in_its_indexed_channel(tmp_path):
    settings = Settings(data_dir=tmp_path, llm_provider="none", search_provider="docs")
    async with open_sandbox(settings, 0) as (slack, _):
        asked = await slack.say("Has anyone seen SQLSTATE 53200?", channel="DALICE")
        await slack.until(lambda: "Fixed SQLSTATE" in str(slack.thread(asked["ts"], "DALICE")))
        assert "/archives/CHELP/p" in str(slack.thread(asked["ts"], "DALICE"))
