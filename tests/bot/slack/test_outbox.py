"""Posting once, and in the right place, through Slack's faults."""

import pytest
from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import create_async_engine

from bot.background import Background
from bot.domain.thread import Thread
from bot.slack import outbox as outbox_module
from bot.slack.api import SlackRefused
from bot.slack.outbox import Outbox
from bot.store.tables import posts
from bot.views.blocks import note
from graphs.errors import Failure
from graphs.events import Attachment

REPORT = Attachment(name="report.md", content=b"# Report")


@pytest.fixture
async def database(tmp_path):
    database = create_async_engine(f"sqlite+aiosqlite:///{tmp_path}/posts.db")
    async with database.begin() as connection:
        await connection.run_sync(posts.create)
    yield database
    await database.dispose()


@pytest.fixture
async def outbox(api, database):
    yield Outbox(api, database, background := Background())
    await background.close()


async def thread_under(slack):
    question = await slack.say("question", deliver=False)
    return Thread(team=slack.team_id, channel="CGENERAL", ts=question["ts"])


@pytest.mark.parametrize("code", ["rate_limited", "team_added_to_org", "org_login_required"])
async def test_a_temporary_error_is_retried(slack, outbox, code):
    thread = await thread_under(slack)
    slack.fail("chat.postMessage", code)
    await outbox.post("key", thread, note("answer"))
    assert [m["text"] for m in slack.messages()] == ["question", "answer"]


@pytest.mark.parametrize("in_thread", [True, False])
async def test_a_lost_post_is_found_however_wrong_the_clock_is(slack, outbox, in_thread):
    slack.workspace.clock_offset = -86_400
    thread = await thread_under(slack)
    slack.fail("chat.postMessage", drop_after_accepting=True)
    await outbox.post(
        "key", thread if in_thread else thread.model_copy(update={"ts": ""}), note("a")
    )
    assert len(slack.messages()) == 2


@pytest.mark.parametrize("is_lost", [False, True])
async def test_a_reply_to_a_deleted_message_is_taken_back(slack, outbox, is_lost):
    thread = await thread_under(slack)
    slack.workspace.remove(slack.messages()[0])
    if is_lost:
        slack.fail("chat.postMessage", drop_after_accepting=True)
    with pytest.raises(SlackRefused, match="thread_not_found"):
        await outbox.post("key", thread, note("answer"))
    assert slack.messages() == []


async def test_an_earlier_copy_of_a_file_is_not_taken_for_a_lost_one(slack, outbox):
    channel = Thread(team=slack.team_id, channel="CGENERAL")
    await outbox.upload("first", channel, REPORT)
    slack.fail("upload", status=503)
    await outbox.upload("second", channel, REPORT)
    slack.fail("files.completeUploadExternal", drop_after_accepting=True)
    await outbox.upload("third", channel, REPORT)
    assert len(slack.messages()) == 3


@pytest.mark.parametrize(("status", "seconds"), [(403, 60), (503, 0)])
async def test_an_upload_that_cannot_get_through_ends(slack, outbox, monkeypatch, status, seconds):
    monkeypatch.setattr(outbox_module, "UPLOAD_SECONDS", seconds)
    slack.fail("upload", status=status, times=None)
    with pytest.raises(Failure, match="nothing gets through"):
        await outbox.upload("key", await thread_under(slack), REPORT)
    assert sum(call.method == "upload" for call in slack.calls) == 1


async def test_a_key_is_posted_once_even_if_a_crash_lost_its_ts(slack, outbox, database):
    thread = await thread_under(slack)
    ts = await outbox.post("key", thread, note("answer"))
    assert await outbox.post("key", thread, note("again")) == ts
    for recover in (lambda: outbox.find("key"), lambda: outbox.post("key", thread, note("again"))):
        async with database.begin() as connection:
            await connection.execute(update(posts).values(ts=None))
        assert await recover() == ts
    assert [m["text"] for m in slack.messages()] == ["question", "answer"]


async def test_a_refused_post_leaves_its_key_free(slack, outbox):
    thread = await thread_under(slack)
    slack.fail("chat.postMessage", "invalid_blocks")
    with pytest.raises(SlackRefused, match="invalid_blocks"):
        await outbox.post("key", thread, note("fancy"))
    assert await outbox.find("key") is None
    await outbox.post("key", thread, note("plain"))
    assert [m["text"] for m in slack.messages()] == ["question", "plain"]


@pytest.mark.parametrize(("last", "left"), [(note("done"), ["done"]), (None, [])])
async def test_a_last_edit_is_sent_after_a_restart(slack, api, database, outbox, last, left):
    class Dying(Background):
        def start(self, work):
            work.close()

    earlier = Outbox(api, database, Dying())
    await earlier.post("key", await thread_under(slack), note("working"))
    await earlier.settle("key", last)
    assert slack.messages()[1]["text"] == "working"
    await outbox.resume()
    await slack.until(lambda: [m["text"] for m in slack.messages()[1:]] == left)


async def test_an_edit_that_is_being_retried_does_not_land_after_a_newer_one(office_with, storage):
    office = await office_with(**storage)
    slack, outbox = office.slack, office.bot.outbox
    await outbox.post("key", await thread_under(slack), note("open"))
    slack.fail("chat.update", status=503)

    def edits():
        return [call.args["text"] for call in slack.calls if call.method == "chat.update"]

    async def nothing_is_owed():
        async with office.bot.database.connect() as connection:
            return await connection.scalar(select(posts.c.last_edit)) is None

    await outbox.settle("key", note("open, with a caution"))
    await slack.until(edits)
    await outbox.settle("key", note("approved"))
    await slack.until(lambda: len(edits()) == 3)
    await slack.until(nothing_is_owed)
    assert slack.messages()[1]["text"] == edits()[-1] == "approved"


async def test_one_worker_gets_a_claim(slack, api, database, outbox):
    thread, other = await thread_under(slack), Outbox(api, database, Background())
    assert [await worker.claim("key", thread) for worker in (outbox, other)] == [True, False]


async def test_a_private_note_is_sent_once_for_a_key(slack, api, database):
    thread, outbox = await thread_under(slack), Outbox(api, database, background := Background())
    for text, key in [("a", "key"), ("b", "key"), ("c", ""), ("d", "")]:
        outbox.whisper(thread, "UALICE", note(text), key)
    await slack.until(lambda: len(slack.ephemerals("UALICE")) >= 3)
    await background.close()
    assert sorted(m["text"] for m in slack.ephemerals("UALICE")) == ["a", "c", "d"]
