"""What is deleted is gone from disk and stays gone, and nothing else goes with it."""

import asyncio
from contextlib import suppress

import pytest
from sqlalchemy import select

from bot.coach.listeners import forget_coaching
from bot.sandbox.reading import text_of
from bot.store import tables
from bot.store.backend.disk import saved_files
from bot.store.erasure.forget import expire, forget_person, forget_thread
from graphs.coach.store.records import TrainingRecords
from graphs.timeline.checkpoints import backwards
from tests.bot.listeners.test_history import fork, open_step
from tests.bot.worker import FOOTNOTE, environment
from tests.graphs.coach.exports import export
from tests.servers.model import Call

SECRET = "zanzibar"


async def thread_ids(office):
    """The stored threads, by the ts that each starts at."""
    await office.idle()
    async with office.bot.engine.context.database.connect() as connection:
        return {
            id.rpartition(":")[2]: id for id in await connection.scalars(select(tables.threads))
        }


def root(message):
    return message.get("thread_ts", message["ts"])


def files_with(folder, word=SECRET):
    def holds(path):
        with suppress(FileNotFoundError):  # the index's log comes and goes
            return path.is_file() and word.encode() in path.read_bytes()

    return [path.name for path in folder.rglob("*") if holds(path)]


async def forked(office, message, user="UALICE"):
    opening = await office.new_thread(
        office.mention("fork", message, user=user), message["channel"]
    )
    await office.reply_to(opening)
    return opening


async def test_a_forgotten_thread_takes_the_files_that_the_terminal_saved(office):
    asked = await office.ask("hello")
    await office.idle()
    thread = f"{office.slack.team_id}:CGENERAL:{asked['thread_ts']}"
    for name in (thread, "other"):
        (folder := saved_files(office.bot.settings, name)).mkdir(parents=True)
        (folder / f"{name[:5]}.docx").write_text(SECRET)
    assert await forget_thread(office.bot.engine, thread)
    assert files_with(office.settings["data_dir"]) == ["other.docx"]


async def test_retention_takes_them_too(office):
    await office.ask("hello")
    await office.idle()
    (thread,) = (await thread_ids(office)).values()
    (folder := saved_files(office.bot.settings, thread)).mkdir(parents=True)
    (folder / "answer.docx").write_text(SECRET)
    await expire(office.bot.engine, days=1e-9)
    assert not files_with(office.settings["data_dir"])


async def test_only_threads_that_hold_a_persons_words_are_forgotten(office_with, storage):
    office = await office_with(**storage)
    original = await office.ask("hello")
    hers, shared = await forked(office, original), await forked(office, original, "UBOB")
    await office.ask(f"I live in {SECRET}", shared, user="UBOB")
    await office.say("the bot never reads this", hers, user="UBOB")
    await forked(office, shared)
    step = await open_step(
        office, await office.reply_to(await office.mention("on", shared)), "think"
    )
    before_he_spoke = await office.new_thread(office.slack.click(step, "Replay"))
    await office.reply_to(before_he_spoke)
    await office.idle()

    assert await forget_person(office.bot.engine, "UBOB") == (2, 0)
    assert set(await thread_ids(office)) == set(map(root, (original, hers, before_he_spoke)))
    assert files_with(office.settings["data_dir"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("how", ["overheard", "before the bot came", "edited"])
async def test_a_fork_is_found_after_its_original_has_gone(office, how):
    if how == "before the bot came":
        answer = await office.ask("hello", await office.say(SECRET, user="UBOB"))
    else:
        answer = await office.ask("hello")
    if how == "overheard":
        await office.say(SECRET, answer, user="UBOB")
        await office.ask("and now", answer)
    if how == "edited":
        history = await office.open(answer, "History", "UBOB")
        form = await office.open(
            await office.open(history, "Open", "UBOB"), "Edit and fork", "UBOB"
        )
        submitted = office.slack.submit(form, {"question": SECRET}, user="UBOB")
        answer = await office.reply_to(await office.new_thread(submitted))
    branch = await forked(office, answer)
    await forget_thread(office.bot.engine, (await thread_ids(office))[root(answer)])
    assert files_with(office.settings["data_dir"])
    await forget_person(office.bot.engine, "UBOB")
    assert root(branch) not in await thread_ids(office)
    assert files_with(office.settings["data_dir"]) == []


@pytest.mark.slow
async def test_an_edit_is_forgotten_with_its_fork(office):
    branch = await fork(office, await office.ask("hello"), "question", Question=SECRET)
    await office.reply_to(branch)
    await forget_thread(office.bot.engine, (await thread_ids(office))[root(branch)])
    assert files_with(office.settings["data_dir"]) == []


async def test_retention_leaves_nothing_on_disk_while_the_bot_runs(office):
    await office.ask(f"I live in {SECRET}")
    await office.idle()
    assert files_with(office.settings["data_dir"])
    await expire(office.bot.engine, days=1e-9)
    assert files_with(office.settings["data_dir"]) == []
    assert "You said: hello" in text_of(await office.ask("hello"))


@pytest.mark.slow
async def test_the_next_dm_thread_loses_its_copy_and_keeps_its_own_words(office_with, storage):
    office = await office_with(**storage)
    first = await office.dm(f"I live in {SECRET}")
    second = await office.dm("How many inhabitants has Oslo?")
    assert any(SECRET in request.text for request in office.model.requests[1:])
    branch = await forked(office, second)
    ids = await thread_ids(office)
    await forget_thread(office.bot.engine, ids[root(first)])

    assert files_with(office.settings["data_dir"]) == []
    for message in (second, branch):
        saver = office.bot.engine.persistence.saver()
        assert SECRET not in str([saved async for saved in backwards(saver, ids[root(message)])])
        await office.dm("thanks", message)
        assert SECRET not in office.model.requests[-1].text
        assert "717,710" in office.model.requests[-1].text


@pytest.mark.slow
async def test_the_next_dm_thread_loses_the_file_that_came_over(office):
    office.model.respond = lambda request: "Noted."
    first = await office.dm("read this", files=[("a.txt", f"The code is {SECRET}.".encode())])
    await office.dm("what is the code")
    assert SECRET in office.model.requests[-1].text
    await forget_thread(office.bot.engine, (await thread_ids(office))[root(first)])
    assert files_with(office.settings["data_dir"]) == []


async def test_deleted_training_does_not_come_back_from_the_thread(office):
    receipt = await office.dm("", files=[("activities.csv", export())])
    activities = TrainingRecords(office.bot.engine.context.database, "UALICE")
    assert await activities.count()
    await office.idle()
    await forget_coaching(office.bot.engine, "UALICE")
    assert "You said: thanks" in text_of(await office.dm("thanks", receipt))
    assert await activities.count() == 0


@pytest.mark.slow
async def test_a_forgotten_persons_memory_is_not_in_other_peoples_prompts(office):
    office.model.script(Call("remember", fact=f"I live in {SECRET}"), "Done.")
    await office.ask(f"remember I live in {SECRET}", user="UBOB")
    await office.ask("hello")
    assert SECRET in office.model.requests[-1].text
    await office.idle()
    assert await forget_person(office.bot.engine, "UBOB") == (1, 1)
    assert files_with(office.settings["data_dir"]) == []


@pytest.mark.slow
async def test_a_forgotten_persons_clicks_lose_their_name(office_with, storage):
    office = await office_with(**storage, approve_tools="multiply", approvers="UBOB")
    answer = await office.press(await office.ask("Multiply 2 and 3"), "Approve", user="UBOB")
    card = await office.ask("Multiply 4 and 5", answer)
    office.model.script("As you wish.")
    await office.slack.submit(await office.open(card, "Reject", "UBOB"), user="UBOB")
    await office.reply_to(card)
    await office.press(await office.ask("Multiply 6 and 7", answer), "Approve")
    copy = await office.ask("thanks", await forked(office, answer))
    await office.idle()

    assert await forget_person(office.bot.engine, "UBOB") == (0, 0)
    for message in (answer, copy):
        account = text_of(await office.open(message, "History"))
        assert all(f in account for f in ("Approved by someone", "Approved by Alice"))
        assert "Bob" not in account
    folder = office.settings["data_dir"]
    assert files_with(folder, "by Bob") == files_with(folder, "UBOB") == []


@pytest.mark.parametrize("original_goes_first", [False, True])
async def test_an_approver_who_edited_a_call_leaves_no_name_in_a_fork(
    office_with, original_goes_first
):
    office = await office_with(approve_tools="multiply", approvers="UBOB")
    card = await office.ask("Multiply 2 and 3")
    await office.slack.submit(await office.open(card, "Edit", "UBOB"), {"a": "7"}, user="UBOB")
    answer = await office.reply_to(card)
    await office.idle()
    step = await open_step(office, answer, "act")
    await office.reply_to(await office.new_thread(office.slack.click(step, "Replay")))
    await forked(office, answer)
    ids = await thread_ids(office)
    assert files_with(office.settings["data_dir"], "Bob")
    if original_goes_first:
        await forget_thread(office.bot.engine, ids[root(answer)])
    await forget_person(office.bot.engine, "UBOB")
    assert files_with(office.settings["data_dir"], "Bob") == []


@pytest.mark.slow
async def test_the_command_forgets_beside_a_busy_bot(office):
    await office.ask(f"I live in {SECRET}", user="UBOB")
    await office.idle()
    command = await asyncio.create_subprocess_exec(
        *FOOTNOTE, "forget", "UBOB", env=environment(office.settings)
    )
    while command.returncode is None:
        assert "You said: hello" in text_of(await office.ask("hello"))
    assert (command.returncode, files_with(office.settings["data_dir"])) == (0, [])


async def test_forgetting_a_person_leaves_other_people_alone(office_with, storage):
    office = await office_with(**storage)
    office.model.script(Call("remember", fact="my cat is Tom"))
    hers, his = await office.dm("remember my cat is Tom"), await office.dm("mine", user="UBOB")
    await office.idle()
    assert await forget_person(office.bot.engine, "UALICE") == (1, 1)

    await office.dm("hello", his, user="UBOB")
    assert "You said: mine" in office.model.requests[-1].text
    await office.dm("hello")
    assert "Tom" not in office.model.requests[-1].text
    assert "Nothing has run" in text_of(await office.open(hers, "History"))


async def test_idle_threads_expire(office):
    answer = await office.ask("hello")
    await office.idle()
    await expire(office.bot.engine, days=1)
    assert "think" in text_of(await office.open(answer, "History"))
    await expire(office.bot.engine, days=1e-9)
    assert "Nothing has run" in text_of(await office.open(answer, "History"))
