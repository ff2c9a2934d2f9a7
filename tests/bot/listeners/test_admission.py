"""Who is served: outsiders, people posting through apps, workflows and group DMs."""

from dataclasses import replace

import pytest

from bot.listeners import admission
from bot.listeners.admission import refusal
from bot.sandbox.reading import text_of
from tests.bot.office import BOT

FILE = [("notes.txt", b"The launch is on Friday.")]


def answers(office, channel="CGENERAL"):
    return [m for m in office.slack.messages(channel) if m.get("user") == office.slack.bot_user_id]


async def test_a_file_does_not_get_an_outsider_served(office):
    office.slack.add_user("UEVE", "Eve", team_id="TOTHER")
    office.slack.add_channel("CSHARED", members=["UALICE", "UBOB", "UEVE"], ext_shared=True)
    await office.mention("read this", user="UEVE", channel="CSHARED", files=FILE)
    await office.whisper("ALLOW_EXTERNAL_USERS", "UEVE")

    office.slack.fail("users.info", "missing_scope", times=None)
    await office.mention("read this", user="UBOB", channel="CSHARED", files=FILE)
    await office.whisper("did not tell me", "UBOB")
    assert not office.model.requests

    office.slack.recover()
    await office.ask("read this", user="UBOB", channel="CSHARED", files=FILE)
    assert "on Friday" in office.model.requests[0].text


@pytest.mark.slow
async def test_on_a_grid_another_team_of_the_same_organisation_is_served(office):
    office.bot.me = replace(office.bot.me, enterprise="EOURS")
    for user, enterprise in [("UNEAR", "EOURS"), ("UFAR", "ETHEIRS")]:
        office.slack.add_user(user, user, team_id="TOTHER")
        office.slack.workspace.users[user]["enterprise_user"] = {"enterprise_id": enterprise}
    for team in ("", "TOTHER"):
        assert not await refusal(office.bot, "UNEAR", team, "CGENERAL")
        assert await refusal(office.bot, "UFAR", team, "CGENERAL")


async def test_a_person_posting_through_an_app_is_served_and_a_bot_is_not(office):
    office.slack.add_user("UROBOT", "Robot")
    office.slack.workspace.users["UROBOT"]["is_bot"] = True
    ignored = await office.mention("1+1", user="UROBOT", bot_id="BROBOT")
    answer = await office.ask("6*7", bot_id="BAPP")
    assert "**42**" in text_of(answer)
    assert "**4**" in text_of(await office.reply_to(await office.say("2+2", answer, bot_id="BAPP")))
    assert not office.replies(ignored)


async def test_an_allowed_workflow_is_answered_on_a_mention_and_cannot_loop(
    office_with, monkeypatch
):
    office = await office_with(allowed_bots="BFLOW,AOTHER", allowed_users="UALICE")
    say = office.slack.say_as_bot
    await say("6*7", "BFLOW")
    section = {"type": "section", "text": {"type": "mrkdwn", "text": f"{BOT} 6*7"}}
    first = await say("", "BTWO", app_id="AOTHER", blocks=[section])
    assert "**42**" in text_of(await office.reply_to(first))

    for _ in range(5):
        await say(f"{BOT} 1+1", "BFLOW", thread_ts=first["ts"])
    await office.idle()
    assert len(office.replies(first)) - 5 == admission.MOST_IN_A_ROW  # less the workflow's own five
    await office.ask("2+2", first)
    again = await say(f"{BOT} 3+3", "BFLOW", thread_ts=first["ts"])
    assert "**6**" in text_of(await office.reply_to(again))

    monkeypatch.setattr(admission, "MOST_AN_HOUR", 3)
    before = len(answers(office))
    assert "skipped" in text_of(await office.reply_to(await say(f"{BOT} 1+1", "BFLOW")))
    await say(f"{BOT} 1+1", "BFLOW")
    await office.idle()
    assert len(answers(office)) == before + 1


async def test_a_group_dm_takes_a_mention_and_is_not_private_to_the_asker(office):
    office.slack.add_channel("CGROUP", group_dm=True)
    ignored = await office.say("1+1", channel="CGROUP")
    answer = await office.ask("6*7", channel="CGROUP")
    assert "**4**" in text_of(await office.reply_to(await office.say("2+2", answer)))
    assert "6*7" in text_of(await office.open(answer, "History", "UBOB"))
    assert not office.replies(ignored)

    office.slack.app.scopes[:] = [s for s in office.slack.app.scopes if "mpim" not in s]
    assert "**9**" in text_of(await office.ask("3*3", channel="CGROUP"))


async def test_allow_lists_cover_messages_commands_and_clicks(office_with):
    office = await office_with(allowed_users="UALICE", allowed_channels="CGENERAL")
    office.slack.add_channel("COTHER")
    answer = await office.ask("6*7")
    await office.mention("hello", channel="COTHER")
    await office.whisper("ALLOWED_CHANNELS")
    await office.mention("hello", user="UBOB")
    await office.slack.command("/research", "anything", user="UBOB")
    await office.slack.click(answer, "History", "UBOB")
    await office.slack.until(lambda: len(office.slack.ephemerals("UBOB")) == 3)
    assert not office.model.requests
    assert not office.slack.modal("UBOB")
    assert "**2**" in text_of(await office.dm("1+1"))


async def test_people_from_other_organisations_are_refused_by_default(office):
    office.slack.add_user("UEVE", "Eve", team_id="TOTHER")
    office.slack.add_channel("CSHARED", members=["UALICE", "UEVE"], ext_shared=True)
    await office.mention("6*7", user="UEVE", channel="CSHARED")
    await office.whisper("organisation", "UEVE")
    await office.restart(allow_external_users=True)
    assert "**42**" in text_of(await office.ask("6*7", user="UEVE", channel="CSHARED"))
