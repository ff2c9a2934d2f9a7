"""What `footnote doctor` says about scopes, and what `--post` proves."""

import pytest

from bot.cli.doctor.posts import check_posts
from bot.cli.doctor.slack import check_bot_token
from bot.sandbox.methods import chat
from bot.sandbox.server import LocalSlack
from bot.settings import Settings
from bot.slack.manifest import OPTIONAL_FEATURES, essential, required_scopes

SCOPES_OF_0_1 = [
    *("app_mentions:read", "chat:write", "commands", "reactions:write", "users:read"),
    *("channels:history", "channels:join", "channels:read", "groups:history", "groups:read"),
    *("files:read", "files:write", "im:history", "im:write"),
]


@pytest.fixture
async def slack():
    async with LocalSlack(scopes=SCOPES_OF_0_1) as slack:
        yield slack


@pytest.fixture
def settings(slack):
    tokens = {"slack_bot_token": slack.bot_token, "slack_app_token": slack.app_token}
    return Settings(slack_api_url=slack.api_url, **tokens)


async def failures(settings, channel="#general"):
    return [text async for state, text in check_posts(settings, channel) if state == "FAIL"]


def test_every_scope_since_the_first_release_is_optional():
    assert set(essential(required_scopes())) == set(SCOPES_OF_0_1)
    assert {s for each in OPTIONAL_FEATURES for s in each.scopes} <= set(required_scopes())


async def test_an_app_from_the_first_manifest_passes_and_learns_what_it_could_add(settings):
    found = [finding async for finding in check_bot_token(settings)]
    assert "FAIL" not in dict(found)
    advice = "For group DMs, add mpim:history and mpim:read, subscribe to message.mpim"
    assert any(state == "note" and advice in text for state, text in found)


async def test_each_kind_of_message_is_posted_in_one_thread(slack, settings):
    slack.fail("chat.update", retry_after=1)
    found = [finding async for finding in check_posts(settings, "general")]
    assert [state for state, _ in found] == ["ok"] * 11 + ["note"]
    opening, *replies = slack.messages()
    assert {reply["thread_ts"] for reply in replies} == {opening["ts"]}
    shared = [file["mimetype"] for reply in replies for file in reply.get("files", ())]
    assert shared == ["text/plain", "image/png"]
    assert opening["ts"].replace(".", "") in found[-1][1]


async def test_a_fault_is_named_and_the_other_kinds_are_still_tried(slack, settings):
    slack.fail("upload", status=403)
    slack.app.scopes.remove("reactions:write")
    reaction, file, *_ = await failures(settings)
    assert "missing_scope" in reaction
    assert "proxy" in file
    slack.add_channel("CELSEWHERE", bot_is_member=False)
    assert "/invite" in (await failures(settings, "CELSEWHERE"))[0]


async def test_what_slack_drops_in_silence_is_noticed(settings, monkeypatch):
    accept = chat.accept_blocks
    monkeypatch.setattr(chat, "accept_blocks", lambda blocks: accept(blocks)[:1])
    assert "A failure: Slack dropped “Retry”." in await failures(settings)
    monkeypatch.setattr(chat, "_is_metadata", lambda _: False)
    assert "metadata" in (await failures(settings))[0]
