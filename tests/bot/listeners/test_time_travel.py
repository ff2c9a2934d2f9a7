"""History tells the truth on the second question, fork and edit, and reading changes nothing."""

import re

import pytest

from bot.engine import assistant
from bot.sandbox.reading import buttons_of, text_of
from graphs.assistant.narration import narrations
from graphs.coach.store.records import TrainingRecords
from graphs.sources.memory import Memory
from graphs.timeline.breakpoints import nodes_of, titles_of
from tests.bot.coach.test_conversations import coaching
from tests.bot.listeners.test_history import QUESTION, fork, open_step, steps_in
from tests.bot.office import colleague
from tests.graphs.research.script import step_of
from tests.servers.model import Call, Hold, Refuse


async def replay(office, step, channel="CGENERAL"):
    """Returns the new thread's opening and its first reply."""
    opening = await office.new_thread(office.slack.click(step, "Replay"), channel)
    return opening, await office.reply_to(opening)


def inputs_of(form):
    inputs = (block for block in form["blocks"] if block["type"] == "input")
    return [(b["label"]["text"], b["element"].get("initial_value")) for b in inputs]


async def test_a_replay_is_headed_and_listed_by_the_question_that_runs(office):
    answer = await office.ask("Multiply 2 and 3")
    await office.ask("Multiply 100 and 200", answer)
    history = await office.open(answer, "History")
    opening, reply = await replay(office, await office.open(history, "Open", nth=6))
    assert "Multiply 100 and 200" in text_of(opening)
    assert "20000" in text_of(reply).replace(",", "")
    await office.idle()
    fields = (await office.open(reply, "History"))["blocks"][0]["fields"]
    assert [field["text"].split("\n")[1] for field in fields] == ["Multiply 100 and 200"] * 2


async def test_an_edit_is_a_step_and_later_forks_keep_it(office):
    answer = await office.ask("Multiply 2 and 3")
    edited = await office.reply_to(
        await fork(office, answer, "question", Question="Multiply 5 and 3")
    )
    history = await office.open(edited, "History")
    assert steps_in(history) == ["question", "edit", "think", "act", "think"]
    assert "Alice changed “Question” to: Multiply 5 and 3" in text_of(history)

    opening, again = await replay(office, await open_step(office, edited, "question"))
    assert "Multiply 5 and 3" in text_of(opening)
    assert "5 × 3 = 15" in text_of(again)
    form = await office.open(await open_step(office, again, "question"), "Edit and fork")
    assert inputs_of(form) == [("Question", "Multiply 5 and 3")]
    twice = await office.reply_to(await fork(office, again, "act", Result="99"))
    assert steps_in(await office.open(twice, "History")).count("edit") == 2
    assert "Alice: Multiply 5 and 3" in text_of(await open_step(office, twice, "think"))


@pytest.mark.slow
@pytest.mark.parametrize("step", ["edit", "think"])
async def test_an_edited_result_outlives_a_replay_and_a_second_edit(office, step):
    edited = await office.reply_to(
        await fork(office, await office.ask("Multiply 2 and 3"), "act", Result="99")
    )
    history = await office.open(edited, "History")
    last = max(n for n, name in enumerate(steps_in(history)) if name == step)
    _, again = await replay(office, await office.open(history, "Open", nth=last))
    assert "said: 99" in text_of(again)
    form = await office.open(await open_step(office, again, "act"), "Edit and fork")
    assert inputs_of(form)[-1] == ("Result of multiply", "99")
    assert "said: 6" in text_of(await office.reply_to(await fork(office, again, "act", Result="6")))


async def test_an_edited_approval_shows_what_ran_and_who_approved(office_with):
    office = await office_with(approve_tools="multiply", approvers="UBOB")
    card = await office.ask("Multiply 2 and 3")
    await office.slack.submit(await office.open(card, "Edit", "UBOB"), {"a": "5"}, user="UBOB")
    answer = await office.reply_to(card)
    account = text_of(await office.open(answer, "History"))
    assert re.search(
        r"Ran multiply\(a: 5, b: 3\), which gave: 15\n.*Edited and approved by Bob", account, re.S
    )
    _, again = await replay(office, await open_step(office, answer, "act"))
    assert "5 × 3 = 15" in text_of(await office.press(again, "Approve"))


@pytest.mark.slow
async def test_the_edit_form_has_each_field_once_and_says_what_runs_again(office):
    office.model.script(Call("research", question=QUESTION), {"queries": ["Oslo", "Oslo capital"]})
    answer = await office.ask(QUESTION)
    for name in ("research/search ×2", "research/reflect"):
        form = await office.open(await open_step(office, answer, name), "Edit and fork")
        labels, values = zip(*inputs_of(form), strict=True)
        assert len(set(labels)) == len(set(values)) == len(labels)
        assert "runs every step after it again" in text_of(form)


async def test_a_step_card_shows_current_values(office):
    on = await office.ask("step on")
    card = await office.press(await office.ask("Multiply 2 and 3", on), "Continue")
    assert "**Next step: Run the chosen tools**\nmultiply: a: 2" in text_of(card)
    await office.slack.submit(await office.open(card, "Edit"), {"call0.a": "5"})
    assert "multiply: a: 5" in text_of(await office.shows(card, "Edited and continued"))
    assert "Ran multiply(a: 5, b: 3)" in text_of(await office.reply_to(card))


@pytest.mark.slow
async def test_a_second_research_shows_nothing_of_the_first(office):
    answer = await office.ask(QUESTION)
    await office.ask("step on", answer)
    card = await office.ask("When was Bergen founded?", answer)
    while "research/plan" not in card["text"]:
        card = await office.press(card, "Continue")
    assert "Question: When was Bergen founded?" in text_of(card)
    assert "Queries" not in text_of(card)


@pytest.mark.slow
async def test_branch_numbers_stay_put_past_the_ninth(office):
    answer = await office.ask("hello")
    forks = [await office.new_thread(office.say("fork", answer)) for _ in range(12)]
    await office.idle()
    for number in (1, 12):
        history = await office.reply_to(await office.say("history", forks[number - 1]))
        labels = re.findall(r"p(\d+)\|Branch (\d+)", text_of(history))
        assert f"Branch {number} (here)" in text_of(history)
        assert len(labels) == 8
        assert all(forks[int(n) - 1]["ts"].replace(".", "") == ts for ts, n in labels)


@pytest.mark.slow
async def test_looking_at_a_step_that_deleted_a_run_deletes_nothing(office):
    activities = TrainingRecords(office.bot.engine.context.database, "UALICE")
    office.model.script(Call("coach", question="ran 5 km. ran 6 km. ran 7 km. ran 8 km"))
    await office.dm("Log my four runs")
    office.model.respond = lambda request: (
        {"delete": {"sport": "run"}, "show": [{}]}
        if request.schema == "CoachRequest"
        else coaching(request)
    )
    answer = await office.dm("Delete my last run. How is my training going?")
    assert await activities.count() == 3
    calls = len(office.model.requests)
    for name in steps_in(await office.open(answer, "History")) * 2:
        await office.open(await open_step(office, answer, name), "Raw state")
    assert (await activities.count(), len(office.model.requests)) == (3, calls)


@pytest.mark.parametrize("how", ["replay", pytest.param("retry", marks=pytest.mark.slow)])
async def test_a_repeated_forget_asks_first(office, how):
    office.model.respond = lambda r: (
        "Done."
        if r.last_role == "tool"
        else Call(
            "forget" if "forget" in r.last.rpartition("\n")[2] else "remember", fact="my cat is Tom"
        )
    )
    await office.ask("remember my cat is Tom")
    answer = await office.ask("forget that my cat is Tom")
    await office.ask("remember my cat is Tom")
    if how == "replay":
        _, card = await replay(office, await open_step(office, answer, "act"))
    else:
        card = await office.reply_to(await office.say("retry", answer))
    assert "Approve" in buttons_of(card)
    await office.slack.submit(await office.open(card, "Reject"))
    await office.reply_to(card)
    [thread] = await office.bot.threads.recent("UALICE", 1)
    assert len(await Memory(office.bot.engine.persistence.store, thread.thread.place).facts()) == 1


@pytest.mark.slow
async def test_a_step_that_never_finished_stays_in_the_account(office_with):
    office = await office_with(approve_tools="multiply")
    card = await office.ask("Multiply 2 and 3")
    history = await office.open(await office.ask("never mind", card), "History")
    assert steps_in(history) == ["question", "think", "act", "question", "think"]
    assert "Paused for a decision: Run the chosen tools." in text_of(history)
    _, again = await replay(office, await office.open(history, "Open", nth=2))
    assert "2 × 3 = 6" in text_of(await office.press(again, "Approve"))


def test_every_built_in_step_has_a_wording():
    assert set(nodes_of(assistant())) == set(titles_of(assistant(), narrations()))


async def test_a_failed_step_shows_what_it_sent_also_later_and_in_a_fork(office):
    office.model.respond = lambda r: Refuse(401) if step_of(r) == "plan" else colleague(r)
    failure = await office.ask(QUESTION)

    async def failed_step(message):
        history = await office.ask("history", message)
        return text_of(await office.open(history, "Open", nth=2))

    shown = await failed_step(failure)
    assert all(s in shown for s in ("Failed: Plan the searches.", QUESTION, "No reply was"))
    await office.ask("hello", failure)
    assert await failed_step(failure) == shown
    branch = await office.reply_to(await office.new_thread(office.say("fork", failure)))
    assert await failed_step(branch) == shown


@pytest.mark.slow
async def test_a_stopped_step_says_so_and_a_retried_one_has_both_tries(office):
    office.model.script(hold := Hold())
    asked = await office.mention("hello")
    await hold.reached.wait()
    history = await office.ask("history", await office.ask("stop", asked))
    step = text_of(await office.open(history, "Open", nth=1))
    assert "Stopped: Answer" in step and "You are Footnote" in step

    office.model.script(Refuse(401))
    answer = await office.press(await office.ask("again"), "Retry")
    assert "CALL 1 OF 2" in text_of(await open_step(office, answer, "think"))


@pytest.mark.slow
async def test_any_passage_of_an_attached_file_can_be_edited(office):
    rules = (
        f"## Rule {n}\n\nLocker {n} holds {n + 100} keys. {'Keep it dry. ' * 20}" for n in range(60)
    )
    office.model.script("Locker 50 holds 150 keys [51].")
    answer = await office.ask("locker 50", files=[("lockers.md", "\n\n".join(rules).encode())])
    form = await office.open(await open_step(office, answer, "think"), "Edit and fork")
    assert "Page 1 of 2" in text_of(form)
    form = await office.open(form, "Next")
    (name,) = (b["block_id"] for b in form["blocks"] if "Locker 50" in str(b.get("element")))
    office.model.respond = lambda r: colleague(r) if r.schema else "Locker 50 holds 7 keys [51]."
    office.model.requests.clear()
    branch = await office.new_thread(office.slack.submit(form, {name: "Locker 50 holds 7 keys."}))
    edited = await office.reply_to(branch)
    assert "edited by Alice" in text_of(edited)
    assert "holds 150 keys" not in office.model.requests[0].text
    assert "(51)” to: Locker 50 holds 7" in text_of(await office.open(edited, "History"))


@pytest.mark.slow
async def test_step_off_at_the_top_of_a_dm_reaches_every_thread_that_pauses(office):
    stepping = [await office.dm("step on", await office.dm(text)) for text in ("one", "two")]
    await office.dm("another matter")
    await office.say("step off", channel="DALICE")
    for on in stepping:
        assert "Step mode is off" in text_of(await office.reply_to(on))
        assert "You said: more" in text_of(await office.dm("more", on))


@pytest.mark.slow
async def test_history_says_what_the_coach_deleted(office_with):
    office = await office_with(llm_provider="none")
    await office.dm("ran 8 km in 42:10 today")
    step = await open_step(office, await office.dm("delete my last session"), "coach/data")
    assert re.search(r"training data: Deleted.*8 km", text_of(step), re.S)
