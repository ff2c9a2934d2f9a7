"""What earlier releases stored opens and finishes, as people in Slack see it.

Never remake a file in `stored`. For a new format, add one with `store_installation`. Names such as
`step: research/judge` only label a stored message, so they stay when the graphs change.
"""

import json
import shutil
import time

import pytest

from bot.sandbox.reading import buttons_of, text_of
from bot.turns.handlers.new_threads import run_due_watches
from tests.bot.slack.channels.company import DAY, DECISION, write
from tests.bot.turns.installation import (
    CORRECTED,
    FACTS,
    MUDDLED,
    QUESTION,
    STORED,
    furnish,
    restore_slack,
    settings_in,
    unpack,
)

REPAIRED = (CORRECTED, "1 corrected, 0 marked", "Sources")
CONTRADICTED = ("Contradicted", "900,000", "717,710")
# For each kind of stored pause: the button to press, and words of the answer.
PAUSES = {
    "approval": ("Approve", ["The tool said: 6"]),
    "forked approval": ("Approve", ["The tool said: 6"]),
    "deep plan": ("Approve", ["717,710", "Sources"]),
    "coach plan": ("Approve", ["Volume a week", "Saved"]),
    "cap": ("Continue", ["The tool said: 2"]),
    "cap in research": ("Continue", ["717,710", "Sources"]),
    "search more": ("Continue", ["717,710", "Sources"]),
    "step": ("Run to end", REPAIRED),
    "checking this": ("Run to end", CONTRADICTED),
}
STEPPED_THROUGH = ("step: judge", "step: research/judge")
# For each stored answer: words of its Evidence, and of a step in its History.
ANSWERS = {
    "research": ("Oslo has 717,710 inhabitants.", "Searched for"),
    "corrected research": ("The draft said: Norway is the capital", "Corrected “"),
    "check this": ("Oslo has 717,710 inhabitants.", "Had a model judge"),
    "sources": ("The draft said: Norway is the capital", "Corrected “"),
    "document": ("The lease runs for nine years.", "nine years"),
    "csv": ("320", "Ran query_table"),
    "xlsx": ("340.365", "340.365"),
    "image": ("read from an image", "error 502"),
    "channel": (DECISION, "Ran read_channel"),
    "docs": ("badge at the north gate", "Ran search"),
    "watch": ("pier 4", "Searched for"),
    "digest": (DECISION, "#launch"),
    "fork": ("not the source's words", "Alice changed"),
}


@pytest.fixture
async def office(office_with, storage, tmp_path):
    """Format 2, started on each database. `office.old` has its messages by name."""
    unpack("format-2", folder := tmp_path / "old", **storage)
    office = await office_with(start=False, **settings_in(folder), **storage)
    furnish(office)
    office.old = restore_slack(office.slack.workspace, folder)
    await office.start()
    return office


def kind_of(name):
    return name.partition(":")[0]


def assert_shows(surface, *words, name=""):
    text = text_of(surface)
    assert all(each in text for each in words), f"{name} lacks one of {words}:\n{text}"


async def later(office, message, words):
    """Wait for a reply to the message that has these words."""
    return await office.slack.until(
        lambda: next((m for m in office.replies(message) if words in text_of(m)), None), 30
    )


def steps_in(history):
    return [block["text"]["text"] for block in history["blocks"] if "accessory" in block]


async def open_step(office, answer, words):
    """Open the first step that History tells in these words."""
    history = await office.open(answer, "History")
    nth = [words in step for step in steps_in(history)].index(True)
    return await office.open(history, "Open", nth=nth)


async def edit_and_fork(office, step, label, value):
    form = await office.open(step, "Edit and fork")
    inputs = (block for block in form["blocks"] if block["type"] == "input")
    field = next(block["block_id"] for block in inputs if block["label"]["text"].startswith(label))
    return await office.reply_to(await office.new_thread(office.slack.submit(form, {field: value})))


async def test_every_pause_and_every_waiting_turn_ends_in_its_answer(office):
    old = office.old

    async def decide(name):
        button, words = PAUSES[kind_of(name)]
        reply = await office.press(old[name], "Continue" if name in STEPPED_THROUGH else button)
        while name in STEPPED_THROUGH and "Continue" in buttons_of(reply):
            reply = await office.press(reply, "Continue")
        assert_shows(reply, *words, name=name)
        assert buttons_of(await office.shows(old[name], "by <@UALICE>")) == [], name
        assert "History" in buttons_of(reply), name
        return reply

    answers = {name: await decide(name) for name in old if kind_of(name) in PAUSES}
    assert len(answers) == 25
    assert "western port" in office.web.queries
    # Only the runs that had not searched yet do so: four in step mode.
    assert office.web.queries.count(MUDDLED) == 4
    for name in ("step: research/revise", "step: revise"):  # begun in one release, ended in another
        assert_shows(await office.open(answers[name], "History"), "1 failed", "Corrected “")
        assert_shows(await office.open(answers[name], "Evidence"), "The draft said")

    second_stop = await office.press(old["breakpoints"], "Continue")
    assert_shows(second_stop, "Check the citations")
    assert_shows(await office.press(second_stop, "Continue"), *REPAIRED)

    await later(office, old["killed"], "You said: hello")
    await office.idle()
    resumed, calculated, _ = office.replies(old["killed"])
    assert_shows(resumed, "1070", "Sources")
    assert_shows(calculated, "**42**")
    assert "When was Bergen founded?" not in office.web.queries
    assert not any("Stop" in buttons_of(message) for message in office.thread(old["killed"]))
    (held,) = office.replies(answers["approval"])
    assert_shows(held, "You said: hello")

    await office.restart(llm_provider="none")
    for name in ("quoting: follow_names", "quoting: quote"):
        assert_shows(await office.press(old[name], "Run to end"), "717,710", "quot", name=name)
    assert not office.model.refused


async def test_threads_memories_and_watches_go_on_from_what_they_had(office):
    old = office.old
    joined = "Query SELECT sum(Amount) + min(Target) FROM sales NATURAL JOIN plan_targets"
    for name, question, *words in [
        ("research", "Cite capital", "Oslo is the capital of Norway", "1. [Oslo]("),
        ("sources", "Cite 717", "717,710", "1. [Oslo]("),
        ("fork", "Cite inhabitants", "12 inhabitants"),
        ("document", "Cite Pets", "Pets are allowed", "lease.txt"),
        ("xlsx", joined, "2340.615"),
        ("image", "Look image.png", "The banner is red", "read from an image"),
        ("channel", "Cite launch", DECISION),
        ("docs", "Cite badge", "north gate", "visitors.md"),
        ("docs", "Search parking", "level 3", "cars.md"),
    ]:
        assert_shows(await office.ask(question, old[name]), *words, name=name)
    card = await office.press(old["check this"], "Dig deeper")
    assert_shows(await office.press(card, "Approve"), "Sources")

    in_channel, in_dm = text_of(await office.ask("Recall all")), await office.dm("Recall all")
    assert [fact in in_channel for fact in FACTS] == [True, False]
    assert_shows(in_dm, FACTS[1])
    assert FACTS[1] not in text_of(await office.dm("Recall all", user="UBOB"))
    await office.slack.command("/footnote", "coach")
    await office.whisper("36 activities")

    # Both are overdue by now, so the bot's own timer may add a run at any moment.
    await run_due_watches(office.bot, time.time() + 2 * DAY)
    for name in ("watch", "digest"):
        assert_shows(await office.reply_to(old[name]), "Nothing new", name=name)
    office.web.add("Timetable", "The Tromso ferry sails twice on Sundays.")
    write(office.slack, "CLAUNCH", "Pricing is agreed at last.")
    await run_due_watches(office.bot, time.time() + 4 * DAY)
    assert "pier 4" not in text_of(await later(office, old["watch"], "twice on Sundays"))
    assert DECISION not in text_of(await later(office, old["digest"], "Pricing is agreed"))


async def test_history_and_evidence_open_and_old_steps_run_again(office):
    old = office.old
    await later(office, old["killed"], "You said: hello")
    for name, message in old.items():
        if "History" in buttons_of(message):
            history = await office.open(message, "History")
        else:
            history = await office.ask("history", message)
        steps = steps_in(history)
        assert len(steps) >= 2, name
        assert "Older" in buttons_of(history) or "asked" in steps[0], name
        if name in ANSWERS:
            evidence, step = ANSWERS[name]
            assert any(step in each for each in steps), (name, steps)
            assert_shows(await office.open(message, "Evidence"), evidence, name=name)
    assert_shows(await office.open(old["fork"], "History"), "Original", "Branch 1 (here)")

    for name, step, shown, words in [
        ("research", "Planned to", "You are a careful researcher", ["717,710"]),
        ("corrected research", "Had a model judge", "Norway is the capital of Oslo", REPAIRED),
        ("corrected research", "Corrected “", CORRECTED, REPAIRED),
        ("check this", "Had a model judge", "900,000", CONTRADICTED),
        ("sources", "Corrected “", CORRECTED, REPAIRED),
        ("xlsx", "340.365", "plan_targets", ["340.365"]),
    ]:
        view = await open_step(office, old[name], step)
        assert_shows(view, shown, name=name)
        opening = await office.new_thread(office.slack.click(view, "Replay"))
        assert_shows(await office.reply_to(opening), *words, name=f"{name} from {step}")

    step = await open_step(office, old["research"], "Searched for")
    edited = await edit_and_fork(office, step, "Passage", "Oslo has 34 inhabitants.")
    assert_shows(edited, "34 inhabitants", "edited by Alice")
    step = await open_step(office, old["research"], "asked")
    assert_shows(await edit_and_fork(office, step, "Question", "When was Bergen founded?"), "1070")
    branch = await office.reply_to(await office.new_thread(office.say("fork", old["document"])))
    assert_shows(await office.ask("Cite Pets", branch), "Pets are allowed", "lease.txt")


@pytest.fixture
async def first_release(office_with, tmp_path):
    shutil.unpack_archive(STORED / "0.1.zip", tmp_path / "old")
    office = await office_with(start=False, data_dir=tmp_path / "old", approve_tools="multiply")
    for message in json.loads((tmp_path / "old" / "messages.json").read_text()):
        office.slack.workspace.put(message)
    await office.start()
    return office


async def test_what_the_first_release_stored_opens_and_finishes(first_release):
    office = first_release
    answered, paused, queued = [
        m for m in office.slack.messages() if m.get("thread_ts", m["ts"]) == m["ts"]
    ]
    await later(office, queued, "**42**")
    assert "The tool said: 6" in text_of(await office.press(office.replies(paused)[0], "Approve"))
    assert "717,710" in text_of(await office.open(office.replies(answered)[0], "Evidence"))
    await office.ask("and then", answered)
    assert all(words in office.model.requests[-1].text for words in (QUESTION, "Fridays"))


@pytest.mark.slow
async def test_a_step_from_the_first_release_is_told_but_has_no_prompts(first_release):
    office = first_release
    answer = office.replies(office.slack.messages()[0])[0]
    assert "Searched for" in text_of(await office.open(answer, "History"))
    step = await open_step(office, answer, "Planned to")
    assert "not recorded" in text_of(step)
    opening = await office.new_thread(office.slack.click(step, "Replay"))
    assert "717,710" in text_of(await office.reply_to(opening))
