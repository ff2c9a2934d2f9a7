"""Every request ends visibly, once."""

import json
import time

import pytest

from bot.sandbox.reading import buttons_of, text_of
from bot.turns import progress
from bot.views import answer as answer_view
from graphs.assistant import think
from tests.servers.model import Call, Hold, Refuse, Slow


@pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])
async def test_a_mention_is_answered_in_its_thread_which_outlives_a_restart(office_with, http):
    office = await office_with(http=http)
    answer = await office.ask("Multiply 2 and 3")
    assert "The tool said: 6" in text_of(answer)
    assert "2 × 3 = 6" in text_of(answer)
    assert len(office.model.requests) == 2

    await office.restart()
    await office.reply_to(await office.say("and again", answer))
    assert "Multiply 2 and 3" in office.model.requests[-1].text


async def test_a_bare_expression_takes_no_model_call_and_no_progress_message(office, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 10)
    answer = await office.ask("<tel:2000-1000|2000-1000> + 0.1 + 0.2 =")
    assert "**1000.3**" in text_of(answer).replace(",", "")
    assert "zero" in text_of(await office.dm("1/0"))
    assert not office.model.requests
    assert len(office.thread(answer)) == 2


async def test_a_mention_its_twin_its_retries_and_its_edits_run_once(office):
    asked = await office.mention("hello", deliver=False)
    for kind, retry in [("message", 0), ("app_mention", 1), ("app_mention", 0), ("message", 2)]:
        await office.slack.send_event(asked | {"type": kind}, retry)
    await office.reply_to(asked)
    await office.slack.edit(asked, asked["text"])
    await office.slack.send_event(asked | {"type": "app_mention"}, retry=3)
    await office.idle()
    assert (len(office.replies(asked)), len(office.model.requests)) == (1, 1)


async def test_three_quick_messages_are_acknowledged_and_answered_in_order(office):
    office.model.script(hold := Hold("You said: one"))
    first = await office.mention("one")
    for text in ("two", "three"):
        await office.say(text, first)
    await office.slack.until(lambda: sum("reactions" in m for m in office.thread(first)) == 2)
    hold.release()
    await office.slack.until(lambda: len(office.replies(first)) == 3)
    assert [m["text"] for m in office.replies(first)] == [
        f"You said: {n}" for n in ("one", "two", "three")
    ]


async def test_a_node_that_raises_ends_in_a_plain_failure_that_can_be_retried(office, monkeypatch):
    def broken(*_):
        raise RuntimeError(f"bad key {office.slack.bot_token}")

    office.model.script(hold := Hold("Hello."))
    with monkeypatch.context() as patch:
        patch.setattr(think, "finished", broken)
        asked = await office.mention("hello")
        await office.stop_button(asked)
        hold.release()
        failure = await office.reply_to(asked)
    await office.slack.until(lambda: not office.progress(asked))
    assert buttons_of(failure) == ["Retry"]
    assert not any(word in json.dumps(failure) for word in ("xoxb", "Traceback", "RuntimeError"))

    assert "You said: hello" in text_of(await office.press(failure, "Retry"))
    await office.slack.click(failure, "Retry")
    await office.whisper("already been retried")
    assert buttons_of(await office.shows(failure, "Retried by")) == []


async def test_retry_goes_on_from_the_failed_step(office):
    office.model.script(Call("multiply", a=2, b=3), Refuse(401, "Incorrect API key"))
    failure = await office.ask("go")
    assert "key" in text_of(failure)
    assert "The tool said: 6" in text_of(await office.press(failure, "Retry"))
    assert len(office.model.requests) == 3


async def test_a_long_answer_is_split_with_nothing_lost(office):
    headings = [f"## Part {n}\n\n{'word ' * 40}[link](https://example.org/{n})" for n in range(60)]
    code = "```python\n" + "x = 1\n" * 100 + "```"
    office.model.script(
        "\n\n".join([*headings[:30], code, "| a | b |\n|---|---|\n| 1 | 2 |", *headings[30:]])
    )
    asked = await office.mention("write a lot")
    await office.reply_to(asked)
    await office.idle()
    parts = [text_of(part) for part in office.replies(asked)]
    whole = "\n".join(parts)
    assert len(parts) > 1
    assert all(
        f"## Part {n}\n" in whole and f"https://example.org/{n})" in whole for n in range(60)
    )
    assert any(code in part for part in parts)
    assert [bool(buttons_of(part)) for part in office.replies(asked)] == [False] * (
        len(parts) - 1
    ) + [True]


async def test_model_output_never_pings_or_embeds(office):
    office.model.script("<!channel> @here <@UBOB> ![x](https://evil.example/x.png) 2 * 3 * 4")
    answer = await office.ask("hello")
    wire = json.dumps(answer, ensure_ascii=False)
    assert not any(token in wire for token in ("<!channel>", "<@UBOB>", "![x]("))
    assert "@here" not in json.dumps(answer["blocks"], ensure_ascii=False)


async def test_a_slow_plain_answer_shows_as_it_comes_then_is_posted(office):
    office.model.script(Slow(" ".join(f"w{n}" for n in range(40)), 2))
    asked = await office.mention("hello")
    await office.slack.until(lambda: "w1 " in text_of(office.progress(asked) or {}))
    assert not office.replies(asked)
    assert "w39" in text_of(await office.reply_to(asked))
    await office.slack.until(lambda: not office.progress(asked))


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429, "retry_after": 1},
        {"drop_after_accepting": True},
        {"status": 503, "times": 2},
    ],
    ids=["429", "dropped", "down"],
)
async def test_a_fault_at_slack_gives_one_late_answer(office, fault, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 10)
    office.slack.fail("chat.postMessage", **fault)
    started = time.monotonic()
    answer = await office.ask("6*7")
    assert time.monotonic() - started >= fault.get("retry_after", 0)
    await office.idle()
    assert office.thread(answer)[1:] == [answer]


async def test_a_deleted_progress_message_does_not_lose_the_answer(office):
    office.model.script(hold := Hold("Here it is."))
    asked = await office.mention("hello")
    await office.slack.delete(await office.stop_button(asked))
    hold.release()
    assert "Here it is." in text_of(await office.reply_to(asked))


async def test_an_archived_channel_is_reported_in_a_dm_without_the_answer(office):
    office.model.script(hold := Hold("Secret."))
    await office.mention("hello")
    await hold.reached.wait()
    office.slack.archive("CGENERAL")
    hold.release()
    (note,) = await office.slack.until(lambda: office.slack.messages("DALICE"))
    assert "archived" in text_of(note)
    assert "Secret" not in text_of(note)
    await office.idle()


@pytest.mark.parametrize(("setting", "value"), [("PLAIN_QUIET", 100), ("BURST_TURNS", 0)])
async def test_no_progress_is_posted_for_a_turn_that_should_end_soon(
    office, monkeypatch, setting, value
):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(progress, "BURST_QUIET", 100)
    monkeypatch.setattr(progress, setting, value)
    office.model.script(Slow("Hello.", 0.3))
    await office.ask("hello")
    await office.idle()
    assert [c.method for c in office.slack.calls if "chat." in c.method] == ["chat.postMessage"]


async def test_an_answer_whose_blocks_are_refused_comes_as_plain_text(office, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 10)
    office.model.script("One line.\n\nAnother line.")
    office.slack.fail("chat.postMessage", "invalid_blocks")
    answer = await office.ask("hello")
    assert answer["blocks"][0]["text"]["type"] == "plain_text"
    assert "One line.\n\nAnother line." in text_of(answer)
    assert "History" in buttons_of(answer)


async def test_an_answer_that_cannot_be_drawn_ends_in_a_failure_that_can_be_retried(
    office, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(answer_view, "messages", lambda *_: 1 / 0)
        failure = await office.ask("hello")
    assert buttons_of(failure) == ["Retry"]
    assert "You said: hello" in text_of(await office.press(failure, "Retry"))
