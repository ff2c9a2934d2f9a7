"""Research as people meet it in Slack."""

import json

from bot.sandbox.reading import buttons_of, text_of
from graphs.reading.documents import read_document
from tests.bot.office import colleague
from tests.graphs.check.script import finding, findings
from tests.graphs.research.script import step_of
from tests.servers.model import Hold

QUESTION = "How many inhabitants has Oslo?"


async def test_progress_is_one_message_that_shows_each_stage_and_ends_as_a_line(office):
    gap = {"sufficient": False, "gap": "When was Bergen founded?", "queries": ["Bergen founded"]}
    reflections, writing = [gap], Hold("Oslo has 717,710 inhabitants [1].")

    def respond(request):
        if step_of(request) == "reflect" and reflections:
            return reflections.pop()
        return writing if step_of(request) == "write" else colleague(request)

    office.model.respond = respond
    opening = await office.research(QUESTION)
    assert QUESTION in text_of(opening)
    progress = await office.shows(await office.stop_button(opening), "Writing")
    for words in ("Searching", QUESTION, "found", "Reflecting", gap["gap"], "Bergen founded"):
        assert words in text_of(progress)

    writing.release()
    answer = await office.reply_to(opening)
    assert f"717,710 inhabitants [[1]]({office.web.url}" in text_of(answer)
    assert "1. [Oslo](" in text_of(answer)
    await office.slack.until(lambda: len(office.thread(opening)) == 2)
    assert [c["type"] for c in answer["blocks"][-1]["elements"]] == [*["button"] * 3, "overflow"]
    assert "2 searches · 2 sources" in text_of(await office.open(answer, "Evidence"))
    posts = [call.args for call in office.slack.calls if call.method == "chat.postMessage"]
    assert all(post["unfurl_links"] is post["unfurl_media"] is False for post in posts)


async def test_a_title_and_an_address_are_shown_as_written(office):
    url = office.web.add("List<T> & co", "Generics arrived in 2005.", url="https://x.invalid/a_(b)")
    await office.restart(fetch_pages=0)
    answer = await office.reply_to(await office.research("quick When did generics arrive?"))
    assert "T> & co](" in text_of(answer).replace("\\", "").replace("&gt;", ">").replace(
        "&amp;", "&"
    )
    assert url.replace("(", "%28").replace(")", "%29") in text_of(answer)


async def test_with_no_text_a_form_opens(office):
    await office.slack.command("/research")
    form = await office.slack.until(office.slack.modal)
    opening = await office.new_thread(
        office.slack.submit(form, {"question": QUESTION, "effort": "quick"})
    )
    assert "717,710" in text_of(await office.reply_to(opening))
    assert [step_of(request) for request in office.model.requests] == ["write", "judge"]


async def test_it_joins_a_public_channel_and_keeps_the_question_in_a_private_one(office):
    office.slack.add_channel("COPEN", bot_is_member=False)
    office.slack.add_channel("CSHUT", private=True, bot_is_member=False)
    assert "717,710" in text_of(
        await office.reply_to(await office.research(QUESTION, channel="COPEN"))
    )
    await office.slack.command("/research", QUESTION, channel="CSHUT")
    assert QUESTION in text_of(await office.whisper("/invite"))


async def test_deep_research_shows_its_plan_and_offers_more_at_its_limit(office_with):
    office = await office_with(research_deep_rounds=1)
    gaps = iter(
        {"sufficient": False, "gap": f"gap {n}", "queries": [f"port {n}"]} for n in range(9)
    )
    office.model.respond = lambda r: next(gaps) if step_of(r) == "reflect" else colleague(r)
    plan = await office.reply_to(await office.research(f"DEEP {QUESTION}"))
    assert buttons_of(plan) == ["Approve", "Edit", "Reject"]
    assert not office.web.queries

    await office.slack.submit(await office.open(plan, "Edit"), {"queries": "Oslo inhabitants"})
    more = await office.reply_to(plan)
    assert (buttons_of(more), office.web.queries) == (
        ["Continue", "Answer now"],
        ["Oslo inhabitants"],
    )
    more = await office.press(more, "Continue")
    assert "gap 1" in text_of(more)
    assert "717,710" in text_of(await office.press(more, "Answer now"))


async def test_evidence_shows_each_claim_beside_its_passage(office):
    verdicts = findings(finding(1, "supported", 1, "717,710"), finding(2, "not_found"))
    office.model.script("Oslo has 717,710 inhabitants [1]. It was founded in 1999 [1].", verdicts)
    answer = await office.reply_to(await office.research(f"quick {QUESTION}"))
    assert "⚠" in text_of(answer)
    evidence = text_of(await office.open(answer, "Evidence"))
    assert "Oslo is the capital of Norway. Oslo has 717,710 inhabitants." in evidence
    assert "1999.\n⚠ Not found in the sources." in evidence
    assert f"<{office.web.url}" in evidence
    assert "verified" not in json.dumps(office.thread(answer)) + evidence


async def test_dig_deeper_and_follow_ups_use_the_evidence_gathered(office):
    answer = await office.reply_to(await office.research(f"quick {QUESTION}"))
    office.model.script("It is Norway's capital [1].")
    follow_up = await office.reply_to(await office.say("is it a capital", answer))
    assert "1. [Oslo](" in text_of(follow_up)
    assert len(office.web.queries) == 1

    office.model.script({"queries": ["Bergen port"]})
    await office.press(answer, "Dig deeper")
    writing = next(r for r in reversed(office.model.requests) if step_of(r) == "write")
    assert all(words in writing.text for words in ("717,710", "Bergen is a port", QUESTION))


async def test_a_long_report_is_a_summary_and_a_file(office):
    body = "\n\n".join(
        f"## Part {n}\n\n" + "Oslo is the capital of Norway [1]. " * 12 for n in range(30)
    )
    office.model.script(f"Oslo has 717,710 inhabitants [1].\n\n{body}")
    opening = await office.research(f"quick {QUESTION}")
    await office.slack.until(lambda: len(office.replies(opening)) == 2)
    summary, upload = office.replies(opening)
    assert "Part 29" not in text_of(summary)
    report = office.slack.workspace.contents[upload["files"][0]["id"]]
    assert "# Part 29" in read_document("report.docx", report).text

    office.slack.fail("upload", status=403, times=None)
    office.model.script(f"Oslo has 717,710 inhabitants [1].\n\n{body}")
    again = await office.research(f"quick {QUESTION}")
    await office.slack.until(lambda: any("Part 29" in text_of(m) for m in office.replies(again)))


async def test_failed_searches_can_be_retried(office):
    office.web.fail()
    failure = await office.reply_to(await office.research(f"quick {QUESTION}"))
    assert "Every search failed" in text_of(failure)
    office.web.recover()
    assert "717,710" in text_of(await office.press(failure, "Retry"))


async def test_with_no_model_it_quotes_and_says_so(office_with):
    office = await office_with(llm_provider="none")
    answer = text_of(await office.ask(QUESTION))
    assert all(words in answer for words in ("717,710", "quot", "GEMINI_API_KEY"))


async def test_check_this_researches_a_message_in_its_thread(office):
    claim = await office.say("Oslo has 900,000 inhabitants", user="UBOB")
    await office.slack.shortcut("check_this", claim)
    await office.slack.until(lambda: len(office.replies(claim)) == 2)
    assert "717,710" in text_of(await office.press(office.replies(claim)[1], "Approve"))
    assert "900,000" in office.web.queries[0]
