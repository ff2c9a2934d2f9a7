"""What becomes of messages once a thread has read them: lost access, the web and forgetting."""

import time

import pytest
from langchain_core.tools import tool

from bot.sandbox.reading import buttons_of, text_of
from bot.slack.channels.access import CLOSED
from bot.store.erasure.forget import expire, forget_person
from bot.turns.handlers.new_threads import run_due_watches
from tests.bot.slack.channels.company import DAY, DECISION, SECRET, link_to, write
from tests.bot.store.erasure.test_forget import files_with
from tests.servers.model import Call

# Where it was read, what was read, and what then changes.
LOSSES = {
    "the asker leaves": (
        "DALICE",
        "board",
        lambda w: w.channels["CBOARD"].members.remove("UALICE"),
    ),
    "the bot is removed": ("DALICE", "launch", lambda w: w.channels["CLAUNCH"].members.pop()),
    "it is deleted": ("DALICE", "launch", lambda w: w.channels.pop("CLAUNCH")),
    "the asker is made a guest": (
        "DALICE",
        "launch",
        lambda w: w.users["UALICE"].update(is_restricted=True),
    ),
    "it is made private": (
        "CGENERAL",
        "launch",
        lambda w: setattr(w.channels["CLAUNCH"], "private", True),
    ),
    "a guest joins the audience": (
        "CGENERAL",
        "launch",
        lambda w: w.channels["CGENERAL"].members.append("UGUEST"),
    ),
    "the audience is shared": (
        "CGENERAL",
        "launch",
        lambda w: setattr(w.channels["CGENERAL"], "ext_shared", True),
    ),
}
QUICK = ("the asker leaves",)
EACH_LOSS = [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in LOSSES]


@pytest.mark.parametrize("loss", EACH_LOSS)
async def test_lost_access_closes_every_way_back_to_the_messages(company, loss):
    place, source, change = LOSSES[loss]
    answer = await company.ask(f"Read {source}", channel=place)
    branch = await company.new_thread(company.mention("fork", under=answer), place)
    await company.idle()
    history = await company.open(answer, "History")
    assert CLOSED not in text_of(history)

    change(company.slack.workspace)
    company.model.requests.clear()
    assert CLOSED in text_of(await company.open(history, "Open"))
    for button in ("Evidence", "History"):
        await company.slack.close_modal(everything=True)
        assert CLOSED in text_of(await company.open(answer, button))
    assert CLOSED in text_of(await company.press(answer, "Dig deeper"))
    for words in ("Say that again", "retry", "fork", "history"):
        assert CLOSED in text_of(await company.ask(words, under=answer))
    assert CLOSED in text_of(await company.ask("Say that again", under=branch))
    assert not company.model.requests

    assert "You said" in text_of(await company.ask("Hello again", channel=place))
    assert SECRET not in company.model.requests[-1].text


@pytest.mark.parametrize("loss", EACH_LOSS)
async def test_a_watch_has_its_access_decided_at_each_run(company, loss):
    place, source, change = LOSSES[loss]
    command = company.slack.command("/footnote", f"watch daily #{source}", channel=place)
    first = await company.reply_to(await company.new_thread(command, place))
    assert DECISION in text_of(first)
    write(company.slack, f"C{source.upper()}", "News that must stay there.")
    change(company.slack.workspace)
    await run_due_watches(company.bot, time.time() + 2 * DAY)
    assert CLOSED in text_of(await company.reply_to(first))
    assert not any("must stay" in request.text for request in company.model.requests)


async def test_a_guest_cannot_use_what_a_member_had_read(company):
    answer = await company.ask("Read launch")
    assert CLOSED in text_of(await company.open(answer, "Evidence", user="UGUEST"))
    assert CLOSED in text_of(await company.ask("Say more", under=answer, user="UGUEST"))
    assert DECISION in text_of(await company.open(answer, "Evidence", user="UBOB"))


async def test_evidence_of_a_private_channel_closes_to_someone_who_has_left_it(company):
    answer = await company.ask("Read here", channel="CBOARD")
    company.slack.workspace.channels["CBOARD"].members.remove("UBOB")
    assert CLOSED in text_of(await company.open(answer, "Evidence", user="UBOB"))
    assert DECISION in text_of(await company.open(answer, "Evidence"))


@pytest.mark.slow
async def test_a_link_to_the_bots_answer_is_as_closed_as_what_it_read(company):
    answer = await company.ask("Read launch")
    company.slack.workspace.channels["CLAUNCH"].private = True
    company.slack.workspace.channels["CLAUNCH"].members.remove("UALICE")
    refused = await company.dm(f"Open <{link_to(company.slack, answer)}>")
    assert "I cannot read that channel here" in text_of(refused)


async def test_a_remote_tool_that_was_safe_now_waits_for_approval(company):
    @tool
    def look_up(words: str) -> str:
        """Stands for an MCP tool in MCP_SAFE_TOOLS."""
        return "Nothing."

    look_up.tags = ["remote"]
    company.bot.engine.context.tools.append(look_up)
    company.model.script(Call("look_up", words="herons"))
    assert "Approve" not in buttons_of(await company.ask("Look it up"))
    company.model.script(Call("read_channel", channel="launch"), Call("look_up", words=SECRET))
    assert "Approve" in buttons_of(await company.ask("Look our launch up"))


async def test_the_next_dm_thread_is_not_given_an_answer_from_channels(company):
    await company.dm("Read board")
    await company.dm("Hello")
    assert "Read board" in company.model.requests[-1].text
    assert SECRET not in company.model.requests[-1].text


async def test_forgetting_a_person_covers_their_messages_in_others_threads(company):
    answer = await company.ask("Read launch")
    await company.new_thread(company.mention("fork", under=answer))
    command = company.slack.command("/footnote", "watch daily #board", channel="DALICE")
    await company.reply_to(await company.new_thread(command, "DALICE"))
    await company.ask("Unrelated")
    await company.idle()
    folder = company.bot.settings.data_dir
    assert files_with(folder, SECRET)

    assert await forget_person(company.bot.engine, "UBOB") == (3, 0)
    assert not files_with(folder, SECRET)
    assert await company.bot.watches.of("UALICE")
    await company.ask("Go on", under=answer)  # the answer is still in Slack
    assert SECRET not in company.model.requests[-1].text


@pytest.mark.slow
async def test_each_storage_forgets_what_was_read(company_with, storage):
    company = await company_with(**storage)
    answer = await company.ask("Read launch")
    assert DECISION in text_of(answer)
    await company.idle()
    assert await forget_person(company.bot.engine, "UBOB") == (1, 0)
    await company.ask("Go on", under=answer)
    assert SECRET not in company.model.requests[-1].text


@pytest.mark.slow
async def test_retention_covers_a_digest_and_the_watch_goes_on(company):
    await company.ask("Read launch")
    command = company.slack.command("/footnote", "watch daily #launch")
    first = await company.reply_to(await company.new_thread(command))
    await company.idle()
    await expire(company.bot.engine, days=1e-9)
    assert not files_with(company.bot.settings.data_dir, SECRET)

    company.slack.workspace.remove(company.decisions["CLAUNCH"])
    write(company.slack, "CLAUNCH", "Pricing is agreed at last.")
    await run_due_watches(company.bot, time.time() + 2 * DAY)
    assert "Pricing is agreed" in text_of(await company.reply_to(first))


async def test_a_watch_on_a_channel_that_cannot_be_read_there_is_refused_in_private(company):
    posted = len(company.slack.messages("CGENERAL"))
    await company.slack.command("/footnote", "watch daily <#CBOARD|board>")
    await company.whisper("I made no watch")
    assert await company.bot.watches.of("UALICE") == []
    assert len(company.slack.messages("CGENERAL")) == posted
