"""A deleted message or file, or words edited out, leave every store, and the thread goes on."""

import asyncio
import subprocess

import pytest

from bot.cli.history import fork_at
from bot.sandbox.reading import buttons_of, text_of
from bot.store.erasure import hooks
from bot.store.erasure.forget import forget_person
from bot.turns.message_changes import loses_words
from tests.bot.office import BOT
from tests.bot.store.erasure.test_forget import SECRET, files_with, forked
from tests.servers.model import Call, Hold
from tests.servers.postgres import programs

DERIVED = SECRET[::-1]  # what a model made of it, which no search for the words would find


async def holders(office, word=SECRET):
    """Where the word is still stored."""
    await office.idle()
    found = files_with(office.settings["data_dir"], word)
    if url := office.settings.get("database_url"):
        dump = await asyncio.to_thread(subprocess.check_output, [programs() / "pg_dump", url])
        found += ["dump"] * (word.encode() in dump or word.encode().hex().encode() in dump)
    return found


async def next_prompt(office, under, user="UBOB"):
    last = office.thread(under)[-1]
    assert "You said: go on" in text_of(await office.ask("go on", last, user=user))
    return office.model.requests[-1].text


@pytest.mark.parametrize("how", ["deleted", "edited"])
async def test_a_password_leaves_with_all_that_came_of_it(office_with, storage, how):
    office = await office_with(**storage)
    first = await office.ask("the launch is on Friday")
    office.model.script(Call("research", question=f"Is {DERIVED} in Oslo?"))
    pasted = await office.mention(f"my password is {SECRET}, please check", first)
    await office.reply_to(pasted)
    office.model.script(f"It was {SECRET}.")
    await office.ask("what was it", first, user="UBOB")
    office.model.script("Blue suits you.")
    await office.ask("I like blue", first, user="UBOB")
    branch = await forked(office, first)
    assert await holders(office)

    if how == "deleted":
        await office.slack.delete(pasted)
    else:
        await office.slack.edit(pasted, f"{BOT} never mind, please check")
    assert await holders(office) == await holders(office, DERIVED) == []
    for thread in (first, branch):
        prompt = await next_prompt(office, thread)
        assert all(words in prompt for words in ("Friday", "I like blue", "Blue suits you."))
        assert ("never mind" in prompt) == (how == "edited")
        assert SECRET not in prompt
    history = text_of(await office.open(office.replies(pasted)[-1], "History", "UBOB"))
    assert all(words in history for words in ("Friday", "are erased", "Bob asked: go on"))
    assert "You asked" not in history


async def test_words_edited_out_of_a_running_question_do_not_wait_for_its_card(
    office_with, storage
):
    office = await office_with(approve_tools="multiply", **storage)
    office.model.script(hold := Hold("Too late."))
    asked = await office.mention(f"Multiply 2 and 3 with {SECRET}")
    await hold.reached.wait()
    await office.slack.edit(asked, f"{BOT} Multiply 2 and 4")
    hold.release()
    assert await holders(office) == []
    (card,) = await office.slack.until(lambda: len(r := office.replies(asked)) == 1 and r)
    assert "8" in text_of(await office.press(card, "Approve"))


async def test_overheard_messages_go_one_after_the_other(office):
    first = await office.ask("hello")
    one = await office.say(f"it is {SECRET}", first, user="UBOB")
    two = await office.say("or else timbuktu", first, user="UBOB")
    await office.say("lunch at noon", first, user="UCAROL")
    await office.ask("note that", first)
    await office.slack.delete(one)
    assert await holders(office) == []
    assert "timbuktu" in await next_prompt(office, first)
    await office.slack.delete(two)
    assert await holders(office, "timbuktu") == []
    assert "lunch at noon" in await next_prompt(office, first, "UALICE")
    await office.idle()
    await forget_person(office.bot.engine, "UCAROL")
    assert await holders(office, "lunch at noon") == []


async def test_the_next_dm_threads_lose_their_copies(office):
    pasted = await office.say(f"it is {SECRET}", channel="DALICE", files=[("a.txt", b"timbuktu")])
    await office.reply_to(pasted)
    office.model.script(f"It is {SECRET}.")
    await office.dm("say it again")
    third = await office.dm("thanks")
    await office.slack.delete(pasted)
    assert await holders(office) == await holders(office, "timbuktu") == []
    assert "thanks" in await next_prompt(office, third, "UALICE")


@pytest.mark.parametrize("how", ["deleted", "edited"])
async def test_a_channel_message_leaves_the_threads_that_read_it(office, how):
    said = await office.say(f"The code is {SECRET}.", user="UBOB")
    office.model.script(Call("read_channel", channel="here"), f"The code is {SECRET} [1].")
    answer = await office.ask("catch me up")
    await forked(office, answer)
    assert await holders(office)
    await (office.slack.delete(said) if how == "deleted" else office.slack.edit(said, "Ask me."))
    assert await holders(office) == []
    assert "catch me up" in await next_prompt(office, answer)


async def test_a_fork_that_was_made_in_a_terminal_loses_the_message_too(office):
    answer = await office.reply_to(said := await office.mention(f"my password is {SECRET}"))
    await office.idle()
    thread = f"{office.slack.team_id}:CGENERAL:{answer['thread_ts']}"
    assert await fork_at(office.bot.engine, thread, 2, [])
    await office.slack.delete(said)
    assert await holders(office) == []


async def test_a_deleted_file_goes_and_its_neighbour_stays(office, monkeypatch):
    heard = []

    async def hook(context, erased):
        heard.append(erased)

    monkeypatch.setattr(hooks, "ON_ERASE", [hook])
    files = [("a.txt", f"The code is {SECRET}.".encode()), ("b.txt", b"Lunch is in timbuktu.")]
    office.model.script(f"The code is {SECRET} [1].")
    answer = await office.reply_to(sent := await office.mention("read these", files=files))
    await forked(office, answer)
    await office.slack.send_event({"type": "file_deleted", "file_id": sent["files"][0]["id"]})
    assert await holders(office) == []
    assert heard == [hooks.Erased(file=sent["files"][0]["id"])]
    await office.ask("where is lunch", answer)
    assert any("timbuktu" in request.text for request in office.model.requests[-2:])


async def test_a_card_and_a_memory_go_with_the_message(office_with):
    office = await office_with(approve_tools="search")
    office.model.script(
        Call("remember", fact=f"I live in {SECRET}"), "Done.", Call("search", query=DERIVED)
    )
    pasted = await office.mention(f"remember I live in {SECRET}")
    card = await office.ask("look it up", await office.reply_to(pasted))
    waiting = await office.mention("my turn", pasted, user="UBOB")
    await office.slack.delete(pasted)
    assert not buttons_of(await office.shows(card, "Not approved"))
    assert "You said: my turn" in text_of(await office.reply_to(waiting))
    assert await holders(office) == await holders(office, DERIVED) == []


async def test_erasing_goes_on_after_a_restart_and_before_a_waiting_question(office):
    pasted = await office.mention(f"it is {SECRET}")
    await office.reply_to(pasted)
    office.model.script(hold := Hold("Noted."))
    await office.mention("hello", pasted)
    await hold.reached.wait()
    waiting = await office.mention("my turn", pasted, user="UBOB")
    await office.slack.delete(pasted)
    await office.restart()
    assert await holders(office) == []
    assert "You said: my turn" in text_of(office.replies(waiting)[-1])
    assert SECRET not in office.model.requests[-1].text


async def test_a_checked_message_leaves_its_check(office):
    said = await office.say(f"Oslo lies in {SECRET}", user="UBOB")
    await office.slack.shortcut("check_this", said)
    await office.slack.until(lambda: len(office.replies(said)) > 1)
    await office.slack.delete(said)
    assert await holders(office) == []


@pytest.mark.parametrize(
    ("before", "after", "loses"),
    [
        ("When is the lanch", "When is the launch?", False),
        ("Is Oslo big", "Is Oslo really that big", False),
        ("the key is hunter2", "the key is hunter3", True),
        ("Bob has cancer", "Bob has left", True),
        ("密码是天王盖地虎", "密码是", True),
    ],
)
def test_only_an_edit_that_takes_words_out_erases(before, after, loses):
    assert loses_words(before, after) == loses
