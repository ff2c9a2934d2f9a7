"""What happens when an answer has nowhere to go, or its file cannot be sent."""

import time

import pytest

from bot.domain.ending import Ending
from bot.domain.kinds import Ask
from bot.domain.thread import Thread
from bot.sandbox.reading import text_of
from bot.turns import progress
from bot.turns.delivery import deliver
from bot.turns.handlers.new_threads import run_due_watches
from graphs.events import Answer, Attachment
from tests.servers.model import Hold


def posted(office):
    return [call.args["text"] for call in office.slack.calls if call.method == "chat.postMessage"]


@pytest.mark.parametrize("with_progress", [False, pytest.param(True, marks=pytest.mark.slow)])
async def test_deleting_a_question_stops_its_turn(office, monkeypatch, with_progress):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.1 if with_progress else 30)
    office.model.script(hold := Hold("Secret."))
    asked = await office.mention("hello")
    await hold.reached.wait()
    if with_progress:
        await office.stop_button(asked)
    await office.slack.delete(asked)
    await office.idle()
    await office.slack.until(lambda: not office.slack.messages())
    assert len(posted(office)) == with_progress


@pytest.mark.slow
async def test_deleting_a_waiting_follow_up_leaves_the_others(office):
    office.model.script(hold := Hold("You said: one"))
    first = await office.mention("one")
    second, _ = await office.say("two", first), await office.say("three", first)
    await office.slack.delete(second)
    hold.release()
    await office.idle()
    assert [m["text"] for m in office.replies(first)] == ["You said: one", "You said: three"]


@pytest.mark.parametrize("is_told", [True, pytest.param(False, marks=pytest.mark.slow)])
async def test_a_watch_whose_thread_is_gone_tells_its_owner(office, is_told):
    opening = await office.new_thread(office.slack.command("/footnote", "watch daily Is Oslo big?"))
    await office.reply_to(opening)
    await office.idle()
    if is_told:
        await office.slack.delete(opening)
    else:
        for message in reversed(office.thread(opening)):
            office.slack.workspace.remove(office.slack.workspace.message("CGENERAL", message["ts"]))
        await run_due_watches(office.bot, time.time() + 2 * 86_400)
    await office.slack.until(lambda: office.slack.messages("DALICE"))
    await office.idle()
    (note,) = office.slack.messages("DALICE")
    assert all(words in text_of(note) for words in ("watch", "deleted", "Is Oslo big?"))

    async def has_ended():
        return not await office.bot.watches.of("UALICE")

    await office.slack.until(has_ended)
    assert is_told or not office.slack.messages()


async def test_a_report_that_a_proxy_refuses_is_posted_as_messages(office):
    office.slack.fail("upload", status=403, times=None)
    asked = await office.say("a question", deliver=False)
    thread = Thread(team=office.slack.team_id, channel="CGENERAL", ts=asked["ts"])
    report = "\n\n".join(f"Finding {n}. {'word ' * 100}" for n in range(40))
    files = [
        Attachment(name="r.md", content=report.encode()),
        Attachment(name="c.png", content=b"x"),
    ]
    turn = Ask(thread=thread, user="UALICE", at=asked["ts"], text="a question")
    for _ in range(2):  # the second as after a restart
        await deliver(office.bot, turn, Ending(answer=Answer(text="Summary", attachments=files)))
    whole = "\n".join(map(text_of, office.replies(asked)))
    assert all(whole.count(f"Finding {n}.") == 1 for n in range(40))
    assert "could not upload c.png" in whole
    assert "**42**" in text_of(await office.ask("6*7", asked))
