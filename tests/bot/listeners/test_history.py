"""Time travel and step mode, counted at the model and search servers."""

import re
from itertools import pairwise

from bot.sandbox.reading import buttons_of, text_of
from tests.graphs.research.script import step_of

QUESTION = "How many inhabitants has Oslo?"


def steps_in(surface):
    """The names in the small print above each step, oldest first."""
    pairs = pairwise(surface["blocks"])
    labels = (label["elements"][0]["text"] for label, step in pairs if "accessory" in step)
    return [re.split(" [→·] ", label)[0] for label in labels]


async def open_step(office, answer, name):
    history = await office.open(answer, "History")
    return await office.open(history, "Open", nth=steps_in(history).index(name))


async def fork(office, answer, name, **by_label):
    """Edit the fields whose labels start so, and return the new thread's opening."""
    form = await office.open(await open_step(office, answer, name), "Edit and fork")
    inputs = [block for block in form["blocks"] if block["type"] == "input"]
    values = {
        next(b["block_id"] for b in inputs if b["label"]["text"].startswith(label)): value
        for label, value in by_label.items()
    }
    return await office.new_thread(office.slack.submit(form, values))


async def test_history_lists_steps_and_a_step_shows_its_prompt(office):
    answer = await office.ask("Multiply 2 and 3")
    history = await office.open(answer, "History")
    assert steps_in(history) == ["question", "think", "act", "think"]
    assert all(words in text_of(history) for words in ("multiply(a: 2, b: 3)", "tokens", "→ act"))
    step = await office.open(history, "Open", nth=1)
    assert "You are Footnote" in text_of(step)
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}", text_of(history) + text_of(step))
    assert len(office.model.requests) == 2
    assert steps_in(await office.reply_to(await office.say("history", answer))) == steps_in(history)


async def test_history_is_paged(office):
    answer = await office.ask("1+0")
    for number in range(1, 4):
        await office.ask(f"1+{number}", answer)
    newest = await office.open(answer, "History")
    older = await office.open(newest, "Older")
    assert (len(steps_in(newest)), len(steps_in(older))) == (12, 4)
    assert "1+0" in text_of(older)


async def test_an_edited_question_runs_in_a_linked_thread(office_with, storage):
    office = await office_with(**storage)
    answer = await office.ask("Multiply 2 and 3")
    await office.ask("later", answer)
    history = await office.open(answer, "History")
    form = await office.open(await office.open(history, "Open", nth=0), "Edit and fork")
    branch = await office.new_thread(office.slack.submit(form, {"question": "Multiply 5 and 3"}))
    forked = await office.reply_to(branch)
    assert "5 × 3 = 15" in text_of(forked)
    assert answer["thread_ts"].replace(".", "") in text_of(branch)
    assert branch["ts"].replace(".", "") in text_of(office.thread(answer)[-1])
    side_by_side = text_of(await office.open(forked, "History"))
    assert all(
        words in side_by_side for words in ("Original", "You said: later", "(here)", "said: 15")
    )

    await office.reply_to(await office.say("on", branch))
    assert "later" not in office.model.requests[-1].text
    await office.ask("on", answer)
    assert "Multiply 5" not in office.model.requests[-1].text


async def test_arguments_and_results_can_be_edited(office):
    answer = await office.ask("Multiply 2 and 3")
    assert "7 × 3 = 21" in text_of(
        await office.reply_to(await fork(office, answer, "act", multiply="7"))
    )
    edited = text_of(await office.reply_to(await fork(office, answer, "act", Result="99")))
    assert "said: 99" in edited
    assert "edited by Alice" in edited
    assert "= 6" not in edited
    assert len(office.model.requests) == 4


async def test_research_forks_from_inside_without_repeating_earlier_steps(office_with, storage):
    office = await office_with(**storage)
    answer = await office.reply_to(await office.research(f"quick {QUESTION}"))
    step = await open_step(office, answer, "research/write")
    assert "You are a careful researcher" in text_of(step)
    replayed = await office.reply_to(await office.new_thread(office.slack.click(step, "Replay")))
    assert "717,710" in text_of(replayed)
    assert [step_of(request) for request in office.model.requests] == ["write", "judge"] * 2

    for name in ("research/search", "research/write"):
        edited = await office.reply_to(
            await fork(office, answer, name, Passage="Oslo has 12 inhabitants.")
        )
        assert "12 inhabitants" in text_of(edited)
        assert "edited by Alice" in text_of(edited)
        assert "not the source's words" in text_of(await office.open(edited, "Evidence"))
    assert len(office.web.queries) == 1

    for name in ("research/plan", "research/search"):
        await office.reply_to(await fork(office, answer, name, Queries="Bergen"))
    assert office.web.queries[1:] == ["Bergen", "Bergen"]


async def test_a_replayed_tool_asks_again(office_with):
    office = await office_with(approve_tools="multiply")
    answer = await office.press(await office.ask("Multiply 2 and 3"), "Approve")
    branch = await office.new_thread(
        office.slack.click(await open_step(office, answer, "act"), "Replay")
    )
    assert "Approve" in buttons_of(await office.reply_to(branch))
    assert "Approve" in buttons_of(await office.reply_to(await office.say("retry", answer)))


async def test_retry_runs_the_last_question_without_its_old_answer(office):
    office.model.script("First try.")
    answer = await office.ask("hello")
    assert "You said: hello" in text_of(await office.reply_to(await office.say("RETRY", answer)))
    assert "First try" not in office.model.requests[-1].text


async def test_fork_alone_branches_from_now(office):
    answer = await office.ask("hello")
    branch = await office.new_thread(office.say("fork", answer))
    await office.say("more", branch)
    await office.slack.until(lambda: len(office.replies(branch)) == 2)
    assert "You said: hello" in office.model.requests[-1].text
    assert len(office.model.requests) == 2


async def test_only_a_member_opens_history(office):
    office.slack.add_channel("CHERS", members=["UALICE"])
    for answer in (await office.ask("hello", channel="CHERS"), await office.dm("hello")):
        assert "Only someone in this conversation" in text_of(
            await office.open(answer, "History", "UBOB")
        )


async def test_step_mode_pauses_before_every_node_and_survives_a_restart(office):
    on = await office.ask("step on")
    card = await office.reply_to(await office.say("Multiply 2 and 3", on))
    assert buttons_of(card) == ["Continue", "Edit", "Run to end", "Stop"]
    assert not office.model.requests
    await office.restart()
    card = await office.press(card, "Continue")
    assert "Next: act" in text_of(card)
    await office.slack.submit(await office.open(card, "Edit"), {"call0.a": "5"})
    card = await office.reply_to(card)
    assert "Next: think" in text_of(card)
    assert "said: 15" in text_of(await office.press(card, "Continue"))

    card, titles = await office.ask(QUESTION, on), []
    while "research/reflect" not in text_of(card):
        titles.append(card["text"].removeprefix("Next: "))
        if "research/plan" in card["text"]:
            office.model.script({"queries": ["Oslo", "Oslo inhabitants"]})
        card = await office.press(card, "Continue")
    assert titles == [
        "think",
        "research",
        "research/plan",
        "research/search ×2",
    ]
    assert "717,710" in text_of(await office.press(card, "Run to end"))

    await office.slack.click(await office.ask("hello", on), "Stop")
    await office.ask("step off", on)
    assert "You said: hello" in text_of(await office.ask("hello", on))


async def test_breakpoints_stop_before_and_after_chosen_nodes(office):
    form = await office.open(on := await office.ask("step on"), "Breakpoints")
    await office.slack.submit(form, {"before": ["research/check"], "after": ["research/plan"]})
    await office.reply_to(on)
    card = await office.ask(QUESTION, on)
    assert "Next: research/search" in text_of(card)
    await office.slack.submit(await office.open(card, "Edit"), {"queries": "Oslo population"})
    card = await office.reply_to(card)
    assert "Next: research/check" in text_of(card)
    assert office.web.queries == ["Oslo population"]
    assert "717,710" in text_of(await office.press(card, "Continue"))


async def test_a_fork_at_a_breakpoint_stands_there_too(office):
    card = await office.ask("Multiply 2 and 3", await office.ask("step on"))
    again = await office.reply_to(await office.new_thread(office.say("fork", card)))
    assert (again["text"], office.model.requests) == ("Next: think", [])
    assert "Next: act" in text_of(await office.press(again, "Continue"))


async def test_a_question_edited_inside_research_is_the_threads_question(office):
    answer = await office.reply_to(await office.research(QUESTION))
    assert "Write the answer" in text_of(await open_step(office, answer, "research/write"))
    branch = await fork(office, answer, "research/plan", Question="When was Bergen founded?")
    await office.ask("thanks", await office.reply_to(branch))
    assert "Alice: When was Bergen founded?" in office.model.requests[-1].text
    assert QUESTION not in office.model.requests[-1].text
