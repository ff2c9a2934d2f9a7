"""Making a watch on a channel."""

import pytest

from bot.sandbox.reading import text_of
from tests.bot.listeners.test_watches import shown
from tests.bot.slack.channels.company import DECISION, write


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("<#CLAUNCH|launch>", "DALICE"),
        ("#board", "DALICE"),
        ("what was said in the launch channel", "CGENERAL"),
        ("our Big Plans channel", "DALICE"),
    ],
)
async def test_a_channel_named_in_any_way_gives_a_digest(company_with, words, place):
    company = await company_with(llm_provider="none")
    company.slack.add_channel("CPLANS")
    company.slack.workspace.channels["CPLANS"].name = "big-plans"
    write(company.slack, "CPLANS", DECISION)
    command = company.slack.command("/footnote", f"watch daily {words}", channel=place)
    assert DECISION in text_of(await company.reply_to(await company.new_thread(command, place)))
    assert not company.web.queries


async def test_a_model_finds_the_channel_that_is_only_described(company):
    company.model.script(
        {"schedule_words": ["Fridays"], "days": ["Friday"], "channels": ["launch"]}
    )
    command = company.slack.command("/footnote", "watch Fridays what the release folks discuss")
    assert DECISION in text_of(await company.reply_to(await company.new_thread(command)))
    assert "#launch" in company.model.requests[0].text
    assert "board" not in company.model.requests[0].text


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({}, "I cannot read that channel"), ({"read_channels": False}, "READ_CHANNELS")],
)
async def test_a_watch_that_could_never_work_is_not_made(company_with, settings, reason):
    company = await company_with(llm_provider="none", **settings)
    slack, posted = company.slack, len(company.slack.messages("CGENERAL"))
    wordings = ["<#CBOARD|board>", "#nowhere", "news in #board", "talk in the board channel"]
    for words in wordings:
        await slack.command("/footnote", f"watch daily {words}")
    await slack.until(lambda: len(slack.ephemerals("UALICE")) == len(wordings))
    assert all(reason in text_of(note) for note in slack.ephemerals("UALICE"))

    await slack.command("/footnote", "watch daily at 8 <#CBOARD|board>")
    refused = await slack.submit(await shown(company, "morning or the evening"), {})
    assert reason in refused["errors"]["question"]
    assert not await company.bot.watches.of("UALICE")
    assert len(slack.messages("CGENERAL")) == posted


async def test_nothing_is_confirmed_where_the_bot_cannot_post(company):
    company.slack.workspace.channels["CBOARD"].members.remove(company.slack.bot_user_id)
    company.model.script({"schedule_words": ["Fridays"], "days": ["Friday"]})
    await company.slack.command("/footnote", "watch Fridays Oslo news", channel="CBOARD")
    await shown(company, "I made no watch")


@pytest.mark.parametrize("is_on", [True, False])
async def test_help_offers_channels_only_if_they_may_be_read(office_with, is_on):
    office = await office_with(read_channels=is_on)
    assert ("channel" in text_of(await office.ask("help"))) == is_on
