"""The check as people in Slack meet it."""

import pytest

from bot.sandbox.reading import buttons_of, text_of
from graphs.offline.quotes import NOTHING_FOUND
from graphs.sources.memory import without_memories
from tests.bot.listeners.test_history import QUESTION, fork, open_step, steps_in
from tests.bot.office import colleague
from tests.bot.turns.store_installation import check_this
from tests.graphs.check.script import check_step_of, corrections, finding, findings
from tests.graphs.reading.pictures import screenshot
from tests.servers.model import Call, Hold, Refuse

SEARCH = Call("search", query="Oslo capital")
WRONG = "Norway is the capital of Oslo [1]."
SWAPPED = findings(finding(1, "contradicted", 1, "Oslo is the capital of Norway"))


def bold_in(view):
    parts = (
        part
        for block in view["blocks"]
        if block["type"] == "rich_text"
        for part in block["elements"]
    )
    return [span["text"] for part in parts for span in part["elements"] if "style" in span]


async def test_the_assistants_own_answer_is_judged_and_repaired(office):
    office.model.script(SEARCH, WRONG, SWAPPED, corrections("Oslo is Norway's capital [1]."))
    answer = await office.ask("Look up Oslo")
    assert text_of(answer).startswith("Oslo is Norway's capital [[1]]")
    assert "Checked 1 statement against the sources: 1 corrected, 0 marked." in text_of(answer)
    assert "calls “you”, is Alice" in office.model.requests[-1].text

    evidence = await office.open(answer, "Evidence")
    assert bold_in(evidence) == ["Oslo is the capital of Norway"]
    assert "The draft said: Norway is the capital of Oslo." in text_of(evidence)
    history = text_of(await office.open(answer, "History"))
    assert "which gave: 1 passage in 1 source" in history
    assert "Had a model judge 1 statement" in history

    calls = len(office.model.requests)
    assert "Checked" not in text_of(await office.ask("thanks", answer))
    assert len(office.model.requests) == calls + 1


async def test_an_answer_from_memory_after_a_failed_search_says_so_and_can_be_retried(office):
    office.web.fail()
    office.model.script(Call("search", query="Oslo capital", scope="web"), "Oslo is big.")
    answer = await office.ask("Look up Oslo")
    assert "The search failed, so this answer has no source." in text_of(answer)

    office.web.recover()
    office.model.script(SEARCH, "Oslo is the capital of Norway [1].")
    again = await office.press(answer, "Retry")
    assert "Sources" in text_of(again)
    assert "Retry" not in buttons_of(again)


@pytest.mark.slow
async def test_quotes_in_place_of_a_failed_model_can_be_retried(office):
    office.model.script(SEARCH, Refuse(500, "Down."))
    assert "Retry" in buttons_of(await office.ask("Look up the capital Oslo"))


@pytest.mark.slow
async def test_a_draft_that_was_stopped_in_the_check_never_reaches_the_thread(office):
    office.model.script(SEARCH, WRONG, judging := Hold())
    question = await office.mention("Look up Oslo")
    await judging.reached.wait()
    await office.slack.click(await office.stop_button(question), "Stop")
    await office.reply_to(question)
    assert text_of(await office.ask("hello there you", question)).startswith("You said: hello")
    assert "capital of Oslo" not in office.model.requests[-1].text


@pytest.mark.slow
async def test_an_uncited_answer_from_a_file_is_judged(office):
    def respond(request):
        return colleague(request) if check_step_of(request) else "The lease runs for nine years."

    office.model.respond = respond
    file = ("lease.txt", b"The lease runs for nine years. Pets are allowed.")
    first = await office.ask("How long is the lease", files=[file])
    for answer in (first, await office.ask("Say that again", first)):
        assert "Checked 1 statement against the sources: 0 marked." in text_of(answer)


@pytest.mark.slow
async def test_an_invention_about_an_earlier_file_is_judged(office):
    first = await office.ask("hello", files=[("lease.txt", b"It runs for nine years.")])
    for question in ("Pets in the lease", "Does it say anything on pets", "Laut der Datei"):
        office.model.script("Dogs are welcome.", findings(finding(1, "not_found")), corrections())
        assert "⚠ not found" in text_of(await office.ask(question, first, user="UBOB"))
    office.model.script("Dogs descend from wolves.", findings(finding(1, "general")))
    known = text_of(await office.ask("Where do dogs come from", first))
    assert known.startswith("**From general knowledge, not from the sources:**\n\nDogs descend")


async def test_an_uncited_rewrite_is_checked_and_its_web_page_is_dated(office):
    office.model.script(SEARCH, "Oslo has 717,710 inhabitants [1].")
    first = await office.ask("Look up Oslo")
    assert "as read" not in text_of(first)
    wrong = findings(finding(1, "contradicted", 1, "717,710"), finding(2, "not_found"))
    office.model.script("900,000 live there. It is flat.", wrong, corrections("717,710 do.", ""))
    second = await office.ask("thanks, rewrite that", first)
    assert "- Oslo capital" in office.model.requests[-1].text
    assert text_of(second).startswith("717,710 do [[1]]")
    assert "as read on " in text_of(second)
    evidence = text_of(await office.open(second, "Evidence"))
    assert "Removed from the draft. Not found in the sources.\nIt is flat." in evidence


async def test_a_remembered_fact_is_a_source_until_it_is_forgotten(office):
    fact = "The Atlas team was disbanded"
    office.model.script(Call("remember", fact=fact), "Noted.")
    await office.ask(f"remember that {fact}", user="UBOB")
    office.model.script(f"{fact}.")
    answer = await office.ask("Who is on Atlas")
    assert text_of(answer).startswith(f"{fact} [1].")
    assert "told by Bob on 20" in text_of(answer)
    assert fact not in without_memories(office.model.requests[-1].text.partition("<draft>")[0])

    office.model.script(Call("forget", fact=fact), "Done.")
    await office.ask(f"forget that {fact}", user="UBOB")
    await office.ask("and who leads it", answer)
    assert "told by Bob" not in office.model.requests[-1].text


async def test_the_judge_sees_the_image_and_corrects_a_misreading(office):
    seen = "error 503"
    office.model.script(
        "The page shows error 502.",
        "It is error 502 [1].",
        findings(finding(1, "contradicted", 1, seen)),
        corrections("It is error 503 [1]."),
        findings(finding(1, "supported", 1, seen)),
    )
    answer = await office.ask("what went wrong", files=[("image.png", screenshot())])
    reading, _, judging, repairing, _ = office.model.requests
    assert judging.images == reading.images
    assert f"The image shows: {seen}" in repairing.text
    assert text_of(answer).startswith("It is error 503")
    assert "⚠" not in text_of(answer)
    assert f"saw in the image: “{seen}”" in text_of(await office.open(answer, "Evidence"))


@pytest.mark.slow
async def test_step_mode_pauses_before_each_step_of_the_check(office):
    card = await office.ask("step on")
    office.model.script(SEARCH, WRONG, SWAPPED, corrections("Oslo is Norway's capital [1]."))
    card, seen = await office.ask("Look up the capital Oslo", card), []
    while "Continue" in buttons_of(card):
        seen.append(text_of(card))
        card = await office.press(card, "Continue")
    steps = ["Check the citations", "Judge each", "Correct the draft", "Judge the corrections"]
    assert all(step in text for step, text in zip(steps, seen[-4:], strict=True))
    assert "1 corrected" in text_of(card)


async def test_a_second_answer_and_a_replay_get_a_check_of_their_own(office):
    office.model.script(SEARCH, WRONG, SWAPPED, corrections("Oslo is Norway's capital [1]."))
    first = await office.ask("Look up the capital Oslo")
    steps = steps_in(await office.open(first, "History"))
    assert steps[-4:] == ["check/judge", "check/revise", "check/rejudge", "check"]

    repair = await open_step(office, first, "check/revise")
    office.model.script(corrections("Oslo is the capital [1]."))
    again = await office.reply_to(await office.new_thread(office.slack.click(repair, "Replay")))
    assert all(words in text_of(again) for words in ("Oslo is the capital [", "1 corrected"))

    office.model.script("Oslo is the capital of Norway [1].")
    second = await office.ask("Say that again", first)
    assert "Oslo is the capital of Norway" in text_of(second)
    assert "corrected" not in text_of(second)


async def test_a_passage_edited_at_researchs_check_is_judged_anew(office):
    answer = await office.reply_to(await office.research(QUESTION))
    assert "Edit and fork" not in buttons_of(await open_step(office, answer, "check/judge"))
    branch = await fork(office, answer, "research/check", Passage="Oslo has 12 inhabitants.")
    await office.reply_to(branch)
    assert check_step_of(office.model.requests[-1]) in ("judge", "revise")
    assert "Oslo has 12 inhabitants." in office.model.requests[-1].text


async def test_one_breakpoint_stops_the_check_of_every_graph(office):
    form = await office.open(on := await office.ask("step on"), "Breakpoints")
    await office.slack.submit(form, {"before": ["check/judge"]})
    await office.reply_to(on)
    office.model.script(SEARCH, "Oslo is the capital of Norway [1].")
    for question in ("Look up the capital Oslo", QUESTION):  # the assistant, then research
        card = await office.ask(question, on)
        assert card["text"] == "Next: check/judge"
        assert "Sources" in text_of(await office.press(card, "Continue"))
    steps = steps_in(await office.ask("history", on))
    assert {"check", "research/check"} <= set(steps)


async def test_check_this_says_so_when_no_source_speaks_of_the_message(office):
    card = await check_this(office, await office.say("Quokkas hibernate.", user="UBOB"))
    answer = await office.press(card, "Approve")
    assert NOTHING_FOUND in text_of(answer)
    assert "Judgements" not in [request.schema for request in office.model.requests]
