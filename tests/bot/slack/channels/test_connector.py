"""A `slack` source, from the channel's history to the posted answer."""

import asyncio
import json
import time

import pytest
from typer.testing import CliRunner

from bot.cli import app as cli
from bot.cli.terminal.session import conversation_in
from bot.listeners.messages.indexed_channels import rescan, withdraw_losses
from bot.sandbox.reading import text_of
from bot.slack import api
from bot.slack.rate_limit import RateLimiter
from bot.store.erasure.forget import forget_person
from graphs.assistant.state import question
from graphs.errors import Failure
from graphs.sources.channels.passages import NOT_APPROVED
from graphs.sources.index import indexer
from graphs.sources.index.storage import sqlite
from graphs.sources.team_answers import RelatedPage, TeamAnswer, TeamAnswers
from tests.bot.office import BOT
from tests.bot.slack.channels.company import DECISION, SECRET, add_people, link_to, reader, write
from tests.bot.slack.channels.test_reading import day, read
from tests.bot.store.erasure.test_forget import files_with
from tests.servers.model import Call

SLOW = pytest.mark.slow
HELP = "chat/CHELP"
ERROR = "The export dies with ERR_QUOKKA_7731."
FIX = "Raise the worker's memory."


@pytest.fixture
def indexed_with(office_with, tmp_path, monkeypatch):
    """An office that indexes #help, with an error of 14 weeks ago, and the private #board."""
    monkeypatch.setattr(RateLimiter, "reserve", lambda self: True)

    async def make(*, start=True, channels="[CHELP, CBOARD]", **settings):
        (file := tmp_path / "sources.yml").write_text(
            f"chat: {{type: slack, channels: {channels}}}"
        )
        office = await office_with(start=False, sources=file, search_provider="docs", **settings)
        slack, office.model.respond = office.slack, reader
        add_people(slack)
        slack.add_channel("CHELP")
        slack.add_channel("CBOARD", private=True)
        office.error = write(slack, "CHELP", ERROR, "UALICE", days_ago=98)
        office.fix = write(slack, "CHELP", FIX, under=office.error, days_ago=97)
        office.decision = write(slack, "CBOARD", DECISION, days_ago=200)
        if start:
            await office.start()
            await sync(office)
        return office

    return make


@pytest.fixture
async def indexed(indexed_with):
    return await indexed_with()


async def sync(office):
    library = office.bot.engine.context.library
    return [await library.documents.sync(name) for name in library.team_sources()]


def sources_shown(office):
    """The whole prompt, since a result does not repeat what the first search brought."""
    return next(r.text for r in reversed(office.model.requests) if r.last_role == "tool")


async def shown(office, query, **place):
    """What the model is shown for one search."""
    await (office.ask if "channel" in place else office.dm)(f"Search {query}", **place)
    return sources_shown(office)


async def in_index(office, words):
    found = await office.bot.engine.context.library.search(words, scope="documents")
    return any(words in passage["text"] for passage in found.passages)


async def until_indexed(office, words, *, is_there=True):
    async def is_so():
        return await in_index(office, words) == is_there

    await office.slack.until(is_so)


def calls(office, method):
    return [call for call in office.slack.calls if call.method == f"conversations.{method}"]


async def test_an_error_of_14_weeks_ago_takes_one_search(indexed):
    indexed.slack.calls.clear()
    answer = await indexed.dm("Search ERR_QUOKKA_7731")
    assert FIX in sources_shown(indexed)
    assert "Bob in #help" in sources_shown(indexed)
    assert ERROR in text_of(answer).replace("\\", "")
    assert link_to(indexed.slack, indexed.error) in str(answer["blocks"])
    assert HELP not in text_of(answer)
    assert not calls(indexed, "history")

    reply = await indexed.dm("Search worker memory")
    assert link_to(indexed.slack, indexed.fix).partition("?")[0] in str(reply["blocks"])


async def test_a_short_message_comes_with_its_neighbours_even_across_an_hour(indexed):
    hour = time.time() // 3600 * 3600 - 50 * 3600
    lines = {-7200: "Lunch?", -60: "Is the wombat server down?", 30: "yes", 60: "back at noon"}
    for seconds, text in lines.items():
        write(indexed.slack, "CHELP", text, ts=f"{hour + seconds:.6f}")
    await sync(indexed)
    result = await shown(indexed, "wombat server")
    assert result.index("wombat server down") < result.index("back at noon")
    assert "Lunch" not in result


async def test_a_long_thread_shows_its_question_the_match_and_its_outcome(indexed, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 25)
    for number in range(60):
        text = "It is the numbat cache." if number == 30 else f"Guess {number}."
        write(indexed.slack, "CHELP", text, under=indexed.error)
    await sync(indexed)
    result = await shown(indexed, "numbat")
    assert all(words in result for words in (ERROR, "numbat cache", "Guess 31.", "Guess 59."))
    assert "Guess 10." not in result


async def test_secrets_and_the_bots_own_words_stay_out(indexed, tmp_path):
    token = "ghp_" + "a1B2" * 9
    write(indexed.slack, "CHELP", f"The dingo token is {token}")
    write(indexed.slack, "CHELP", "My own bilby answer.", indexed.slack.bot_user_id)
    write(indexed.slack, "CHELP", f"<@{indexed.slack.bot_user_id}> what is a bilby?")
    await sync(indexed)
    assert await in_index(indexed, "dingo token")
    assert not files_with(tmp_path / "data", token) + files_with(tmp_path / "data", "bilby")


async def test_each_channel_is_shown_only_where_it_could_be_read(indexed):
    assert SECRET in await shown(indexed, "launch moves")
    assert SECRET not in await shown(indexed, "launch moves", channel="CGENERAL")
    assert FIX not in await shown(indexed, "export dies", user="UGUEST")
    assert FIX in await shown(indexed, "export dies", channel="CGENERAL")
    indexed.slack.workspace.channels["CHELP"].private = True
    assert FIX not in await shown(indexed, "export dies", channel="CGENERAL")
    assert FIX in await shown(indexed, "export dies", channel="CHELP")


async def test_messages_edits_and_deletions_are_followed(indexed_with, storage, tmp_path):
    office = await indexed_with(**storage)
    slack = office.slack
    slack.calls.clear()
    reply = await slack.say("Try the wallaby flag.", "UBOB", "CHELP", office.error["ts"])
    await until_indexed(office, "wallaby")
    reply = await slack.edit(reply, "Try the echidna flag.")
    await until_indexed(office, "echidna")
    assert not await in_index(office, "wallaby")
    assert "echidna flag" in await shown(office, "export dies")

    await slack.delete(reply)
    assert not await in_index(office, "echidna")
    await until_indexed(office, FIX)
    assert not calls(office, "history")
    await office.idle()
    assert not files_with(tmp_path / "data", "echidna flag")

    await slack.send_event(reply)  # a late copy of its first event
    await slack.delete(office.error)
    await sync(office)
    assert [await in_index(office, words) for words in (FIX, ERROR, "echidna")] == [
        True,
        False,
        False,
    ]


async def test_a_rescan_finds_what_happened_unheard(indexed, tmp_path):
    workspace = indexed.slack.workspace
    assert SECRET in await shown(indexed, "launch moves")
    workspace.remove(indexed.decision)
    workspace.put(
        indexed.fix | {"text": "Use the platypus.", "edited": {"ts": workspace.next_ts()}}
    )
    write(indexed.slack, "CHELP", "An old potoroo.", days_ago=300)
    await rescan(indexed.bot)
    await sync(indexed)
    assert await in_index(indexed, "platypus")
    assert await in_index(indexed, "potoroo")
    assert not await in_index(indexed, FIX)
    await withdraw_losses(indexed.bot)
    await indexed.idle()
    assert not files_with(tmp_path / "data", f"{SECRET} on 10 March")


@pytest.mark.parametrize("how", ["delete", "edit", "forget"])
async def test_not_one_word_of_a_message_that_no_thread_read_stays_on_disk(
    indexed_with, tmp_path, monkeypatch, how
):
    monkeypatch.setattr(indexer, "_WATCH_SECONDS", 60 if how == "forget" else 0.05)
    monkeypatch.setattr(indexer, "_SCRUB_SHARE", 1)
    monkeypatch.setattr(sqlite, "_SCRUB_PAGES", 1)
    office = await indexed_with()
    said = await office.slack.say("The vault code is xylophq today.", "UBOB", "CHELP")
    await until_indexed(office, "xylophq")
    await {
        "delete": lambda: office.slack.delete(said),
        "edit": lambda: office.slack.edit(said, "Ask me for the vault code."),
        "forget": lambda: forget_person(office.bot.engine, "UBOB"),
    }[how]()

    await office.slack.until(lambda: not files_with(tmp_path / "data", "ylophq"))
    assert await in_index(office, ERROR)


async def test_a_search_reads_no_channel_that_needs_approval(indexed_with):
    office = await indexed_with(approve_tools="read_channel")
    assert NOT_APPROVED in text_of(await office.dm("Search ERR_QUOKKA_7731")).replace("\\", "")
    assert not any(FIX in request.text for request in office.model.requests)
    office.model.script(Call("read_channel", channel="help", look_for="ERR_QUOKKA_7731"))
    await office.press(await office.dm("And in the channel"), "Approve")
    assert FIX in sources_shown(office)


async def test_a_sync_that_was_cut_short_fetches_only_what_is_left(indexed, monkeypatch):
    monkeypatch.setattr(api, "PAGE_MESSAGES", 4)
    monkeypatch.setattr("bot.slack.channels.connector.REREAD_THREADS", 0)
    for number in range(9):
        topic = write(indexed.slack, "CHELP", f"Topic {number}.", days_ago=number + 1)
        write(indexed.slack, "CHELP", f"Outcome {number}.", under=topic)
    indexed.slack.fail("conversations.replies", error="access_denied", times=3)
    assert "3 documents could not be read" in (await sync(indexed))[0].failure
    indexed.slack.calls.clear()
    status, _ = await sync(indexed)
    assert (status.documents, status.failure, len(calls(indexed, "replies"))) == (10, "", 3)
    indexed.slack.fail("conversations.history", error="access_denied")
    status, _ = await sync(indexed)
    assert (status.documents, len(calls(indexed, "replies"))) == (10, 3)
    assert "access_denied" in status.failure


async def test_a_forgotten_persons_messages_go_and_stay_gone(indexed_with, storage, tmp_path):
    office = await indexed_with(**storage)
    assert FIX in await shown(office, "export dies")
    await office.idle()
    assert (await forget_person(office.bot.engine, "UBOB"))[0] == 1
    assert not files_with(tmp_path / "data", FIX)
    write(office.slack, "CHELP", "A new kookaburra.")
    await rescan(office.bot)
    await sync(office)
    found = [await in_index(office, words) for words in (FIX, SECRET, ERROR, "kookaburra")]
    assert found == [False, False, True, True]


@pytest.mark.parametrize("event", ["channel_left", pytest.param("channel_shared", marks=SLOW)])
async def test_a_channel_that_is_left_or_shared_is_dropped(indexed, event):
    channel = indexed.slack.workspace.channels["CHELP"]
    if event == "channel_left":
        channel.members.remove(indexed.slack.bot_user_id)
    channel.ext_shared = event == "channel_shared"
    await indexed.slack.send_event({"type": event, "channel": "CHELP"})
    assert FIX not in await shown(indexed, "export dies")
    await until_indexed(indexed, FIX, is_there=False)
    assert "CHELP is not indexed" in (await sync(indexed))[0].left_out[0]

    channel.ext_shared = False
    channel.members.append(bot := indexed.slack.bot_user_id)
    await indexed.slack.send_event(
        {"type": "member_joined_channel", "channel": "CHELP", "user": bot}
    )
    await until_indexed(indexed, FIX)


async def test_reading_an_indexed_channel_uses_its_copy(indexed):
    write(indexed.slack, "CHELP", "It is back.", under=indexed.error, days_ago=1)
    await rescan(indexed.bot)
    await sync(indexed)
    await sync(indexed)
    indexed.slack.calls.clear()
    result, answer = await read(indexed, "help", look_for="ERR_QUOKKA_7731")
    assert FIX in result
    assert "I searched #help from its start to now" in answer
    assert not calls(indexed, "history")
    result, _ = await read(indexed, "help", look_for="export", since=day(120), until=day(60))
    assert FIX in result
    assert "It is back." not in result
    result, _ = await read(indexed, "help")
    assert result.index(ERROR) < result.index("It is back.")
    assert not calls(indexed, "replies")


async def test_a_discussion_that_a_team_answer_overrules_can_still_be_searched(indexed):
    context = indexed.bot.engine.context
    (hit,) = (await context.library.search("ERR_QUOKKA_7731", scope="documents")).passages
    page = RelatedPage.model_validate(hit | {"disagrees": True})
    told = {"question": "Why does it fail?", "answer": "Restart it.", "url": "https://t.example/1"}
    origin = {"id": "1", "route": "form", "origin": "", "proposer": "UBOB", "audience": "CHELP"}
    answer = TeamAnswer(**told, **origin, state="approved", approved_at=1, pages=[page])
    await TeamAnswers(context.database).add(answer)

    result, _ = await read(indexed, "help", look_for="ERR_QUOKKA_7731")

    assert FIX in result


async def test_a_name_in_place_of_an_id_is_explained(indexed_with):
    with pytest.raises(Failure, match=r"chat: `channels` takes IDs"):
        await indexed_with(channels="['#help']")


@SLOW
async def test_a_channel_that_is_no_longer_named_is_deleted(indexed, tmp_path):
    (tmp_path / "sources.yml").write_text("chat: {type: slack, channels: [CHELP]}")
    await indexed.restart()
    await indexed.stop()
    assert not files_with(tmp_path / "data", f"{SECRET} on 10 March")


async def test_a_deleted_message_leaves_a_terminals_thread_too(indexed, tmp_path):
    said = await indexed.slack.say("Try the wallaby flag.", "UBOB", "CHELP", indexed.error["ts"])
    await until_indexed(indexed, "wallaby")
    terminal = conversation_in(indexed.bot.engine, "t-0123abcd")
    await terminal.ask("first", [question("first", "Search export dies")])
    assert "wallaby" in sources_shown(indexed)
    assert "wallaby" in await shown(indexed, "export dies")

    await indexed.slack.delete(said)
    await indexed.idle()
    await indexed.slack.until(lambda: not files_with(tmp_path / "data", "wallaby flag"), 5)
    assert [message.text for message in await terminal.messages()] == ["Search export dies"]


@SLOW
async def test_it_works_from_a_terminal(indexed_with, monkeypatch):
    office = await indexed_with(start=False, channels="[CHELP, CMISSING]")
    for name in ("sources", "data_dir", "slack_bot_token", "slack_api_url", "search_provider"):
        monkeypatch.setenv(name.upper(), str(office.settings[name]))

    async def run(*words):
        return await asyncio.to_thread(CliRunner().invoke, cli, words)

    indexing = await run("index")
    assert f"1 document (1 passage) in {HELP}" in indexing.output
    assert "CMISSING is not indexed. I am not in it." in indexing.output
    first = json.loads((await run("search", "worker memory", "--in", "chat", "--json")).stdout)
    wanted = {"text": FIX, "author": "Bob", "url": link_to(office.slack, office.fix)}
    assert wanted.items() <= first["passages"][0].items()
    doctor = (await run("doctor")).output
    assert "#help can be read" in doctor
    assert "/invite" in doctor


async def test_a_message_edited_into_a_question_for_the_bot_leaves_the_index(indexed):
    reply = await indexed.slack.say("Try the wallaby flag.", "UBOB", "CHELP", indexed.error["ts"])
    await until_indexed(indexed, "wallaby")
    await indexed.slack.edit(reply, f"{BOT} hello")
    await until_indexed(indexed, "wallaby", is_there=False)
    await until_indexed(indexed, FIX)
